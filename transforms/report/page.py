"""Render the report's page. Every value is escaped, and its policy lets no other script run and nothing be fetched."""

import base64
import hashlib
from collections.abc import Sequence

from ...schemas.corpus import Manifest
from ..quality.tokens import worth_of_tokens
from .figures import Figures
from .filters import TEMPLATES, viewer_environment
from .losses import EXPLANATIONS
from .previews import AtlasClip, PairPreview, SamplePreview

# Text from outside has no bound of its own.
_LONGEST_TEXT = 800


def render_page(
    figures: Figures,
    manifest: Manifest,
    samples: Sequence[SamplePreview],
    pairs: Sequence[PairPreview],
    clips: Sequence[Sequence[AtlasClip]],
) -> str:
    """Render the page. `clips` has the clips of each code in the figures' atlas."""
    environment = viewer_environment()
    environment.finalize = lambda value: _shortened(value) if type(value) is str else value
    *scripts, style = (
        (TEMPLATES / name).read_text(encoding="utf-8") for name in ("viewer.js", "report.js", "style.css")
    )
    script = "\n".join(scripts)
    return environment.get_template("index.html").render(
        f=figures,
        manifest=manifest,
        samples=samples,
        pairs=pairs,
        shown=[item.key for item in (*samples, *pairs)],
        atlas=list(zip(figures.atlas, clips, strict=True)),
        worth_of_tokens=worth_of_tokens,
        explanations=EXPLANATIONS,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
