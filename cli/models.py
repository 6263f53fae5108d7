"""Run the commands that train, score and run a policy. Importing this imports torch, which takes seconds."""

import functools
from argparse import Namespace

from ..llm.endpoint import Endpoint
from ..pipelines.runners import run_each
from ..pipelines.side_releases import of_recordings, on_the_side
from ..schemas.errors import UsageError
from ..schemas.result import Result
from ..schemas.settings import LlmSettings, Settings, override
from ..training.evaluate.comparisons import Arena, Corpora, evaluate_controller, evaluate_cuts, evaluate_self_play
from ..training.evaluate.distances import EncoderChoice
from ..training.evaluate.fsd import evaluate_decoder, evaluate_videos
from ..training.evaluate.qa import evaluate_qa
from ..training.evaluate.studies import evaluate_context, evaluate_scaling, evaluate_vision
from ..training.evaluate.suites import evaluate_suite
from ..training.evaluate.tokenizer import evaluate_tokenizer
from ..training.play import ask as asking
from ..training.play import command as playing
from ..training.play.many_episodes import SuiteOptions
from ..training.policy.train import train_policy
from ..workspace.job import Job

_CORPORA = Corpora(on_the_side, of_recordings)


def train(job: Job, arguments: Namespace) -> Result:
    return train_policy(job, arguments.release, arguments.start_from)


def ask(job: Job, arguments: Namespace) -> Result:
    return asking.ask(job, arguments.question, arguments.image, arguments.policy)


def play(job: Job, arguments: Namespace) -> Result:
    given = vars(arguments) | {"world": arguments.env}
    return playing.play(job, playing.PlayOptions(*(given[name] for name in playing.PlayOptions._fields)))


def evaluate(job: Job, arguments: Namespace) -> Result:
    options = SuiteOptions(
        arguments.env, arguments.python, arguments.policy, arguments.episodes, arguments.baselines, run_each
    )
    choice = EncoderChoice(arguments.mineclip, arguments.encoder, arguments.clip_length)
    arena = functools.partial(Arena, arguments.on or "crafter-long", options)
    match arguments.suite:
        case "tokenizer":
            return evaluate_tokenizer(job, arguments.tokenizer)
        case "context":
            return evaluate_context(job, arguments.release)
        case "vision":
            return evaluate_vision(job, arguments.release)
        case "cuts":
            return evaluate_cuts(job, arena(), _CORPORA, arguments.seeds or 2)
        case "controller":
            return evaluate_controller(job, arena())
        case "self-play":
            return evaluate_self_play(job, arena(), _CORPORA)
        case "scaling":
            return evaluate_scaling(job, arguments.release, arguments.sizes)
        case "qa":
            model = vars(arguments)["llm.model"]
            if model and arguments.policy:
                raise UsageError("score --policy or --llm-model, not both")
            return evaluate_qa(job, _judge(job.settings, arguments), of_policy=not model, policy=arguments.policy)
        case "fsd" if arguments.videos or arguments.reference:
            if not (arguments.videos and arguments.reference):
                raise UsageError("--videos and --reference go together")
            return evaluate_videos(job, arguments.videos, arguments.reference, choice)
        case "fsd":
            return evaluate_decoder(job, options, choice)
    return evaluate_suite(job, arguments.suite, options, arguments.reference, choice)


def _judge(settings: Settings, arguments: Namespace) -> LlmSettings | None:
    if not arguments.judge_model:
        return None
    changes = {"model": arguments.judge_model, "base_url": arguments.judge_base_url or settings.llm.base_url}
    if arguments.judge_key_env:
        changes |= {"api_key_env": arguments.judge_key_env, "api_key_secret": ""}
    judge = override(settings, {"llm": changes}, "the judge").llm
    Endpoint(judge).check()
    return judge
