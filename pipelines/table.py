"""This is the table of stages. `run`, `plan`, `prune`, leases, repairs, `--dry-run` and the CLI follow from it.

Importing this imports no stage, so that `--help` is instant. A stage's module is imported when it is first needed.
"""

import importlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..schemas import results
from ..workspace import layout

if TYPE_CHECKING:
    from ..schemas.settings import Settings
    from ..workspace.job import Job
    from .stages import StageFunctions


@dataclass(frozen=True)
class Stage:
    # It is also the name of its module in `stages`, and its key in the result of `run`.
    name: str
    help: str
    result: type[results.StageResult] = results.StageResult
    # The stages whose outputs it reads, and the places in the workspace where it writes its own.
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    # The groups in cli/flags.py that its command takes.
    flags: tuple[str, ...] = ()
    in_beam: bool = True
    needs_passed_gate: bool = False
    # If this is set, `run` below takes no lease, because the stage has something to do before it takes one.
    takes_own_lease: bool = False
    # `run` leaves it out unless this holds.
    is_needed: Callable[["Settings"], bool] = lambda _: True
    # Whether it has something to do when all play waits for its videos. Such stages come first.
    takes_waiting: bool = False

    @property
    def functions(self) -> "StageFunctions":
        return importlib.import_module(f".stages.{self.name}", __package__).FUNCTIONS

    def run(self, job: "Job") -> results.StageResult:
        with nullcontext() if self.takes_own_lease else job.workspace.lease(self.name):
            return self.functions.run(job)


# `run` takes them in this order.
_TABLE = [
    Stage("ingest", "cut recordings into trunks", results.IngestResult,
          outputs=(layout.TRUNKS,), flags=("sources", "recipe"), takes_own_lease=True, takes_waiting=True),
    Stage("link", "link recordings into sessions, and cut them into quests", results.LinkResult,
          inputs=("ingest",), outputs=(layout.CUTS,), flags=("recipe",),
          is_needed=lambda settings: settings.corpus.by_goals, takes_waiting=True),
    Stage("preview", "make tables and a page of the play that waits for its videos", results.PreviewResult,
          inputs=("ingest",), outputs=(layout.WAITING,), is_needed=lambda settings: settings.ingest.logs_alone,
          takes_waiting=True),
    Stage("train_tokenizer", "train a tokenizer if the workspace has none", results.TrainTokenizerResult,
          inputs=("ingest",), in_beam=False, takes_own_lease=True),
    Stage("tokenize", "give each trunk its behaviour tokens", results.TokenizeResult,
          inputs=("ingest", "train_tokenizer"), outputs=(layout.TOKENS,), flags=("tokenizer",)),
    Stage("annotate", "write instructions, memories, captions and thoughts", results.AnnotateResult,
          inputs=("ingest",), outputs=(layout.TEXTS,), flags=("llm",)),
    Stage("qa", "write questions and answers about the game", results.QaResult,
          inputs=("ingest",), outputs=(layout.QA_BLOCKS, layout.QA_INDEX), flags=("llm", "qa", "shards")),
    Stage("pack", "build WebDataset shards", results.PackResult, inputs=("tokenize", "annotate", "qa"),
          outputs=(layout.SHARDS, layout.ACCOUNTS, layout.PACK, layout.CANDIDATES, layout.DUPLICATES),
          flags=("tokenizer", "corpus", "shards")),
    Stage("validate", "check the shards against the quality gate", results.ValidateResult,
          inputs=("pack",), outputs=(layout.CHECKS,)),
    Stage("publish", "make a release of the pack that has passed the gate", results.PublishResult,
          inputs=("validate",), outputs=(layout.RELEASES,), in_beam=False, needs_passed_gate=True),
    Stage("report", "write an HTML report on the pack, whether or not it passed", results.ReportResult,
          inputs=("validate",), outputs=(layout.REPORTS,), in_beam=False),
]  # fmt: skip
STAGES = {stage.name: stage for stage in _TABLE}
# The other one runs as `train tokenizer --if-missing`.
STAGE_COMMANDS = {name: stage for name, stage in STAGES.items() if name != "train_tokenizer"}


def stages_for(settings: "Settings") -> dict[str, Stage]:
    """Return the stages that a run with these settings takes."""
    return {name: stage for name, stage in STAGES.items() if stage.is_needed(settings)}
