"""Summarise the results of the commands that are neither stages nor evaluations."""

import shlex
from collections import Counter
from typing import Any

from rich.filesize import decimal as size

from ...schemas import results
from ...schemas.actions import TICKS_PER_SECOND
from ...transforms.corpus.counting import summed
from ...transforms.report.wording import duration, duration_of_ticks, where_line
from .words import Lines, Summaries, count, dollars, holdings, reasons

_LISTED = 20
_FORMS = {"none": " (video alone)", "inferred": " (inferred actions)"}
_TRAITS = {"version": "recorder", "task": "task", "agent": "played by"}


def _plan(result: results.PlanResult) -> Lines:
    duplicates = f", {count(result.duplicates, 'duplicate')} skipped" if result.duplicates else ""
    yield f"{result.selected:,} of {count(result.listed, 'recording')} selected{duplicates}"
    if result.up_to_date:
        yield "Everything is up to date." if result.waiting else "The latest release is up to date."
    elif result.new_recordings:
        yield f"{count(result.new_recordings, 'recording')} to ingest: about {duration(result.hours)} of play"
        if result.logs_alone:
            yield f"{result.logs_alone:,} of them from the log alone, to wait for their videos and cost no LLM request"
        if result.videos_alone:
            yield f"{result.videos_alone:,} of them from the video alone, with no actions or events"
        download = f"{size(result.download_bytes)} to download, and " if result.download_bytes else ""
        yield f"about {download}{size(result.disk_bytes)} of disk"
        if download and result.estimated_from == "nominal":
            yield "These are nominal figures. After a run with `--sample 10` they come from your own recordings."
    elif result.incomplete == result.selected:
        yield "Nothing can be ingested."
    else:
        yield "Nothing is new to ingest, but later stages have work to do."
    if result.waiting:
        yield f"Still waiting for a video: {count(result.waiting, 'recording')}. `omnijarvis fetch` tells the cost."
    if result.where:
        yield f"Of the play so far, {where_line(result.where)}"
    if result.llm_requests or not result.up_to_date:
        yield from _llm_costs(result)


def _llm_costs(result: results.LlmEstimate) -> Lines:
    if result.llm_requests:
        at_most = "at most " if result.token_counts == "upper_bound" else "about "
        tokens = f"{at_most}{result.input_tokens:,} tokens in, about {result.output_tokens:,} out"
        yield f"{count(result.llm_requests, 'LLM request')}: {tokens}"
        worst = f"; {dollars(result.cost_usd_max)} if every reply ran to its limit and needed a repair"
        yield f"They come to {dollars(result.cost_usd)}{worst if result.cost_usd_max else ''}"
        if result.budget_usd is not None and (result.cost_usd or 0) > result.budget_usd:
            yield f"The budget of {dollars(result.budget_usd)} may stop the run early."
    elif "token_counts" in result:
        yield "No LLM request is foreseen."


def _fetch(result: results.FetchResult) -> Lines:
    if not result.samples:
        yield "No sample that waits meets the condition."
        return
    play = f"{count(result.samples, 'sample')} of {count(result.quests, 'quest')}"
    yield f"Selected {play}, waiting for {count(len(result.recordings), 'video')}."
    if result.unavailable:
        yield "No source has these videos. Add one that does, or put them beside their logs:"
        yield from (f"  {recording}" for recording in result.unavailable[:_LISTED])
        yield from ["  --json lists them all"] * (len(result.unavailable) > _LISTED)
    if len(result.unavailable) == len(result.recordings):
        return
    sizes = f"{size(result.download_bytes)} to download, and {size(result.disk_bytes)} of disk"
    yield f"About {duration(result.hours)} of play: {sizes}"
    yield from _llm_costs(result)
    if result.fetched is None:
        yield "Nothing was downloaded. Give --yes to do that."
    else:
        yield f"Fetched {count(result.fetched, 'video')}. `omnijarvis run` brings the corpus up to date."


def _status(result: results.StatusResult) -> Lines:
    yield from holdings(result)
    yield from (f"source: {source}" for source in result.sources)
    yield f"tokenizer: {result.tokenizer or 'none'}"
    yield f"policy: {result.policy or 'none'}"
    yield f"release: {result.release or 'none'}"
    recordings = result.recordings
    few = len(recordings) <= _LISTED
    notable = [recording for recording in recordings if few or recording.reason or recording.warning]
    for recording in notable:
        remark = recording.reason or recording.warning
        retried = " (the next run tries again)" if recording.passing else ""
        state = "waiting" if recording.state == "ingested" and recording.lacks == "video" else recording.state
        yield f"  {state:<11} {recording.id}{_FORMS.get(recording.action_source, '')}" + (
            f": {remark}{retried}" if remark else ""
        )
    if len(notable) < len(recordings):
        yield f"  {len(recordings) - len(notable):,} are ingested without remark; --json lists them"


