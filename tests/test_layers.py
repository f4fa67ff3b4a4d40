"""Imports point down the list in docs/architecture.md, and only `host` imports Hermes."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "kata"
DOORS = ["__init__", "runtime", "commands", "host"]
FEATURES = ["service", "store", "importers", "settings"]
CORE = [
    "learning",
    "miner",
    "jobs",
    "validator",
    "executor",
    "guard",
    "templating",
    "replay",
    "events",
]
CORE += ["effects", "redaction", "shell", "model"]
ORDER = [*DOORS, *FEATURES, *CORE]
MODULES = sorted(path.relative_to(PACKAGE).with_suffix("").parts for path in PACKAGE.rglob("*.py"))


def text_of(module):
    return PACKAGE.joinpath(*module).with_suffix(".py").read_text()


def imports(module):
    """Kata's modules, and the outside packages, that a module imports anywhere in its text."""
    inside, outside = set(), set()
    for node in ast.walk(ast.parse(text_of(module))):
        if isinstance(node, ast.Import):
            outside |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            outside.add(node.module.split(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = (*module[: -node.level], *filter(None, (node.module or "").split(".")))
            for name in (alias.name for alias in node.names):
                meant = ((*base, name), (*base, name, "__init__"), base, (*base, "__init__"))
                inside.add(next(one for one in meant if one in MODULES))
    return inside, outside


IMPORTS = {module: imports(module) for module in MODULES}


@pytest.mark.parametrize("module", MODULES, ids="/".join)
def test_module_imports_only_downward_and_from_the_standard_library(module):
    inside, outside = IMPORTS[module]
    part, parts = module[0], {other[0] for other in inside}
    assert [other for other in parts if ORDER.index(other) < ORDER.index(part)] == []
    assert outside <= sys.stdlib_module_names
    assert part not in CORE or "sqlite3" not in outside
    assert part not in DOORS or "store" not in parts
    assert part == "host" or 'import_module("' not in text_of(module)


@pytest.mark.parametrize("depth", [2, 3], ids=["packages", "modules"])
def test_there_is_no_circle(depth):
    graph = TopologicalSorter()
    for module, (inside, _) in IMPORTS.items():
        graph.add(module[:depth], *{other[:depth] for other in inside} - {module[:depth]})
    assert len([*graph.static_order()]) == len({module[:depth] for module in MODULES})


def test_the_docs_list_the_layers_in_this_order():
    page = (PACKAGE.parent / "docs" / "architecture.md").read_text()
    listed = [line.split("`")[1] for line in page.splitlines() if line.startswith("| `")]
    assert [name.removesuffix(".py").strip("/") for name in listed] == ORDER[1:]


def test_loading_the_plugin_leaves_the_heavy_parts_unloaded():
    code = "import sys, kata.runtime; print(*(m for m in sys.modules if m.startswith('kata.')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True)
    parts = {name.split(".")[1] for name in loaded.split()}
    assert parts & {"miner", "templating", "guard", "effects", "shell", "commands"} == set()


def test_only_one_module_asks_for_the_kind_of_an_expression():
    kinds = {"Constant", "Input", "Day", "Reference", "Item", "Concatenation", "ListOf", "ObjectOf"}

    def asked(node):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance":
            return ast.walk(node.args[1])
        return [node.cls] if isinstance(node, ast.MatchClass) else []

    asking = {
        "/".join(module)
        for module in MODULES
        for node in ast.walk(ast.parse(text_of(module)))
        if any(getattr(name, "id", "") in kinds for name in asked(node))
    }
    assert asking == {"templating/kinds"}
