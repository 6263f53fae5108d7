"""Optional dependencies."""

import importlib.util

from ..schemas.errors import UsageError


def require_extra(extra: str, module: str, purpose: str) -> None:
    try:
        found = importlib.util.find_spec(module)
    except ModuleNotFoundError:
        found = None
    if found is None:
        raise UsageError(f"{purpose} needs the `{extra}` extra: run `pip install '.[{extra}]'` in the project's folder")
