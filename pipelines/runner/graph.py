"""The one pipeline shape that all stages share, and how errors for the user come back through it."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import apache_beam as beam

from ...schemas import errors

# A runner hands back only the text of a worker's exception.
_ENVELOPE = re.compile(r"<omnijarvis (\w+) (\w*)>")


def expand(pipeline: beam.Pipeline, title: str, work: Callable[[Any], object], items: Sequence[Any]) -> None:
    # Grouping by position breaks fusion as Reshuffle would, but deals the items out evenly.
    _ = (
        pipeline
        | "List" >> beam.Create(list(enumerate(items)), reshuffle=False).with_output_types(tuple[int, Any])
        | "Spread" >> beam.GroupByKey()
        | title >> beam.Map(_work_on, work)
    )


def _work_on(group: tuple[int, Iterable[Any]], work: Callable[[Any], object]) -> None:
    try:
        for item in group[1]:
            work(item)
    except (errors.OmnijarvisError, OSError) as error:
        known = errors.for_user(error)
        raise RuntimeError(f"<omnijarvis {type(known).__name__} {json.dumps(str(known)).encode().hex()}>") from None


def unwrap(error: BaseException) -> BaseException:
    """The error for the user that a worker raised, or `error` itself if it is a bug."""
    found = _ENVELOPE.search(str(error))
    return getattr(errors, found[1])(json.loads(bytes.fromhex(found[2]))) if found else error
