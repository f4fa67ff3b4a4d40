"""Imports point down: doors, state, core. Only `host` imports Hermes."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "kata"
DOORS = {"__init__", "runtime", "host", "commands"}
STATE = {"service", "store", "importers", "settings"}
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))


def level(part):
    return 2 if part in DOORS else 1 if part in STATE else 0


def imports(module):
    """The parts of Kata, and the outside packages, that a module imports."""
    inside, outside = set(), set()
    for node in ast.walk(ast.parse((PACKAGE / module).read_text())):
        if isinstance(node, ast.Import):
            outside |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            outside.add(node.module.split(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = [*module.parts[: -node.level], *(node.module or "").split(".")]
            inside |= {base[0] or alias.name for alias in node.names}
    return inside, outside


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_module_imports_only_downward_and_from_the_standard_library(module):
    part = module.parts[0].removesuffix(".py")
    inside, outside = imports(module)
    assert [other for other in inside if level(other) > level(part)] == []
    assert outside <= sys.stdlib_module_names
    if level(part) == 0:
        assert "sqlite3" not in outside
    if level(part) == 2:
        assert "store" not in inside
    if part != "host":
        assert 'import_module("' not in (PACKAGE / module).read_text()


def test_loading_the_plugin_leaves_the_heavy_parts_unloaded():
    code = "import sys, kata.runtime; print(*(m for m in sys.modules if m.startswith('kata.')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True)
    parts = {name.split(".")[1] for name in loaded.split()}
    assert parts & {"miner", "templating", "guard", "effects", "shell", "commands"} == set()
