import io
import json
import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from omnijarvis.schemas.actions import button_names
from omnijarvis.schemas.settings import Settings, override
from omnijarvis.schemas.tables import TABLES, schema_of
from omnijarvis.transforms.evaluation.suite import parse_suite
from omnijarvis.transforms.logs.lines import Line, Mouse
from omnijarvis.transforms.logs.log import read_log
from tests import results_page
from tests.conftest import omnijarvis, samples_of
from tests.made_up import log_bytes
from tests.released import surface

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_settings_page_gives_every_default():
    page = ROOT / "docs/settings.md"
    rows = re.findall(r"^\| `([\w.]+)` \| (?:`(.*?)`|none) \|", page.read_text(), re.MULTILINE)
    defaults = json.loads(msgspec.json.encode(Settings()))
    assert {name: json.loads(value or "null") for name, value in rows} == {
        f"{section}.{key}": value for section, values in defaults.items() for key, value in values.items()
    }
    assert (
        override(Settings(), tomllib.loads(blocks(page, "toml")[0]), "the example").llm.prices["my-model"].output == 0.8
    )


def test_the_example_of_an_own_expectation_runs(built, tmp_path):
    (tmp_path / "own.toml").write_text(blocks(ROOT / "docs/quality.md", "toml")[0])
    release = omnijarvis("status", "-w", built)["release"]
    plain = omnijarvis("validate", "--release", release)["expectations"]
    assert omnijarvis("validate", "--release", release, "--config", tmp_path / "own.toml")["expectations"] == plain + 1


def test_the_example_of_a_suite_parses():
    (task,) = parse_suite(blocks(ROOT / "docs/playing.md", "toml")[0].encode(), "the example").tasks
    assert task.item == "*_log"
    assert task.count == 3


def test_links_lead_to_files_and_headings():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text())]
    assert len(links) > 50
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), (page.name, path)
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], (
            page.name,
            anchor,
        )


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in PAGES[0].read_text()] == []


def test_every_command_flag_and_name_of_the_api_is_documented():
    commands, python = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "python.md"))
    words = {word for flag in surface.flags() for word in flag.split()[:2]} - {"VALUE", "-h", "--help", "--workspace"}
    assert [word for word in words if not re.search(rf"\b{word.lstrip('-').removeprefix('no-')}\b", commands)] == []
    assert [name for name in surface.signatures() if not re.search(rf"`[\w.]*\b{name.split('.')[-1]}\b", python)] == []


def test_the_page_of_results_follows_from_their_classes():
    assert results_page.PAGE.read_text() == results_page.page(), "run `python -m tests.results_page`"


@pytest.mark.parametrize(
    "example", blocks(ROOT / "docs/log.md", "json"), ids=["every field", "needed fields", "action"]
)
def test_the_example_of_a_log_line_is_read_as_the_page_says(example):
    log = read_log(io.BytesIO(log_bytes([json.loads(example)])))
    assert [(button_names(action.buttons), action.yaw) for action in log.actions] == [(["attack", "forward"], 1.5)]


def test_the_page_on_the_log_names_every_field_that_is_read():
    page = (ROOT / "docs/log.md").read_text()
    names = {field.encode_name for field in msgspec.structs.fields(Line)}
    names |= {f"mouse.{field.encode_name}" for field in msgspec.structs.fields(Mouse)}
    assert {name for name in names if f"`{name}`" not in page} == set()


def test_every_documented_column_can_have_an_expectation(workspace):
    rows = re.findall(
        r"^\| `(\w+)` \| [^|]+ \| (.*) \|$",
        (ROOT / "docs/quality.md").read_text().partition("### The tables")[2],
        re.MULTILINE,
    )
    columns = {
        table: set(re.findall(r"`(\w*[a-z0-9])`", names.removeprefix("Those of `samples`")))
        for table, names in rows[1:]
    }
    assert len(columns) == 6
    own = [
        {
            "type": "expect_table_columns_to_match_set",
            "table": table,
            "kwargs": {"column_set": sorted(names), "exact_match": False},
        }
        for table, names in columns.items()
    ]
    result = omnijarvis("run", "-w", workspace, "--pairs=20", f"--set=gate.expectations={json.dumps(own)}")
    assert result["stages"]["validate"]["failures"] == []


def test_the_page_with_a_sample_shows_what_the_pipeline_makes(data, tmp_path):
    def without_tokens(sample):
        """They depend on the processor that trained the tokenizer."""
        return sample | {"tokenizer": None, "steps": [step | {"behavior": None} for step in sample["steps"]]}

    page = ROOT / "docs/sample.md"
    shown = json.loads(blocks(page, "json")[0])
    flags = ("--set=corpus.window=3", "--set=tokenizer.steps=1", "--pairs=0", "--workers=1")
    release = omnijarvis("run", data / f"recordings/{shown['recording']}.mp4", "-w", tmp_path, *flags)["release"]
    first, second = sorted(
        (made["json"] for made in samples_of(release)), key=lambda made: made["steps"][0]["first_tick"]
    )
    assert without_tokens(first) == without_tokens(shown)
    assert second["memory"] in page.read_text()


@pytest.mark.parametrize("table", TABLES)
def test_every_column_of_a_releases_tables_is_documented(table):
    section = (ROOT / "docs/tables.md").read_text().partition(f"## `{table}`")[2].partition("\n## ")[0]
    documented = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)))
    assert sorted(documented) == sorted(schema_of(table, Settings().corpus).names)
