"""Read every shard back on the workers, and decide whether the pack may be published."""

import functools
import math
import tempfile
from dataclasses import replace

from msgspec.structs import asdict

from ...schemas.corpus import Manifest, TokenizerRef
from ...schemas.errors import DamagedError, SettingsRefused, UsageError
from ...schemas.quality import Verdict
from ...schemas.results import FailedCheck, ValidateResult
from ...schemas.settings import Settings
from ...schemas.tables import TABLES
from ...transforms.quality import checks
from ...workspace import layout
from ...workspace.checks import (
    PackState,
    ShardFile,
    pack_state,
    reading_key,
    sound_state,
    stored_verdict,
    unread_shards,
)
from ...workspace.job import Job
from ...workspace.prune import InUse, Kept
from ...workspace.releases import open_release
from ...workspace.stores import Store, open_store
from ...workspace.tokenizers import tokenizer_in
from ...workspace.validating import GateOrder, order_key, verdict_key
from ..runners import MOST_GROUPED_PARTS, run_pipeline
from ..runners.base import BeamJob
from ..runners.work_lists import work_folder, write_work_list
from . import StageFunctions

# A worker validates about so many samples at a time.
PARTITION_ROWS = 50_000
_MOST_PARTITIONS = 2000
_SECONDS_AN_IMAGE, _SECONDS_A_PARTITION = 0.002, 3.0


def check_settings(settings: Settings) -> None:
    """Refuse a mistyped expectation before it is remembered."""
    gate, any_tokenizer = settings.gate, TokenizerRef("", "", settings.tokenizer.levels, 0)
    checks.all_checks(gate, settings.corpus, any_tokenizer)
    if gate.expectations:
        from ...transforms.quality.expectations import expectation_of

        for check in checks.own_checks(gate):
            expectation_of(check)


def _run_gate(job: Job, order: GateOrder) -> tuple[Verdict, int]:
    """Have the workers validate. Return the verdict, and how many shards they had to read."""
    from ..graphs.validate import ShardNumber, Validate

    workspace, manifest = job.workspace, order.manifest
    unread = [order.shards[number] for number in unread_shards(workspace, manifest, order.shards)]

    def progress() -> tuple[int, int]:
        """The last shard counts only once the verdict is in."""
        read = len(order.shards) - len(unread_shards(workspace, manifest, order.shards))
        return min(read, len(order.shards) - (not workspace.exists(verdict_key(folder)))), len(order.shards)

    images = sum(shard.steps + shard.samples / 2 for shard in manifest.shards)
    seconds = _SECONDS_AN_IMAGE * images * len(unread) / len(order.shards) + _SECONDS_A_PARTITION * order.partitions
    with work_folder(workspace, "validate") as folder:
        workspace.save(order_key(folder), order)
        numbers = [ShardNumber(number) for number in range(len(order.shards))]
        shards = write_work_list(workspace, f"{folder}/shards", numbers, len(numbers), MOST_GROUPED_PARTS)
        try:
            transform = functools.partial(Validate, shards=shards, partitions=order.partitions)
            run_pipeline(job, BeamJob("validate", folder, transform, len(numbers), seconds, "shards", progress))
        except SettingsRefused as error:
            # Only the message comes back from a worker.
            raise SettingsRefused(str(error), ["gate.expectations"]) from None
        return workspace.require(verdict_key(folder), Verdict), len(unread)


def _partitions(manifest: Manifest) -> int:
    """Return how many partitions the samples need. A damaged manifest may claim any number of samples."""
    return min(max(math.ceil(sum(shard.samples for shard in manifest.shards) / PARTITION_ROWS), 1), _MOST_PARTITIONS)


