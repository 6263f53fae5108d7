"""Imports go one way, and the heavy libraries stay where they belong."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BANNED = {
    "schemas": {"transforms", "training", "pipelines", "cli", "torch", "apache_beam"},
    "transforms": {"training", "pipelines", "cli", "torch", "apache_beam"},
    "training": {"pipelines", "cli", "apache_beam"},
    "pipelines": {"cli"},
    "cli": set(),
}


def imported_by(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, (*base, node.module, alias.name))) for alias in node.names)


@pytest.mark.parametrize("layer", BANNED)
def test_a_layer_imports_only_from_below(layer):
    roots = {
        name.removeprefix("omnijarvis.").split(".")[0]
        for path in (ROOT / layer).rglob("*.py")
        for name in imported_by(path)
    }
    assert "schemas" in roots
    assert not roots & {"api", *BANNED[layer]}
