"""A kata as data: its inputs, its steps, and the closed language of their arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypeAlias

from .history import Json
from .rule import JobRule


class Effect(StrEnum):
    """What a step can change, from least to most."""

    READ = "read"
    WRITE = "write"
    EXTERNAL = "external"
    UNKNOWN = "unknown"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def needs_approval(self) -> bool:
        return self.rank >= Effect.EXTERNAL.rank


_RANKS = {effect: rank for rank, effect in enumerate(Effect)}


def worst(effects: Iterable[Effect]) -> Effect:
    return max(effects, key=_RANKS.__getitem__, default=Effect.READ)


@dataclass(frozen=True, slots=True)
class Constant:
    value: Json


@dataclass(frozen=True, slots=True)
class Input:
    name: str


@dataclass(frozen=True, slots=True)
class Day:
    """The day of the run, or some days before it, on the owner's clock."""

    back: int
    spelling: str  # one of `events.days.SPELLINGS`


@dataclass(frozen=True, slots=True)
class View:
    """In a path: read the value as something else, such as the JSON or the lines in a text."""

    name: str
    argument: str | int | None = None  # the label for `after`, the count for `first`


@dataclass(frozen=True, slots=True)
class Each:
    """In a path: follow the rest for every item, which makes a list from a list."""


@dataclass(frozen=True, slots=True)
class Select:
    """In a path: the item whose `field` equals an input. With no field, the item itself does.

    In a step that loops over that input, it equals the item that the loop is at.
    """

    field: tuple[str, ...]
    input: str


Path: TypeAlias = tuple[str | int | View | Each | Select, ...]


@dataclass(frozen=True, slots=True)
class Reference:
    """A part of an earlier step's result. Steps count from 0 here, and from 1 for people.

    The result of a step that loops is the list of its calls' results.
    """

    step: int
    path: Path


@dataclass(frozen=True, slots=True)
class Item:
    """A part of the item that a looping step is at."""

    path: Path = ()


@dataclass(frozen=True, slots=True)
class Concatenation:
    """Text joined from parts. Each part that is no constant is escaped for `syntax`."""

    parts: tuple[Expression, ...]
    syntax: Literal["text", "shell", "url"] = "text"


@dataclass(frozen=True, slots=True)
class ListOf:
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class ObjectOf:
    fields: tuple[tuple[str, Expression], ...]


Expression: TypeAlias = (
    Constant | Input | Day | Reference | Item | Concatenation | ListOf | ObjectOf
)


@dataclass(frozen=True, slots=True)
class EmptyEnd:
    """There is nothing to do when this list in the step's result is empty."""

    path: Path


@dataclass(frozen=True, slots=True)
class FailureEnd:
    """There is nothing to do when the step fails with these words, and this exit code if given."""

    says: str
    exit_code: int | None = None


@dataclass(frozen=True, slots=True)
class Expectation:
    """What a part of an earlier result must look like for a step to be issued."""

    of: Reference
    type: str  # a JSON Schema type
    count: int | None = None  # of a list's items


@dataclass(frozen=True, slots=True)
class Shape:
    """What a text or an object that feeds a side effect was like in every example."""

    of: Reference
    form: str | None = None  # one of `events.results.FORMS`; None where that varied
    keys: tuple[str, ...] = ()
    filled: bool = False


@dataclass(frozen=True, slots=True)
class Paging:
    """Where the call for a list's next page takes the cursor. As `url`, it is the address."""

    place: Literal["argument", "query", "option", "url"]
    name: str = ""


@dataclass(frozen=True, slots=True)
class Parameter:
    """One input of a kata."""

    name: str
    schema: Mapping[str, Json]  # JSON Schema, without the description
    description: str
    required: bool = True  # left out, an optional input leaves its argument out

    @property
    def may_be_absent(self) -> bool:
        return not self.required and "default" not in self.schema


@dataclass(frozen=True, slots=True)
class Step:
    tool: str
    args: Mapping[str, Expression]
    effect: Effect = Effect.UNKNOWN
    each: Expression | None = None  # a list; the step is issued once for each item
    cap: int = 1  # the most calls that the step may issue
    hosts: tuple[str, ...] = ()  # where the recorded examples sent things
    folders: tuple[str, ...] = ()  # where the recorded examples wrote
    until: Select | None = None  # ends a loop at a result that it selects; no field means any
    ends: tuple[EmptyEnd | FailureEnd, ...] = ()
    expects: tuple[Expectation, ...] = ()
    when: str | None = None  # an input; false leaves out this step and those that use its result
    shapes: tuple[Shape, ...] = ()
    paging: Paging | None = None
    first_page: bool = False  # the examples went on with one page of this step's list
    timeout_s: int = 0  # what the examples needed; it counts where the setting gives less


@dataclass(frozen=True, slots=True)
class Spec:
    name: str  # without the `kata_` that its tool carries
    description: str
    inputs: tuple[Parameter, ...]
    steps: tuple[Step, ...]
    folder: str | None = None  # where it acts; None is the caller's
    duty: JobRule | None = None  # the scheduled job that it takes; such a kata is no tool

    @property
    def effect(self) -> Effect:
        return worst(step.effect for step in self.steps)

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(step.tool for step in self.steps)
