"""All stages in turn."""

from ..schemas.errors import OmnijarvisError
from .annotate.stage import annotate
from .ingest.stage import Request, ingest
from .job import Job, Result
from .pack import pack
from .publish import publish
from .tokenize import tokenize
from .train_tokenizer import ensure_tokenizer
from .validate import validate

BEAM_STAGES = ("ingest", "tokenize", "annotate", "pack", "validate")


def run(job: Job, request: Request) -> Result:
    """`release` is None if the pack failed the gate."""
    stages = {"ingest": ingest(job, request), "train_tokenizer": ensure_tokenizer(job)}
    for stage in (tokenize, annotate, pack, validate):
        try:
            stages[stage.__name__] = stage(job)
        except OmnijarvisError as error:
            # What was spent before the failure must still be told.
            error.details = {"stages": stages | {stage.__name__: error.details}}
            raise
    if not stages["validate"]["passed"]:
        return {"stages": stages, "release": None}
    stages["publish"] = publish(job)
    return {"stages": stages, "release": stages["publish"]["release"]}
