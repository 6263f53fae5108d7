"""Which writer the settings name, and the folder of texts that belongs to it."""

from pathlib import Path

from ...schemas.errors import UsageError
from ...schemas.settings import LlmSettings, Settings
from ...schemas.stored import fingerprint
from ...schemas.texts import RULES
from ...transforms.grounding import check
from ...transforms.llm import templates, writer
from ...transforms.text import rules
from ..llm.endpoint import Endpoint

BUILT_IN_PROMPTS = Path(templates.__file__).with_name("prompts")


def model_writer(settings: LlmSettings) -> writer.Writer | None:
    """None for the rule-based writer."""
    if not settings.active:
        return None
    return writer.Writer(settings, _read_prompts(settings.prompts), Endpoint(settings).reasoning_effort)


def writer_id(settings: Settings) -> str:
    """Changes with anything that shapes the texts. Replies are cached apart from it, so a change may cost nothing."""
    base = rules.VERSION, check.VERSION, settings.corpus.window
    model, llm = model_writer(settings.llm), settings.llm
    if model is None:
        return fingerprint(RULES, base)
    return fingerprint(
        llm.model, base, writer.VERSION, model.prompts, model.reasoning_effort, llm.vision, llm.on_fault, llm.max_tokens
    )


def _read_prompts(folder: str) -> templates.Prompts:
    """The files in `folder` replace the built-in ones of the same name."""
    paths = {name: BUILT_IN_PROMPTS / name for name in templates.FILES}
    if folder:
        own = {name: Path(folder, name) for name in templates.FILES if Path(folder, name).is_file()}
        if not own:
            raise UsageError(f"llm.prompts: {folder} has none of {', '.join(paths)}; copy them from {BUILT_IN_PROMPTS}")
        paths |= own
    files = {}
    for name, path in paths.items():
        try:
            files[name] = path.read_text(encoding="utf-8-sig"), str(path)
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8 text") from None
    return templates.parse_prompts(files)
