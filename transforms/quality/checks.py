"""State the gate's rules as expectations on the measured tables. docs/quality.md gives the reasons."""

from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from ...schemas.corpus import Manifest, TokenizerRef, TokenScores
from ...schemas.errors import UsageError
from ...schemas.quality import Profile, Severity
from ...schemas.recordings import CAMERA_AGREEMENT
from ...schemas.settings import CorpusSettings, GateSettings
from ...schemas.texts import RULES
from .members import END_MARK_BYTES
from .tokens import worth_of_tokens

# Raise it when a pack might get another verdict.
VERSION = 7
# With fewer samples than this, a distribution says nothing.
ENOUGH_SAMPLES = 50
OWN_PREFIX = "own_"


class Rule(NamedTuple):
    """A rule is one expectation, given by Great Expectations' name and arguments."""

    type: str
    kwargs: dict[str, Any]
    # The sentence for a failure. It may use {rows}, as in "3 of 18 samples", or {found}, a figure of the corpus.
    problem: str


class Check(NamedTuple):
    id: str
    title: str
    table: str
    rules: list[Rule]
    advice: str
    # For a figure about the whole corpus: the texts that add to it. A failure names the samples that have them.
    blame: Literal["rule_texts", "commonest_texts"] | None = None
    severity: Severity = "error"
    # Why it cannot be judged, if so.
    skip: str | None = None


def _between(problem: str, column: str, **limits: float) -> Rule:
    return Rule("expect_column_values_to_be_between", {"column": column, **limits}, problem)


def _equal(problem: str, column: str, other: str) -> Rule:
    return Rule("expect_column_pair_values_to_be_equal", {"column_A": column, "column_B": other}, problem)


def _values(expectation: str, problem: str, column: str, **kwargs: Any) -> Rule:
    return Rule(f"expect_column_values_to_be_{expectation}", {"column": column, **kwargs}, problem)


_REPACK = "In a workspace, `omnijarvis run` packs damaged shards again. Download a release again."
_EDITED = "Omnijarvis does not write this, so look for what has edited the files."


def _errors(gate: GateSettings, corpus: CorpusSettings, tokenizer: TokenizerRef) -> list[Check]:
    return [
        Check("checksum", "each file has the checksum in the manifest", "files",
              [_equal("The checksum is not the manifest's in {rows}.", "sha256", "manifest_sha256")], _REPACK),
        Check("count", "each shard has the manifest's number of samples, steps and bytes", "files",
              [_equal(f"The number of {unit} is not the manifest's in {{rows}}.", unit, f"manifest_{unit}")
               for unit in ("samples", "steps", "bytes")], _REPACK),
        Check("whole", "each shard is a whole tar file", "files",
              [_between("The tar archive has no sound end in {rows}.", "end_mark",
                        min_value=END_MARK_BYTES[0], max_value=END_MARK_BYTES[1])], _REPACK),
        Check("tables", "the tables agree with the shards", "files",
              [_between("A column is not what the shard's samples give in {rows}.", "differences", max_value=0)],
              _REPACK),
        Check("members", "each sample has its .json and .jpg, and no more", "samples",
              [_equal("A file is missing or one too many in {rows}.", "members", "subset_members")], _EDITED),
        Check("schema", "each sample's JSON fits the schema", "samples",
              [_values("null", "The JSON does not fit the schema in {rows}.", "schema_error")], _EDITED),
        Check("length", "a sample is one window long", "windows",
              [_between("There are no steps or too many in {rows}.", "steps", min_value=1, max_value=corpus.window)],
              _EDITED),
        Check("token_range", "behaviour tokens are within their levels", "windows",
              [_values("in_set", "A step has too few or too many behaviour tokens in {rows}.", "code_lengths",
                       value_set=[str(len(tokenizer.levels))]),
               _between("A behaviour token is negative in {rows}.", "lowest_token", min_value=0),
               _between("A behaviour token is beyond its level in {rows}.", "token_headroom", min_value=0)], _EDITED),
        Check("tokenizer", "all tokens come from the manifest's tokenizer", "windows",
              [_values("in_set", "The tokens are another tokenizer's in {rows}.", "tokenizer",
                       value_set=[tokenizer.id])], _EDITED),
        Check("unique", "sample keys are unique", "samples",
              [_values("unique", "The key is not unique in {rows}.", "key")], _EDITED),
        Check("duplicate", "no play is in the corpus twice", "windows",
              [_between("The play of {rows} is in the corpus more than once.", "copies", max_value=1)],
              "Take one of the recordings out with `omnijarvis ingest --remove SOURCE`."),
        Check("leak", "no recording, session or fact is in both splits", "samples",
              [_between("The session, player or topic of {rows} is in both splits.", "splits_of_group", max_value=1)],
              _EDITED),
        Check("blank", "no text is missing", "samples",
              [_between("A text is blank in {rows}.", "shortest_text", min_value=1)], _EDITED),
        Check("grounding", "no text contradicts its events or the game data", "samples",
              [_between("A text contradicts its events or the game data in {rows}.", "contradictions",
                        max_value=0, mostly=1 - gate.max_contradicted)],
              "The report gives each reason. If the texts are right, raise gate.max_contradicted."),
        Check("order", "steps are in order", "windows",
              [_between("A step begins before the last one has ended in {rows}.", "smallest_gap", min_value=1),
               _between("A step ends before it begins in {rows}.", "shortest_step", min_value=1)], _EDITED),
        Check("image", "each image decodes, with one observation a step or one frame an action", "samples",
              [_equal("The image does not give one observation a step, or one frame an action, in {rows}.",
                      "observations", "steps_with_image")],
              _EDITED),
        Check("benchmark", "no question of the benchmark is in the shards", "pairs",
              [_between("A question of the benchmark is given away in {rows}.", "benchmark_matches", max_value=0)],
              "Run `omnijarvis qa` and `omnijarvis pack` again."),
        Check("questions", "no question is asked twice", "pairs",
              [_values("unique", "The question is asked more than once in {rows}.", "question_hash")], _EDITED),
        Check("lines", "every line of every log is accounted for", "recordings",
              [_equal("The samples do not hold just the kept lines in {rows}.", "ticks", "kept_lines")], _REPACK),
    ]  # fmt: skip