def _show(result: results.ShowResult) -> Lines:
    form = " (waiting for its video)" if result.lacks == "video" else _FORMS.get(result.action_source, "")
    yield f"{result.id} ({result.split} split), from {result.source}{form}"
    traits = [f"{label} {result[key]}" for key, label in _TRAITS.items() if result[key]]
    play = f"{duration_of_ticks(result.kept)} of play in {count(len(result.trunks), 'trunk')}"
    yield ", ".join([play, *traits])
    yield f"{count(result.lines, 'line')}, {result.kept:,} kept; dropped: {reasons(result.dropped)}"
    yield f"repairs: {reasons(result.repairs)}"
    if camera := result.camera:
        yield f"the camera matches the yaw on {camera['agreement']:.1%} of {camera['ticks']:,} turns"
    if result.warning:
        yield f"warning: {result.warning}"
    for number, trunk in enumerate(result.trunks):
        first, last = trunk["ticks"][0], trunk["ticks"][-1]
        minutes, seconds = divmod(first // TICKS_PER_SECOND, 60)
        screen = "" if trunk["screen"] == "world" else f", from the {trunk['screen']} screen"
        yield ""
        yield f"trunk {number} at {minutes}:{seconds:02}, lines {first + 1}-{last + 1}{screen}"
        yield f"  holds    {reasons(trunk['inventory'])}"
        yield f"  actions  {_shares(trunk['actions'])}"
        events = summed({f"{event['kind']}:{event['name']}": event["count"]} for event in trunk["events"])
        yield f"  events   {reasons(events)}"


def _shares(actions: list[dict[str, Any]]) -> str:
    counts = Counter(name for action in actions for name in (*action["buttons"], *["camera"] * any(action["camera"])))
    return ", ".join(f"{name} {ticks / len(actions):.0%}" for name, ticks in counts.most_common(6)) or "none"


def _prune(result: results.PruneResult) -> Lines:
    for group in result.stale:
        yield f"  {group.what:<18} {count(group.files, 'file'):>13} {size(group.bytes):>10}  {group.path}"
    yield f"releases kept: {', '.join(result.kept_releases) or 'none'}"
    if result.in_use:
        yield f"Kept because they are being read: {', '.join(result.in_use)}"
    for kind, amount in result.spared.items():
        yield f"With --also {kind}, another {size(amount)} could go."
    if not result.stale:
        yield "Nothing is stale."
    elif result.deleted:
        yield f"Deleted {size(result.bytes)}."
    else:
        yield f"Nothing was deleted. Give --yes to delete these {size(result.bytes)}."


def _play(result: results.PlayResult) -> Lines:
    ending = "ended" if result.outcome == "unscored" else result.outcome
    pace = f"{count(result.steps, 'step')}, at {result.steps_per_second:,.0f} a second"
    yield f"{ending} after {pace} (seed {result.seed})"
    yield f"  holds      {reasons(result.inventory)}"
    yield f"  counted    {reasons(result.counters)}"
    yield from (f"  {name:<10} {result[name]}" for name in ("video", "recording"))


def _import(result: results.ImportResult) -> Lines:
    if result.removed:
        yield f"Removed {count(result.removed, 'annotation')} of {result.source}."
    else:
        yield f"Imported {count(result.annotations, 'annotation')} from {result.source}, of which {result.used:,} pass."
    if result.rejected:
        yield f"Left out: {reasons(result.rejected)}."
    for example in result.examples[:5]:
        yield f'  {example.recording}, tick {example.first_tick}: "{example.text[:80]}": {example.reason}'
    yield "`omnijarvis run` brings the corpus up to date."


def _prompts(result: results.PromptsResult) -> Lines:
    kept = f", and kept {len(result.kept)} of yours" if result.kept else ""
    yield f"Copied {count(len(result.copied), 'file')} into {result.path}{kept}."
    yield f"Edit them, and give --set {shlex.quote('llm.prompts=' + result.path)} to `plan` or `run`."


def _dry_run(result: results.DryRunResult) -> Lines:
    for job in (jobs := result.jobs):
        yield job["name"]
        for name, value in job.items():
            shown = [f"{key}={text}" for key, text in value.items()] if isinstance(value, dict) else value
            if value and name not in ("name", "stage"):
                yield f"  {name:<25} {' '.join(shown) if isinstance(shown, list) else shown}"
    yield "Nothing was submitted. A stage without work submits no job." if jobs else "This command submits no job."


def sample_lines(sample: dict[str, Any]) -> Lines:
    yield f"One sample, from {sample['recording']}:"
    if (quest := sample.get("quest")) and quest["id"]:
        yield f"  quest        part {quest['part'] + 1} of {quest['parts']}"
    yield f"  instruction  {sample['instruction']}"
    yield f"  memory       {sample['memory'] or '(empty: nothing came before)'}"
    for step in sample["steps"]:
        yield f"  ticks {step['first_tick']}-{step['last_tick']}" + (
            ", after which the quest is done" * step.get("done", False)
        )
        yield from (f"    {part:<10} {step[part]}" for part in ("caption", "thought", "behavior"))
    yield ""


SUMMARIES: Summaries = {
    results.PlanResult: _plan,
    results.FetchResult: _fetch,
    results.DryRunResult: _dry_run,
    results.StatusResult: _status,
    results.ShowResult: _show,
    results.PruneResult: _prune,
    results.ImportResult: _import,
    results.PromptsResult: _prompts,
    results.PlayResult: _play,
    results.AskResult: lambda result: result.answer.splitlines(),
}
