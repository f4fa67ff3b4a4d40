"""Objections that need no template."""

import pytest
from histories import call, sh, turn

from kata.miner.findings import Objection, Reason
from kata.miner.history import History
from kata.miner.objections import against_outline
from kata.miner.search import Outline, SequenceMatch

BUILD, EDIT = sh("make site"), call("write_file", {}, path="a.md", content="a")


@pytest.mark.parametrize(
    ("firsts", "rest", "objection"),
    [
        ([BUILD] * 3, ("git add -A", "git push"), Objection(Reason.PART, about="make site")),
        ([BUILD, BUILD, sh("make docs site")], ("git add -A", "git push"), None),
        ([EDIT] * 3, ("git add -A", "git push"), None),
        ([BUILD] * 3, ("pytest", "git status"), None),
    ],
)
def test_actions_that_always_came_after_one_command_are_only_a_part(firsts, rest, objection):
    history = History.of([turn(first, *map(sh, rest)) for first in firsts], {})
    outline = Outline([SequenceMatch(line, ((1,), (2,))) for line in history.lines])
    assert against_outline(outline, history) == objection
