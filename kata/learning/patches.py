"""Changing a skill that its owner may have changed too."""

from difflib import SequenceMatcher, unified_diff

_Change = tuple[int, int, list[str]]  # these lines of the base become those


def merged(base: str, ours: str, theirs: str) -> tuple[str, int]:
    """`theirs` with our changes to `base`, and how many were left out for touching their own."""
    lines = base.splitlines(keepends=True)
    kept = _changes(lines, theirs)
    new = [change for change in _changes(lines, ours) if change not in kept]
    free = [change for change in new if not any(_collide(change, other) for other in kept)]
    for start, stop, replacement in sorted([*kept, *free], reverse=True):
        lines[start:stop] = replacement
    return "".join(lines), len(new) - len(free)


def diff(old: str, new: str) -> list[str]:
    return list(unified_diff(old.splitlines(), new.splitlines(), "now", "proposed", lineterm=""))


def _changes(base: list[str], text: str) -> list[_Change]:
    lines = text.splitlines(keepends=True)
    edits = SequenceMatcher(None, base, lines).get_opcodes()
    return [(a, b, lines[c:d]) for kind, a, b, c, d in edits if kind != "equal"]


def _collide(one: _Change, other: _Change) -> bool:
    return one[:2] == other[:2] or (one[0] < other[1] and other[0] < one[1])
