import re
from pathlib import Path

from kata.effects import classify, dangers
from kata.shell import Hole, fill

PAGE = (Path(__file__).parents[2] / "docs" / "effects.md").read_text("utf-8")


def test_the_documented_commands_have_their_effects():
    rows = re.findall(r"(?m)^\| `(.+?)` \| `(read|write|external|unknown)` \|", PAGE)
    assert len(rows) == 7
    assert [(command, classify("terminal", {"command": command})) for command, _ in rows] == rows


def test_the_documented_values_are_quoted_as_shown():
    rows = re.findall(r"(?m)^\| `(.*?)\{value\}(.*?)` \| `(.+?)` \| `(.+?)` \|", PAGE)
    assert len(rows) == 5
    filled = [fill([before, Hole(value), after]) for before, after, value, _ in rows]
    assert filled == [row[3] for row in rows]


def test_the_documented_commands_are_destructive_or_not():
    table = PAGE.partition("| Destructive | Not destructive |")[2].partition("\n\n")[0]
    rows = [line.split(" | ") for line in table.splitlines()[2:]]
    assert len(rows) == 4
    for row in rows:
        for cell, is_destructive in zip(row, (True, False), strict=True):
            for command in re.findall("`(.+?)`", cell):
                assert bool(dangers("terminal", {"command": command})) == is_destructive, command