_OF_QUESTS = [
    Check("done", "a quest's last step alone is done, and its events hold the goal", "windows",
          [Rule("expect_column_values_to_not_be_null", {"column": "quest"}, "The key `quest` is missing in {rows}."),
           _between("A step is marked done without its goal, or the other way round, in {rows}.", "wrong_done",
                    max_value=0)], _EDITED),
    Check("quest", "each quest has all its parts, in order, and reaches its goal's count", "windows",
          [_between("The quest of {rows} lacks a part, or its parts do not follow one another.", "quest_faults",
                    max_value=0)], _REPACK),
    Check("session", "no session is in both splits", "samples",
          [_between("The session of {rows} is in both splits.", "splits_of_session", max_value=1)], _EDITED),
]  # fmt: skip


_OF_PLAY = [
    Check("play", "each trunk of the subset play has the tokens and texts of its sample", "samples",
          [_between("The tokens or texts are not those of the sample that is named in {rows}.", "stray_trunks",
                    max_value=0)], _EDITED),
    Check("play_ticks", "the subset play holds each kept line once", "recordings",
          [_equal("The subset play does not hold just the kept lines in {rows}.", "play_ticks", "acted_lines")],
          _REPACK),
]  # fmt: skip


def _of_tokens(gate: GateSettings, scores: TokenScores | None) -> Check:
    title, train = (
        "behaviour tokens tell the actions",
        "`omnijarvis train tokenizer --preset auto --set tokenizer.framewise=true`",
    )
    if scores and scores.gain is None:
        rule = _between(worth_of_tokens(scores), "token_gain_known", min_value=1)
        advice = f"Add recordings or raise corpus.validation_share, then run {train} and `omnijarvis run`."
    else:
        problem = "The tokens carry little: on held-out play, a trunk's own code gains only {found:.1%} over another's."
        rule = _between(problem, "token_gain", min_value=gate.min_gain)
        advice = f"Run {train} and `omnijarvis run`. If it was trained like that, add play or raise tokenizer.minutes."
    return Check("tokens", title, "corpus", [rule], advice)


