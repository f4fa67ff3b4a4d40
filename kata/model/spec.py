"""A kata as data: its inputs, its steps, and the closed language of their arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar, Literal, TypeAlias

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


class Expression:
    """How an argument gets its value. Other code asks these questions, and never for the kind.

    The answers here are those of a value that the caller controls, which is the careful guess.
    `templating/kinds.py` renders, matches, words and stores each kind, and a new one goes there.
    """

    __slots__ = ()
    is_constant: ClassVar[bool] = False
    is_fixed: ClassVar[bool] = False  # nobody chooses its value, so it was approved with the step
    is_item: ClassVar[bool] = False  # it is a part of the item that a loop is at

    @property
    def literal(self) -> Json:
        """Return a constant's value, and otherwise None."""
        return None

    @property
    def input_name(self) -> str | None:
        """Return the name of the input whose whole value the expression is."""
        return None

    @property
    def reference(self) -> Reference | None:
        """Return the part of an earlier result that the expression is."""
        return None

    @property
    def picks(self) -> Path:
        """Return the path that it follows into a result or an item."""
        return ()

    @property
    def joined(self) -> Concatenation | None:
        """Return the expression as a text that is joined from parts."""
        return None


@dataclass(frozen=True, slots=True)
class Constant(Expression):
    value: Json
    is_constant = is_fixed = True

    @property
    def literal(self) -> Json:
        return self.value


@dataclass(frozen=True, slots=True)
class Input(Expression):
    name: str

    @property
    def input_name(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Day(Expression):
    """The day of the run, or some days before it, on the owner's clock."""

    back: int
    spelling: str  # one of `events.days.SPELLINGS`
    is_fixed = True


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
class Reference(Expression):
    """A part of an earlier step's result. Steps count from 0 here, and from 1 for people.

    The result of a step that loops is the list of its calls' results.
    """

    step: int
    path: Path

    @property
    def reference(self) -> Reference:
        return self

    @property
    def picks(self) -> Path:
        return self.path


@dataclass(frozen=True, slots=True)
class Item(Expression):
    """A part of the item that a looping step is at."""

    path: Path = ()
    is_item = True

    @property
    def picks(self) -> Path:
        return self.path


Syntax: TypeAlias = Literal["text", "shell", "url"]


@dataclass(frozen=True, slots=True)
class Concatenation(Expression):
    """Text joined from parts. Each part that is no constant is escaped for `syntax`."""

    parts: tuple[Expression, ...]
    syntax: Syntax = "text"

    @property
    def joined(self) -> Concatenation:
        return self


@dataclass(frozen=True, slots=True)
class ListOf(Expression):
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class ObjectOf(Expression):
    fields: tuple[tuple[str, Expression], ...]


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
    """One tool call, or one for each item of a list, with what limits it."""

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
    """One version of a kata."""

    name: str  # without the `kata_` that its tool carries
    description: str
    inputs: tuple[Parameter, ...]
    steps: tuple[Step, ...]
    folder: str | None = None  # where it acts; None is the caller's
    job_rule: JobRule | None = None  # the scheduled job that it takes; such a kata is no tool

    @property
    def effect(self) -> Effect:
        return worst(step.effect for step in self.steps)

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(step.tool for step in self.steps)


MIN_FIT = 0.9  # the spec's
NEWS = 0.1  # of a routine's conversations; if fewer are new, they change nothing about it
MAX_EXAMPLES = 12  # enough to validate and review on, and few enough to keep with each version


@dataclass(frozen=True, slots=True)
class Rules:
    """The owner's settings, as far as mining and validation need them."""

    min_support: int = 3
    min_confidence: float = 0.75
    max_steps: int = 8
    tool_effects: Mapping[str, Effect] = field(default_factory=dict)
