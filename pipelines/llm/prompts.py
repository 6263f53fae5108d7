"""Read the prompt files: the built-in ones, and a user's in their place."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from ...schemas.errors import UsageError
from ...transforms.llm import templates
from ..job import Result

BUILT_IN = Path(templates.__file__).with_name("prompts")


def read_prompts(folder: str, names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Each one's text and path."""
    known = sorted(path.name for path in BUILT_IN.iterdir())
    own = [name for name in known if folder and Path(folder, name).is_file()]
    if folder and not own:
        raise UsageError(
            f"llm.prompts: {folder} has none of {', '.join(known)}; `omnijarvis prompts FOLDER` copies them"
        )
    files = {}
    for name in names:
        path = Path(folder if name in own else BUILT_IN, name)
        try:
            files[name] = path.read_text(encoding="utf-8-sig"), str(path)
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8 text") from None
    return files


def copy_prompts(folder: Path) -> Result:
    """A file that is there already may have been edited, and stays."""
    folder = folder.expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    names = sorted(path.name for path in BUILT_IN.iterdir())
    new = [name for name in names if not os.path.lexists(folder / name)]
    for name in new:
        shutil.copyfile(BUILT_IN / name, folder / name)
    return {"path": str(folder), "copied": new, "kept": [name for name in names if name not in new]}
