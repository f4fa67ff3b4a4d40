import re
from pathlib import Path

from kata.effects import classify
from kata.shell import Hole, fill

PAGE = (Path(__file__).parents[2] / "docs" / "effects.md").read_text("utf-8")


def test_the_documented_commands_have_their_effects():
    rows = re.findall(r"(?m)^\| `(.+?)` \| `(read|write|external|unknown)` \|", PAGE)
    assert len(rows) == 7
    assert [(command, classify("terminal", {"command": command})) for command, _ in rows] == rows


def test_the_documented_values_are_quoted_as_shown():
    rows = re.findall(r"(?m)^\| `(.*?)\{value\}(.*?)` \| `(.+?)` \| `(.+?)` \|", PAGE)
    assert len(rows) == 4
    filled = [fill([before, Hole(value), after]) for before, after, value, _ in rows]
    assert filled == [row[3] for row in rows]
