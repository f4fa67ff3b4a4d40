"""Changing a skill that its owner may have changed too."""

import re
from difflib import SequenceMatcher, unified_diff
from itertools import count

_Change = tuple[int, int, list[str]]  # these lines of the base become those
_NUMBER = re.compile(r"^\d{1,3}\. ", re.MULTILINE)
_PROCEDURE = "\n## Procedure\n"


def merged(base: str, ours: str, theirs: str) -> tuple[str, int]:
    """Return `theirs` with our changes to `base`, and the number left out for colliding."""
    lines = base.splitlines(keepends=True)
    kept = _changes(lines, theirs)
    new = [change for change in _changes(lines, ours) if change not in kept]
    free = [change for change in new if not any(_collide(change, other) for other in kept)]
    for start, stop, replacement in sorted([*kept, *free], reverse=True):
        lines[start:stop] = replacement
    return _renumbered("".join(lines)), len(new) - len(free)


def diff(old: str, new: str) -> list[str]:
    return list(unified_diff(old.splitlines(), new.splitlines(), "now", "proposed", lineterm=""))


def _changes(base: list[str], text: str) -> list[_Change]:
    """Return how the text differs from the base. A step's new number is no change."""
    lines = text.splitlines(keepends=True)
    old, new = ([_NUMBER.sub("1. ", line) for line in side] for side in (base, lines))
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [(a, b, lines[c:d]) for kind, a, b, c, d in edits if kind != "equal"]


def _collide(one: _Change, other: _Change) -> bool:
    return one[:2] == other[:2] or (one[0] < other[1] and other[0] < one[1])


def _renumbered(text: str) -> str:
    before, heading, rest = text.partition(_PROCEDURE)
    steps, following, after = rest.partition("\n#")
    numbers = count(1)
    return before + heading + _NUMBER.sub(lambda _: f"{next(numbers)}. ", steps) + following + after
