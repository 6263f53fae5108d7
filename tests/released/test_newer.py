"""Each stored format has a version, and a newer one is refused and left as it is."""

import json
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from omnijarvis.schemas.checksums import with_checksum
from tests.conftest import attempt, omnijarvis
from tests.made_up import vpt_name
from tests.released.conftest import VERSIONS

RESHARD = "pack -w workspace --set=corpus.samples_per_shard=1"
# The files, a command that reads them, and what must be gone for it to do so.
READERS = [
    ("workspace/workspace.json", "run -w workspace", ""),
    ("workspace/catalog/catalog.json", "ingest -w workspace", ""),
    ("unfinished/catalog/journal/*", "status -w unfinished", ""),
    ("workspace/trunks/*.parquet", f"show {vpt_name(0)} -w workspace", ""),
    ("workspace/trunks/*.parquet", "report -w workspace", "workspace/reports"),
    ("workspace/trunks/*.json", RESHARD, ""),
    ("workspace/tokenizers/current.json", "train tokenizer -w workspace", ""),
    ("workspace/tokenizers/*/config.json", "run -w workspace", ""),
    ("workspace/tokens/*/*", RESHARD, ""),
    ("workspace/texts/*/*", RESHARD, ""),
    ("workspace/qa/index.json", "qa -w workspace", ""),
    ("workspace/qa/blocks/*", "pack -w workspace", "workspace/shards"),
    ("workspace/notes/*", "annotate -w workspace", ""),
    ("workspace/llm/replies/*/*", "annotate -w workspace", "workspace/texts"),
    ("workspace/llm/ledger/*/*", "report -w workspace", "workspace/reports"),
    ("unfinished/llm/batches/*", "annotate -w unfinished", ""),
    ("workspace/pack.json", "pack -w workspace", ""),
    ("workspace/shards/*.json", "publish -w workspace", ""),
    ("workspace/checks/*.json", "validate -w workspace", ""),
    ("workspace/checks/*.parquet", "report -w workspace", "workspace/reports"),
    ("workspace/releases/latest.json", "publish -w workspace", ""),
    ("workspace/reports/*/inputs.json", "report -w workspace", ""),
    ("workspace/policies/current.json", "train policy -w workspace", ""),
    ("workspace/policies/*/config.json", "ask Why? -w workspace", ""),
    ("workspace/episodes/*.json", "eval suite.toml -w workspace", ""),
    ("checkpoints/training/*/checkpoint.json", "train policy -w checkpoints", ""),
    ("release/manifest.json", "train policy -w new --release release", ""),
    ("release/tokenizer/config.json", "validate --release release", ""),
    ("workspace/releases/*/quality.json", "run -w workspace --set=corpus.samples_per_shard=1", ""),
    ("suite.toml", "eval suite.toml -w workspace", ""),
]
# This version keeps these under other names, so it reads only those that it has written itself.
MADE_AGAIN = (
    "workspace/texts/*/*",
    "workspace/notes/*",
    "workspace/checks/*.parquet",
    "workspace/reports/*/inputs.json",
)


@pytest.fixture
def version():
    return max(VERSIONS, key=lambda text: list(map(int, text.split("."))))


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """Gives the unpacked workspace once this version has run in it. That is done only once."""
    folder = tmp_path_factory.mktemp("upgraded") / "workspace"

    def workspace():
        if not folder.exists():
            omnijarvis("run", "-w", "workspace")
            shutil.copytree("workspace", folder)
        return folder

    return workspace


def make_newer(path):
    """A later format may have none of today's fields."""
    if path.suffix == ".parquet":
        pq.write_table(pq.read_table(path).select([]).replace_schema_metadata({"format": "99"}), path)
    else:
        path.write_text('{"format": 99}' if path.suffix == ".json" else "format = 99")
    return path.read_bytes()


@pytest.mark.services
@pytest.mark.parametrize(("files", "command", "gone"), READERS)
def test_a_newer_format_is_refused_and_left_as_it_is(server, upgraded, files, command, gone):
    if files in MADE_AGAIN:
        current = upgraded()
        shutil.rmtree("workspace")
        shutil.copytree(current, "workspace")
    newer = {path: make_newer(path) for path in Path().glob(files)}
    if gone:
        shutil.rmtree(gone)
    outcome = attempt(*command.split())
    refusal = re.search(r"omnijarvis: (\S+) has format 99, and this .*: upgrade omnijarvis", outcome.err)
    assert outcome.status == 1, outcome.err
    assert bool(refusal)
    assert Path(refusal[1]).resolve() in map(Path.resolve, newer)
    assert {path: path.read_bytes() for path in newer} == newer
    assert server.requests == []


@pytest.mark.usefixtures("expected")
def test_a_setting_from_a_later_release_is_not_taken_for_damage():
    path = Path("workspace/workspace.json")
    path.write_bytes(with_checksum(path.read_bytes().replace(b'"keep_idle"', b'"novel":1,"keep_idle"')))
    assert re.search("setting from a later release .*`novel`.*: upgrade", attempt("status", "-w", "workspace").err)


@pytest.mark.usefixtures("expected")
def test_every_stored_file_of_ours_has_a_version():
    folders = ("workspace", "unfinished", "checkpoints", "pretrained", "release", "quests")
    files = [path for folder in folders for path in Path(folder).rglob("*.*") if "recordings" not in path.parts]
    # The Data Docs are in the formats of Great Expectations.
    files = [path for path in files if "data-docs" not in path.parts]
    # The vocabulary is in the format of Hugging Face's `tokenizers`, and the policy's config.json vouches for it.
    documents = [path for path in files if path.suffix in (".json", ".jsonl") and path.name != "vocabulary.json"]
    texts = (path.read_bytes().splitlines() if path.suffix == ".jsonl" else [path.read_bytes()] for path in documents)
    versions = {json.loads(text)["format"] for own in texts for text in own}
    tables = {int(pq.read_schema(path).metadata[b"format"]) for path in files if path.suffix == ".parquet"}
    assert versions == {1}
    assert tables == {1}
