"""Say where each thing lies in a workspace. docs/formats.md describes the files."""

from collections.abc import Callable

from ..schemas.stored import fingerprint

WORKSPACE = "workspace.json"
LEASES = ".leases"

CATALOG = "catalog/catalog.json"
JOURNAL = "catalog/journal"
TRUNKS = "trunks"
TOKENS = "tokens"
TEXTS = "texts"
IMPORTED = "imported"
CUTS = "cuts"
LINKS = "cuts/links.json"

EXCLUSIONS = "curation/exclusions.jsonl"
EDITS = "curation/edits.jsonl"
CANDIDATES = "candidates"
DUPLICATES = "duplicates"
WAITING = "waiting"

TOKENIZERS = "tokenizers"
CURRENT_TOKENIZER = "tokenizers/current.json"
TOKENIZER_FILES = ("model.safetensors", "config.json")

POLICIES = "policies"
CURRENT_POLICY = "policies/current.json"

QA_BLOCKS = "qa/blocks"
QA_INDEX = "qa/index.json"

LEDGER = "llm/ledger"
BATCHES = "llm/batches"

SHARDS = "shards"
PACK = "pack.json"
ACCOUNTS = "accounts"
NOTES = "notes"
OUTBOX = "llm/outbox"
REPLIES = "llm/replies"
TRAINING = "training"
EPISODES = "episodes"
SUCCESSES = "episodes/recordings/success"
EMBEDDINGS = "embeddings"
WORK = "work"
CHECKS = "checks"
REPORTS = "reports"
WAITING_PAGE = "reports/waiting/index.html"

RELEASES = "releases"
LATEST = "releases/latest.json"
# The demo keeps its recordings by the suite that its agent is for.
DEMO_RECORDINGS = {
    None: "demo-recordings",
    "crafter": "agent-demo-recordings",
    "crafter-long": "long-demo-recordings",
    "luanti": "luanti-demo-recordings",
}
# A search for recordings that meets a workspace does not enter these. They hold videos, or very many files.
OUTPUT_FOLDERS = (REPORTS, EPISODES, *DEMO_RECORDINGS.values(), TRAINING, TRUNKS, TOKENS, TEXTS, "llm")
# This lies in the folder of a training run that has not ended.
CHECKPOINT = "checkpoint.json"
# These lie in a release. A policy has the first too.
OWN_TOKENIZER = "tokenizer"
MANIFEST = "manifest.json"
RECORDINGS = "recordings.json"
QUALITY = "quality.json"


def _named(folder: str, ending: str = "") -> Callable[[str], str]:
    return lambda name: f"{folder}/{name}{ending}"


# Each of these turns an id or a key into a path.
trunk_table = _named(TRUNKS, ".parquet")
trunk_media = _named(TRUNKS, ".tar")
trunk_marker = _named(TRUNKS, ".json")
cut = _named(CUTS, ".json")
duplicates = _named(DUPLICATES, ".json")
tokenizer = _named(TOKENIZERS)
policy = _named(POLICIES)
controller = _named("evaluations/controller", ".json")
controller_weights = _named("evaluations/controller", ".safetensors")
self_play = _named("evaluations/self-play")
training = _named(TRAINING)
text_folder = _named(TEXTS)
unanswered_folder = _named(TEXTS, "/unanswered")
notes = _named(NOTES, ".json")
qa_block = _named(QA_BLOCKS, ".json")
episode = _named(EPISODES, ".json")
episode_video = _named(f"{EPISODES}/videos", ".mp4")
embeddings = _named(EMBEDDINGS, ".parquet")
outbox = _named(OUTBOX)
ledger = _named(LEDGER)
work = _named(WORK)
shard = _named(SHARDS, ".tar")
shard_marker = _named(SHARDS, ".json")
shard_reading = _named(CHECKS, ".json")
shard_rows = _named(CHECKS, ".parquet")
verdict = _named(CHECKS, ".json")
data_docs = _named(CHECKS, ".tar")
report = _named(REPORTS)
release = _named(RELEASES)
manifest = _named(RELEASES, f"/{MANIFEST}")


def trunk_files(key: str) -> tuple[str, str, str]:
    return trunk_media(key), trunk_table(key), trunk_marker(key)


def shard_table(key: str, table: str) -> str:
    return f"{SHARDS}/{key}.{table}.parquet"


def candidate_table(folder: str, key: str, table: str) -> str:
    """The folder is CANDIDATES or WAITING."""
    return f"{folder}/{key}.{table}.parquet"


def tokens(tokenizer_id: str, key: str) -> str:
    return f"{TOKENS}/{tokenizer_id}/{key}.parquet"


def texts(writer_id: str, key: str) -> str:
    return f"{text_folder(writer_id)}/{key}.json"


def unanswered(writer_id: str, key: str) -> str:
    return f"{unanswered_folder(writer_id)}/{key}.json"


def annotations(recording: str) -> str:
    return f"{IMPORTED}/{fingerprint(recording)}.json"


def evaluation(suite: str, key: str, extension: str = "json") -> str:
    return f"evaluations/{suite}/{key}.{extension}"


def episode_recording(episode_id: str, outcome: str) -> str:
    """Return a path without its extension. It has the form of a VPT name, with the episode as the session."""
    return f"{EPISODES}/recordings/{outcome}/omnijarvis-agent-{episode_id}-20220101-000000"


def reserve(stage: str) -> str:
    return f"llm/reserve-{stage}"


def reply(key: str) -> str:
    return f"{REPLIES}/{key[:2]}/{key}.json"


def open_batch(stage: str, account: str) -> str:
    return f"{BATCHES}/{stage}-{account}.json"


def accounts(sha256: str) -> str:
    return f"{ACCOUNTS}/{sha256[:24]}.json"
