"""Imports point one way."""

import ast
import doctest
import importlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "streamsal"
FILES = sorted(PACKAGE.rglob("*.py"))

ANALYSIS = {"shots", "signals", "saliency", "speech", "text", "scenes", "content", "skim", "breaks"}
BASE = {"cores", "errors", "events", "files", "iteration", "redaction", "scte35", "status"}
# A package or module may import those of its own row or above. The public face comes last.
LAYERS = [
    {*BASE, "timecode", "frame_index", "stream"},
    ANALYSIS,
    {"ingest", "bus"},
    {"analyses", "plugins", "settings", "outputs", "demo", "evaluation", "programme"},
    {"pipeline"},
    {"fleet"},
    {"cli", "library", "__init__", "__main__"},
]
RANK = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way():
    faults = []
    for path in FILES:
        home = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports(path):
            upward = name[0] == "streamsal" and RANK.get(name[1], RANK["__init__"]) > RANK[home]
            foreign = RANK[home] <= 1 and name[0] in ("av", "zmq", "typer", "rich")
            if upward or foreign or name[0] == "pickle":
                faults.append(f"{path.relative_to(PACKAGE)} imports {'.'.join(name)}")
    assert faults == []


@pytest.mark.parametrize("path", [f for f in FILES if ">>>" in f.read_text("utf-8")], ids=str)
def test_docstring_examples_run(path):
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted
    assert not results.failed
