"""Each command's result as a few lines for a person."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rich.filesize import decimal as size

from ..schemas.actions import TICKS_PER_SECOND
from ..transforms.counting import summed
from ..transforms.wording import TINY_NOTE, duration, duration_of_ticks

Result = dict[str, Any]
Lines = Iterator[str]

_LISTED = 20
_TRAITS = {"version": "recorder", "task": "task", "agent": "played by"}


def summarise(command: str, result: Result) -> Lines:
    if "stages" in result:
        yield from _sample(result["sample"]) if result.get("sample") else ()
        for stage, outcome in result["stages"].items():
            yield from _stage(stage, outcome)
    elif "jobs" in result:
        yield from _jobs(result["jobs"])
    elif command in _REPORTS:
        yield from _REPORTS[command](result)
    else:
        yield from _stage("train_tokenizer" if command == "train" else command, result)


def _stage(stage: str, result: Result) -> Lines:
    first, *rest = _STAGES[stage](result)
    yield f"{stage.removeprefix('train_'):<10} {first}"
    yield from (f"{'':<10} {line}" for line in rest)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _work(result: Result, noun: str) -> str:
    return f"{_count(result['done'], noun)} done, {result['reused']:,} reused"


def _reasons(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items()) or "none"


def _holdings(result: Result) -> Lines:
    play = f"{duration(result['hours'])} in {_count(result['trunks'], 'trunk')}"
    yield f"{result['ingested']:,} of {_count(result['listed'], 'recording')}: {play}"
    if result["quarantined"]:
        yield f"{result['quarantined']:,} quarantined ({_reasons(result['faults'])})"
    if result["duplicates"]:
        yield f"{_count(result['duplicates'], 'duplicate')} skipped"


def _ingest(result: Result) -> Lines:
    yield _work(result, "recording")
    yield from _holdings(result)
    if result["quarantined"] or result["duplicates"]:
        yield "`omnijarvis status` gives each one's reason"


def _tokenizer(result: Result) -> Lines:
    yield f"{result['tokenizer']}, " + (
        f"trained for {_count(result['steps'], 'step')}" if result["done"] else "reused"
    )
    if result["done"]:
        yield (
            f"loss on the {result['scored_on']} split {result['loss_first']:.2f} -> {result['loss_last']:.2f}, "
            f"{result['loss_shuffled_codes']:.2f} with shuffled codes"
        )
    if result["preset"] == "tiny":
        yield f"it is {TINY_NOTE}"


def _annotate(result: Result) -> Lines:
    yield f"{_work(result, 'recording')}, written by {result['writer']}"
    if texts := result.get("texts"):
        bound = f", counting the worst case for {result['unmetered']:,} without a figure" if result["unmetered"] else ""
        yield f"{_count(result['llm_requests'], 'request')} for {_dollars(result['cost_usd'])}{bound}"
        dropped = _count(texts["dropped_windows"], "window")
        fate = f"failed and cost {dropped}" if texts["dropped_windows"] else "failed and are rule-based"
        passed = f"{_count(texts['accepted'], 'text')} passed, {texts['repaired']:,} after a repair"
        yield f"{passed}, {texts['failed']:,} {fate}"
        yield f"faults at first: {_reasons(result['faults'])}"


def _qa(result: Result) -> Lines:
    yield f"{_count(result['pairs'], 'pair')}: {_reasons(result['categories'])}"
    if result["llm_requests"] or result["rejected"]:
        yield f"written by: {_reasons(result['writers'])}; not kept: {_reasons(result['rejected'])}"
        yield f"{_count(result['llm_requests'], 'request')} for {_dollars(result['cost_usd'])}"
    if result["pages"] or result["skipped"]:
        reasons = " (--json gives the reasons)" if result["skipped"] else ""
        yield f"{_count(result['pages'], 'page')} read, {result['skipped']:,} skipped{reasons}"


def _eval(result: Result) -> Lines:
    yield f"{result['model']} on the QA benchmark {result['suite']}"
    for task in (*result["tasks"], result["overall"]):
        low, high = task["interval"]
        right = f"{task['successes']:>3} of {task['episodes']:<3} right, {task['successes'] / task['episodes']:4.0%}"
        mark = f"; judged {task['judge_mark']:.1f} of 10 ({task['judged']} marked)" if task["judged"] else ""
        empty = f"; {task['crashes']} without an answer" if task["crashes"] else ""
        yield f"  {task['name']:<10} {right} ({low:.0%} to {high:.0%}){mark}{empty}"
    yield f"{_count(result['llm_requests'], 'request')} for {_dollars(result['cost_usd'])}"
    yield f"the answers are in {result['path']}"


def _dollars(amount: float | None) -> str:
    if amount is None:
        return "an unknown price (see the llm.prices setting)"
    return f"${amount:,.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def _pack(result: Result) -> Lines:
    samples = f"{_count(result['samples'], 'sample')} ({result['validation_samples']:,} for validation)"
    yield f"{_work(result, 'shard')}: {samples}, {_count(result['qa_samples'], 'QA pair')}, {size(result['bytes'])}"


def _validate(result: Result) -> Lines:
    if result["passed"]:
        warnings = f", with {_count(len(result['warnings']), 'warning')}" if result["warnings"] else ""
        yield f"passed the gate's {result['expectations']} expectations{warnings}"
    else:
        yield f"FAILED {len(result['failures'])} of {result['expectations']} expectations"
    for label, key in (("error", "failures"), ("warning", "warnings")):
        for one in result[key]:
            examples = f", such as {', '.join(one['keys'][:3])}" if one["keys"] else ""
            yield f"{label}: expected that {one['expectation']} ({one['detail']}){examples}"


def _plan(result: Result) -> Lines:
    duplicates = f", {_count(result['duplicates'], 'duplicate')} skipped" if result["duplicates"] else ""
    yield f"{result['selected']:,} of {_count(result['listed'], 'recording')} selected{duplicates}"
    if result["up_to_date"]:
        yield "The latest release is up to date."
    elif result["new_recordings"]:
        yield f"{_count(result['new_recordings'], 'recording')} to ingest: about {duration(result['hours'])} of play"
        yield f"about {size(result['download_bytes'])} to download, and {size(result['disk_bytes'])} of disk"
        if result["estimated_from"] == "nominal":
            yield "These are nominal figures. After a run with `--limit 10` they come from your own recordings."
    else:
        yield "Nothing is new to ingest, but later stages have work to do."
    if result["llm_requests"]:
        at_most = "at most " if result["token_counts"] == "upper_bound" else "about "
        tokens = f"{at_most}{result['input_tokens']:,} tokens in, about {result['output_tokens']:,} out"
        yield f"{_count(result['llm_requests'], 'LLM request')}: {tokens}"
        worst = f"; {_dollars(result['cost_usd_max'])} if every reply ran to its limit and needed a repair"
        yield f"they come to {_dollars(result['cost_usd'])}{worst if result['cost_usd_max'] else ''}"
        if result["budget_usd"] is not None and result["cost_usd"] > result["budget_usd"]:
            yield f"The budget of {_dollars(result['budget_usd'])} may stop the run early."


def _status(result: Result) -> Lines:
    yield from _holdings(result)
    yield f"tokenizer: {result['tokenizer'] or 'none'}"
    yield f"release: {result['release'] or 'none'}"
    recordings = result["recordings"]
    notable = (
        recordings if len(recordings) <= _LISTED else [one for one in recordings if one["reason"] or one["warning"]]
    )
    for one in notable:
        remark = one["reason"] or one["warning"]
        retried = " (the next run tries again)" if one["passing"] else ""
        yield f"  {one['state']:<11} {one['id']}" + (f": {remark}{retried}" if remark else "")
    if len(notable) < len(recordings):
        yield f"  {len(recordings) - len(notable):,} are ingested without remark; --json lists them"


def _show(result: Result) -> Lines:
    yield f"{result['id']} ({result['split']} split), from {result['source']}"
    traits = [f"{label} {result[key]}" for key, label in _TRAITS.items() if result[key]]
    play = f"{duration_of_ticks(result['kept'])} of play in {_count(len(result['trunks']), 'trunk')}"
    yield ", ".join([play, *traits])
    yield f"{_count(result['lines'], 'line')}, {result['kept']:,} kept; dropped: {_reasons(result['dropped'])}"
    yield f"repairs: {_reasons(result['repairs'])}"
    if camera := result["camera"]:
        yield (
            result["warning"] or f"the camera matches the yaw on {camera['agreement']:.1%} of {camera['ticks']:,} turns"
        )
    for number, trunk in enumerate(result["trunks"]):
        first, last = trunk["ticks"][0], trunk["ticks"][-1]
        minutes, seconds = divmod(first // TICKS_PER_SECOND, 60)
        screen = "" if trunk["screen"] == "world" else f", from the {trunk['screen']} screen"
        yield ""
        yield f"trunk {number} at {minutes}:{seconds:02}, lines {first + 1}-{last + 1}{screen}"
        yield f"  holds    {_reasons(trunk['inventory'])}"
        yield f"  actions  {_shares(trunk['actions'])}"
        events = summed({f"{one['kind']}:{one['name']}": one["count"]} for one in trunk["events"])
        yield f"  events   {_reasons(events)}"


def _shares(actions: list[Result]) -> str:
    counts = Counter(name for one in actions for name in (*one["buttons"], *["camera"] * any(one["camera"])))
    return ", ".join(f"{name} {count / len(actions):.0%}" for name, count in counts.most_common(6)) or "none"


def _prune(result: Result) -> Lines:
    for one in result["stale"]:
        yield f"  {one['what']:<18} {_count(one['files'], 'file'):>13} {size(one['bytes']):>10}  {one['path']}"
    yield f"releases kept: {', '.join(result['kept_releases']) or 'none'}"
    if not result["stale"]:
        yield "Nothing is stale."
    elif result["deleted"]:
        yield f"Deleted {size(result['bytes'])}."
    else:
        yield f"Nothing was deleted. With --yes, these {size(result['bytes'])} are."


def _jobs(jobs: list[Result]) -> Lines:
    for job in jobs:
        yield job["name"]
        for name, value in job.items():
            shown = [f"{key}={text}" for key, text in value.items()] if isinstance(value, dict) else value
            if value and name not in ("name", "stage"):
                yield f"  {name:<25} {' '.join(shown) if isinstance(shown, list) else shown}"
    yield "Nothing was submitted. A stage without work submits no job." if jobs else "This command submits no job."


def _sample(sample: Result) -> Lines:
    yield f"One sample, from {sample['recording']}:"
    yield f"  instruction  {sample['instruction']}"
    yield f"  memory       {sample['memory'] or '(empty: nothing came before)'}"
    for step in sample["steps"]:
        yield f"  ticks {step['first_tick']}-{step['last_tick']}"
        yield from (f"    {part:<10} {step[part]}" for part in ("caption", "thought", "behavior"))
    yield ""


_STAGES = {
    "ingest": _ingest,
    "train_tokenizer": _tokenizer,
    "tokenize": lambda result: [_work(result, "recording")],
    "annotate": _annotate,
    "qa": _qa,
    "pack": _pack,
    "validate": _validate,
    "publish": lambda result: [f"{'new' if result['done'] else 'unchanged'} release: {result['release']}"],
    "report": lambda result: [result["path"]],
}
_REPORTS = {"plan": _plan, "status": _status, "show": _show, "prune": _prune, "eval": _eval}