def _warnings(gate: GateSettings, corpus: CorpusSettings, scores: TokenScores | None) -> list[Check]:
    retrain = "Train the tokenizer for longer, or with a larger preset."
    checks = [
        Check("quarantine", "few recordings are quarantined", "corpus",
              [_between("{found:.0%} of the recordings are quarantined.", "quarantine_rate",
                        max_value=gate.max_quarantined)], "`omnijarvis status` gives each one's reason."),
        Check("fallback", "few of a model's texts fell back to rules", "corpus",
              [_between("{found:.0%} of the texts are rule-based, since the model's failed the check.", "fallback_rate",
                        max_value=gate.max_fallback)], "Try a stronger model.", "rule_texts"),
        _of_tokens(gate, scores),
        Check("codebook", "the codebook is in use", "corpus",
              [_between("The corpus uses only {found:.1%} of the codes that it could.", "codebook_usage",
                        min_value=gate.min_codebook_usage)], retrain),
        Check("perplexity", "play is spread over many codes", "corpus",
              [_between("A few codes stand for most play: their perplexity is {found:.1%} of what it could be.",
                        "codebook_evenness", min_value=gate.min_perplexity)], retrain),
        Check("repeats", "no instruction or thought is repeated throughout", "corpus",
              [_between("One text makes up {found:.0%} of all instructions or thoughts.", "commonest_text",
                        max_value=gate.max_repeated)], "Add more varied play, or use an LLM.", "commonest_texts"),
        Check("still", "few samples have a black or frozen observation", "windows",
              [_between("An observation is black or frozen in {rows}.", "still_observations",
                        max_value=0, mostly=1 - gate.max_still)], "Look at those recordings' videos."),
        Check("pose", "actions agree with the logged pose", "recordings",
              [_between("The decoded camera does not follow the logged yaw in {rows}.", "camera_agreement",
                        min_value=CAMERA_AGREEMENT, mostly=1 - gate.max_off_pose)],
              "`omnijarvis status` gives the likely cause for each."),
        Check("empty_split", "no split is empty", "corpus",
              [_between(f"The {split} split is empty. Add recordings, or {change} corpus.validation_share.",
                        f"{split}_samples", min_value=1)
               for split, change in (("train", "lower"), ("validation", "raise"))
               if split == "train" or corpus.validation_share], ""),
        Check("token_limit", "samples are within the token limit", "samples",
              [_between(f"There are more than {gate.token_limit:,} tokens in {{rows}}.", "tokens",
                        max_value=gate.token_limit)], "Lower corpus.window, or raise gate.token_limit."),
        Check("drift", "actions and events are like the previous release's", "corpus",
              [_between("The mix of actions or events has moved by {found:.0%} since the previous release.", "drift",
                        max_value=gate.max_drift)], "Check that you meant to change the sources or filters."),
        Check("shrinkage", "it has not lost much of the previous release's play", "corpus",
              [_between("The corpus has {found:.0%} less play than the previous release.", "shrinkage",
                        max_value=gate.max_shrinkage)], "The report's funnel shows where it was lost."),
    ]  # fmt: skip
    return [check._replace(severity="warning") for check in checks]


def own_checks(gate: GateSettings) -> list[Check]:
    return [
        Check(f"{OWN_PREFIX}{number}", own.description or own.type, own.table, [Rule(own.type, own.kwargs, "")], "",
              severity=own.severity)
        for number, own in enumerate(gate.expectations, 1)
    ]  # fmt: skip


def all_checks(
    gate: GateSettings, corpus: CorpusSettings, tokenizer: TokenizerRef, scores: TokenScores | None = None
) -> list[Check]:
    """Return every check, with the warnings that `gate.strict` names turned into errors."""
    chosen = _OF_QUESTS * corpus.by_goals + _OF_PLAY * corpus.frames
    checks = [*_errors(gate, corpus, tokenizer), *chosen, *_warnings(gate, corpus, scores), *own_checks(gate)]
    for pattern in gate.strict:
        if not any(fnmatchcase(check.id, pattern) for check in checks):
            names = ", ".join(check.id for check in checks if check.severity == "warning")
            raise UsageError(f'gate.strict: {pattern!r} is none of {names}, nor "*" for all')
    strict = {check.id for check in checks if any(fnmatchcase(check.id, pattern) for pattern in gate.strict)}
    # The default tokenizer fails this one, so a pattern that passed under 1.0.0 must not include it.
    strict -= {"tokens"} - set(gate.strict)
    return [check._replace(severity="error") if check.id in strict else check for check in checks]


def checks_on_rows(gate: GateSettings, manifest: Manifest) -> list[Check]:
    """Return the checks that run on partitions. The others need the totals of the whole corpus."""
    tables = ("samples", "windows", "recordings", *(["pairs"] if manifest.of_kind("qa") else []))
    return [check for check in all_checks(gate, manifest.settings, manifest.tokenizer) if check.table in tables]


def checks_for(gate: GateSettings, manifest: Manifest, now: Profile, before: Profile | None) -> list[Check]:
    """Return every check, with the reason for skipping each that cannot be judged on this pack."""

    def too_few(profile: Profile) -> str | None:
        return f"it takes {ENOUGH_SAMPLES} samples to tell" if sum(profile.samples.values()) < ENOUGH_SAMPLES else None

    first_release = "there is no previous release"
    skips = {
        "fallback": "no model was asked" if manifest.provenance.writer == RULES else None,
        **dict.fromkeys(("codebook", "perplexity", "repeats"), too_few(now)),
        "drift": too_few(now) or too_few(before) if before else first_release,
        "tokens": None if manifest.provenance.token_scores else "its manifest does not say what they are worth",
        "tables": None if any(shard.tables for shard in manifest.shards) else "it has no tables",
        "shrinkage": None if before else first_release,
    }
    no_pairs = None if manifest.of_kind("qa") else "there are no questions"
    checks = all_checks(gate, manifest.settings, manifest.tokenizer, manifest.provenance.token_scores)
    return [check._replace(skip=no_pairs if check.table == "pairs" else skips.get(check.id)) for check in checks]
