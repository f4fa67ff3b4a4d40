"""One argument across occurrences, and the keeping of the best guesses about it.

Until a kata is named, an input is called `hint@place`. The place makes it unique. The hint is the
argument's name, or `$` and the option before it in a command, with `*` after it for a loop's list.
"""

import json
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace

from ...model.history import Json
from ...model.spec import Constant, Expression, ListOf
from .cases import Case

ABSENT = Constant(Ellipsis)  # the argument is left out
NO_ITEM = object()
SELECTOR = "which"  # ends the name of an input that selects an item
SOUGHT = ".until"  # ends the name of an optional input that only ends a search
BEAM = 4


@dataclass(frozen=True, slots=True)
class Row:
    """One value in one call. `key` numbers its occurrence, which has several rows in a loop."""

    key: int
    case: Case
    value: Json
    item: Json = NO_ITEM


@dataclass(frozen=True, slots=True)
class Column:
    """One argument, or one part of it, in every occurrence."""

    rows: Sequence[Row]
    name: str  # of an input that stood here
    need: int  # a guess must explain this many occurrences
    varied: Set[str] = frozenset()  # what this argument held, where history shows it changing
    eager: bool = False  # there is one example, so whatever the user said is taken to vary
    listed: bool = False  # the step loops over a list input
    repeated: Set[int] = frozenset()  # occurrences in which a call like this one came next
    in_text: bool = False
    depth: int = 0

    def part(self, rows: Sequence[Row], label: object, hint: str = "") -> "Column":
        name, _, place = self.name.partition("@")
        name = f"{hint or name}@{place}.{label}"
        return replace(self, rows=rows, name=name, varied=frozenset(), depth=self.depth + 1)

    @property
    def is_constant(self) -> bool:
        return all(row.value == self.rows[0].value for row in self.rows)

    def cover(self, holds: Callable[[Row], object]) -> frozenset[int]:
        failed = {row.key for row in self.rows if not holds(row)}
        return frozenset(row.key for row in self.rows) - failed


@dataclass(frozen=True, slots=True)
class Guess:
    expression: Expression
    cover: frozenset[int]  # the occurrences that it explains
    cost: float  # how much of a guess it is; lower wins among those with the same cover


def best(found: Iterable[Guess], need: int) -> list[Guess]:
    kept: list[Guess] = []
    for guess in sorted(found, key=lambda guess: (-len(guess.cover), guess.cost)):
        is_beaten = any(k.cover >= guess.cover and k.cost <= guess.cost for k in kept)
        if len(guess.cover) >= need and not is_beaten:
            kept.append(guess)
    return kept[:BEAM]


def combined(options: Iterable[list[Guess]], everyone: frozenset[int], need: int) -> list[Guess]:
    """The best ways to choose one guess from each list, each as a ListOf the choices."""
    beam = [Guess(ListOf(()), everyone, 0)]
    for choices in options:
        grown = (
            Guess(ListOf((*parts(one), c.expression)), one.cover & c.cover, one.cost + c.cost)
            for one in beam
            for c in choices
        )
        if not (beam := best(grown, need)):
            break
    return beam


def parts(guess: Guess) -> tuple[Expression, ...]:
    assert isinstance(guess.expression, ListOf)
    return guess.expression.items


def key_of(value: Json) -> str:
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else repr(value)
