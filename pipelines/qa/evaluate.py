"""`eval qa`: score a model behind an OpenAI-compatible server on the benchmark."""

import time
from dataclasses import replace

import msgspec

from ...schemas.errors import OmnijarvisError, UsageError
from ...schemas.qa import CATEGORIES
from ...schemas.settings import LlmSettings
from ...schemas.stored import fingerprint
from ...transforms.counting import summed
from ...transforms.qa.marking import Answer, Evaluation, marked, question_of, task_figures, with_mark
from ...transforms.qa.suite import suite, suite_id
from .. import layout
from ..job import Job, Result
from ..llm.rounds import Correspondence
from .order import asker_for


def evaluate_qa(job: Job, judge: LlmSettings | None) -> Result:
    """Replies are cached and budgeted like any others."""
    llm = job.settings.llm
    if not llm.active:
        raise UsageError("name the model to score with --llm-model")
    asker, started = asker_for(llm), time.monotonic()
    with job.workspace.lease("eval-qa"):
        with Correspondence(job, "answers") as post:
            post.collect_batches()
            replies = post.replies([asker.plain(question_of(item)) for item in suite()])
        rate, spent = post.bill.answered / (time.monotonic() - started), [post.spending()]
        answers = [marked(item, reply) for item, reply in zip(suite(), replies, strict=True)]
        if judge:
            answers = _judged(replace(job, settings=msgspec.structs.replace(job.settings, llm=judge)), answers, spent)
        key = layout.evaluation("qa", fingerprint(suite_id(), llm.model, judge and judge.model))
        job.workspace.update(key, Evaluation(suite_id(), llm.model, judge and judge.model, answers))
    return {
        "suite": suite_id(),
        "model": llm.model,
        "tasks": [task_figures(name, [one for one in answers if one.category == name]) for name in CATEGORIES],
        "overall": task_figures("all", answers),
        "steps_per_second": round(rate, 2),
        "path": job.workspace.locate(key),
        **_total(spent),
    }


def _judged(job: Job, answers: list[Answer], spent: list[Result]) -> list[Answer]:
    asker = asker_for(job.settings.llm)
    requests = [
        asker.request("judge", question=item.question, reference=item.answer, answer=one.answer or "(none)")
        for item, one in zip(suite(), answers, strict=True)
    ]
    post = Correspondence(job, "marks")
    try:
        post.collect_batches()
        replies = post.replies(requests)
    except OmnijarvisError as error:
        error.details |= _total([*spent, post.spending()])
        raise
    spent.append(post.spending())
    return [with_mark(one, reply) for one, reply in zip(answers, replies, strict=True)]


def _total(spent: list[Result]) -> Result:
    costs = [one["cost_usd"] for one in spent]
    counts = summed({name: count for name, count in one.items() if name != "cost_usd"} for one in spent)
    return {**counts, "cost_usd": None if None in costs else round(sum(costs), 8)}
