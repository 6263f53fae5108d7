"""Work out the report's figures. The page and figures.json are both made from these."""

import datetime
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

import msgspec

from ...schemas.actions import TICKS_PER_HOUR
from ...schemas.corpus import Manifest
from ...schemas.quality import CheckResult, Counts, Profile, RecordingAccount, Verdict
from ...schemas.recordings import Entry
from ...schemas.stored import Document
from ..corpus.counting import summed

_LISTED = 200


class Headline(msgspec.Struct):
    hours: float
    recordings: int
    samples: int
    pairs: int
    behavior_tokens: int
    # An estimate, with texts and observations.
    tokens: int


class Level(msgspec.Struct):
    """This is one level of a funnel, with what was lost on the way to the next."""

    name: str
    count: int
    losses: Counts = {}


class Quarantined(msgspec.Struct):
    id: str
    fault: str
    reason: str


class CodeProfile(msgspec.Struct):
    """This tells what the steps with one code have in common. Each figure stands beside that of the whole corpus."""

    behavior: list[int]
    steps: int
    examined: int
    # The share of ticks with each action, and the number of each event in a step.
    actions: dict[str, tuple[float, float]]
    events: dict[str, tuple[float, float]]
    # The share of its ticks on which a menu is open, so that the camera is the cursor.
    menu_share: float


class Figures(Document):
    pack: str
    passed: bool
    published: bool
    # The day on which the report was made, in UTC.
    date: datetime.date
    headline: Headline
    # All that this workspace has spent on LLMs. None if the price is unknown.
    cost_usd: float | None
    previous: str | None
    previous_headline: Headline | None
    previous_tokenizer: str | None
    recordings: list[Level]
    lines: list[Level]
    duplicates: int
    # Only the first few quarantined recordings are listed.
    quarantine: list[Quarantined]
    repairs: Counts
    profile: Profile
    writer: str
    # What became of a model's texts at the check.
    grounding: Counts
    rejected_pairs: Counts
    expectations: list[CheckResult]
    atlas: list[CodeProfile]


def figures_of(
    manifest: Manifest,
    verdict: Verdict,
    accounts: Sequence[RecordingAccount],
    find_entry: Callable[[str], Entry | None],
    atlas: list[CodeProfile],
    *,
    published: bool,
    date: datetime.date,
    cost_usd: float | None,
) -> Figures:
    levels = len(manifest.tokenizer.levels)
    faulty = islice((account for account in accounts if account.fault), _LISTED)
    quarantine = [
        Quarantined(account.id, account.fault or "", (entry.reason if entry else None) or "")
        for account in faulty
        for entry in [find_entry(account.id)]
    ]
    return Figures(
        pack=manifest.id,
        passed=verdict.passed,
        published=published,
        date=date,
        headline=_headline(verdict.profile, levels),
        cost_usd=cost_usd,
        previous=verdict.previous,
        previous_headline=verdict.previous_profile and _headline(verdict.previous_profile, levels),
        previous_tokenizer=verdict.previous_profile and verdict.previous_profile.codes.tokenizer,
        recordings=_recording_funnel(manifest, accounts, verdict.profile),
        lines=_line_funnel(accounts, verdict.profile),
        duplicates=manifest.provenance.duplicates,
        quarantine=quarantine,
        repairs=dict(summed(account.repairs for account in accounts).most_common()),
        profile=verdict.profile,
        writer=manifest.provenance.writer,
        grounding=manifest.provenance.outcomes,
        rejected_pairs=manifest.provenance.rejected_pairs,
        expectations=verdict.outcomes,
        atlas=atlas,
    )


def _headline(profile: Profile, levels: int) -> Headline:
    hours, samples = round(profile.ticks / TICKS_PER_HOUR, 4), sum(profile.samples.values())
    pairs = sum(profile.pairs.splits.values())
    return Headline(hours, profile.recordings, samples, pairs, profile.steps * levels, profile.tokens)


def _recording_funnel(manifest: Manifest, accounts: Sequence[RecordingAccount], profile: Profile) -> list[Level]:
    listed = manifest.provenance.listed
    emptied = Counter(
        max(account.left_out, key=lambda reason: reason != "not_selected")
        for account in accounts
        if account.left_out and not account.packed_lines
    )
    losses = {
        "listed": {"outside_the_filters_or_limit": listed - len(accounts)},
        "taken": Counter(account.fault for account in accounts if account.fault),
        "ingested": emptied,
    }
    return _funnel(listed, losses, Level("in samples", profile.recordings))


def _line_funnel(accounts: Sequence[RecordingAccount], profile: Profile) -> list[Level]:
    dropped, left_out = (
        summed(account.dropped for account in accounts),
        summed(account.left_out for account in accounts),
    )
    losses = {"logged": dropped, "kept": left_out}
    return _funnel(sum(account.lines for account in accounts), losses, Level("in samples", profile.ticks))


def _funnel(count: int, losses: Mapping[str, Mapping[str, int]], last: Level) -> list[Level]:
    """Build a funnel. Its `last` level was counted in the shards, so a damaged pack shows a loss without a reason."""
    levels = []
    for name, lost in losses.items():
        levels.append(Level(name, count, {reason: n for reason, n in Counter(lost).most_common() if n}))
        count -= sum(lost.values())
    if count != last.count:
        levels[-1].losses["unaccounted_for"] = count - last.count
    return [*levels, last]