def _order_for(job: Job, state: PackState) -> GateOrder:
    workspace, manifest = job.workspace, state.pack.manifest
    earlier = workspace.load(f"{layout.release(state.previous)}/{layout.QUALITY}", Verdict) if state.previous else None
    found = _checksum(workspace, key := layout.accounts(manifest.accounts))
    accounts, files = key if found == manifest.accounts else None, {layout.RECORDINGS: (found, manifest.accounts)}
    return GateOrder(
        manifest,
        job.settings.gate,
        _partitions(manifest),
        None,
        state.shards,
        accounts,
        files,
        # A verdict on lost accounts must not outlast their return.
        checks=state.checks if accounts else "",
        previous=state.previous,
        previous_profile=earlier and earlier.profile,
    )


def validate(job: Job) -> ValidateResult:
    workspace, state = job.workspace, pack_state(job)
    verdict, done = stored_verdict(workspace, state), 0
    if verdict is None or unread_shards(workspace, state.pack.manifest, state.shards):
        verdict, done = _run_gate(job, _order_for(job, state))
        workspace.save(layout.verdict(verdict.pack), verdict)
    return _result(verdict, done, len(state.shards) - done)


def validate_release(job: Job) -> ValidateResult:
    """Check a release by itself. The job's `workspace` is the release."""
    release = job.workspace
    if job.runner.name != "local":
        raise UsageError("a release is checked on this machine: leave out --runner")
    manifest = open_release(release, release.root).manifest
    if not manifest.shards:
        raise DamagedError({release.locate(layout.MANIFEST): "it lists no shard"})
    shards = [
        ShardFile(shard.path, shard.subset, shard.path, tables=tuple(shard.files())[1:]) for shard in manifest.shards
    ]
    files = {
        layout.RECORDINGS: (_checksum(release, layout.RECORDINGS), manifest.accounts),
        layout.OWN_TOKENIZER: (_tokenizer_checksum(release), manifest.tokenizer.id),
    }
    files |= {key: (_checksum(release, key), "(not listed)") for key in _unlisted(release, manifest)}
    accounts = layout.RECORDINGS if files[layout.RECORDINGS][0] == manifest.accounts else None
    order = GateOrder(manifest, job.settings.gate, _partitions(manifest), release.root, shards, accounts, files)
    with tempfile.TemporaryDirectory() as folder, (scratch := open_store(folder)).lease("validate"):
        return _result(*_run_gate(replace(job, workspace=scratch), order), 0)


def _unlisted(release: Store, manifest: Manifest) -> list[str]:
    """Return the files that a loader would take too, if it is given `shards/*` or a table's folder."""
    folders = [(layout.SHARDS, ".tar"), *((f"tables/{table}", ".parquet") for table in TABLES)]
    found = {
        f"{folder}/{name}"
        for folder, ending in folders
        for name in release.names(folder)
        if name.endswith(ending) and name[0] != "."
    }
    return sorted(found.difference(*(shard.files() for shard in manifest.shards)))


def _checksum(store: Store, key: str) -> str:
    try:
        return store.checksum(key)
    except (FileNotFoundError, IsADirectoryError):
        return "(missing)"


def _tokenizer_checksum(release: Store) -> str:
    """Return the id of a release's tokenizer, which is a checksum of its weights and is verified as they are read."""
    try:
        stored = tokenizer_in(release.below(layout.OWN_TOKENIZER))
        return stored.info.id if stored and stored.weights() else "(missing)"
    except DamagedError:
        return "(damaged)"


def _result(verdict: Verdict, done: int, reused: int) -> ValidateResult:
    errors, warnings = (
        [FailedCheck(**asdict(check)) for check in verdict.failed(kind)] for kind in ("error", "warning")
    )
    count = sum(outcome.state != "skipped" for outcome in verdict.outcomes)
    return ValidateResult.of(verdict, done=done, reused=reused, expectations=count, failures=errors, warnings=warnings)


def _outputs_in_use(_: Job, kept: Kept) -> list[InUse]:
    readings = {reading_key(m, shard.subset, sound_state(shard)) for m in kept.manifests for shard in m.shards}
    return [InUse(layout.CHECKS, readings | {manifest.id for manifest in kept.manifests})]


FUNCTIONS = StageFunctions(validate, outputs_in_use=_outputs_in_use)
