"""Make the writer that the settings name, and the id under which its texts are stored."""

from ..schemas.settings import CorpusSettings, LlmSettings, Settings
from ..schemas.stored import fingerprint
from ..schemas.texts import RULES
from ..transforms.grounding import check
from ..transforms.llm import templates, writer
from ..transforms.llm.templates import parse_prompt
from ..transforms.qa.model.prompter import PROMPTS, QaPrompter
from ..transforms.text import rules
from ..transforms.text.kinds import OTHER_KINDS, QUEST_PROMPTS, without_state
from ..transforms.text.kinds.own_field import own_fields
from .endpoint import Endpoint
from .prompts import read_own_prompts, read_prompts


def model_writer(settings: LlmSettings, corpus: CorpusSettings | None = None) -> writer.Writer | None:
    """Return the LLM writer, or None if rules write the texts. It writes the own fields of `corpus` too."""
    if not settings.active:
        return None
    prompts = templates.parse_prompts(read_prompts(settings.prompts, templates.FILES))
    fields = {
        kind.prompt.file: kind for kind in (own_fields(corpus.step_fields, corpus.sample_fields) if corpus else ())
    }
    files = read_own_prompts(settings.prompts, fields)
    prompts.by_file.update({name: templates.parse_field_prompt(*files[name], fields[name]) for name in files})
    return writer.Writer(settings, prompts, Endpoint(settings).reasoning_effort, tuple(fields[name] for name in files))


def writer_id(settings: Settings) -> str:
    """Return an id that changes with anything that shapes the texts. Replies are cached apart from it."""
    return _writer_id(settings, rules.VERSION, check.VERSION, writer.VERSION)


def first_version_writer_id(settings: Settings) -> str:
    """Return the id under which 1.0.0 stored the texts for these settings."""
    return _writer_id(settings, 3, 1, 1)


def _writer_id(settings: Settings, rules_version: int, check_version: int, writer_version: int) -> str:
    base = rules_version, check_version, settings.corpus.window, *(kind.name for kind in OTHER_KINDS)
    by_goals = settings.corpus.by_goals
    base += ("goals", rules.QUEST_VERSION) * by_goals
    model, llm = model_writer(settings.llm, settings.corpus), settings.llm
    if model is None:
        return fingerprint(RULES, base)
    unused = [] if by_goals else [*QUEST_PROMPTS]
    if writer_version == 1 or not llm.vision:
        unused.append(without_state.PROMPT.file)
    used = (prompt for name, prompt in model.prompts.by_file.items() if name not in unused)
    prompts = *used, model.prompts.repair, model.prompts.styles
    return fingerprint(
        llm.model, base, writer_version, prompts, model.reasoning_effort, llm.vision, llm.on_fault, llm.max_tokens
    )


def qa_prompter(settings: LlmSettings) -> QaPrompter:
    files = read_prompts(settings.prompts, PROMPTS)
    prompts = {name: parse_prompt(*files[name], names) for name, names in PROMPTS.items()}
    return QaPrompter(settings, prompts, Endpoint(settings).reasoning_effort)


def writer_of(prompter: QaPrompter) -> str:
    prompts = {name: prompt for name, prompt in prompter.prompts.items() if name != "qa_judge.md"}
    return fingerprint(prompter.settings.model, prompts, prompter.reasoning_effort, prompter.settings.max_tokens)
