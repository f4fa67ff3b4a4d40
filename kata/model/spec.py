"""A kata as data: its inputs, its steps, and the closed language of their arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypeAlias

from .history import Json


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
class Reference:
    """A part of an earlier step's result. Steps count from 0 here, and from 1 for people."""

    step: int
    path: tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Concatenation:
    """Text joined from parts. Each part that is no constant is escaped for `syntax`."""

    parts: tuple[Expression, ...]
    syntax: Literal["text", "shell", "url"] = "text"


Expression: TypeAlias = Constant | Input | Reference | Concatenation


@dataclass(frozen=True, slots=True)
class Parameter:
    """One input of a kata."""

    name: str
    schema: Mapping[str, Json]  # JSON Schema, without the description
    description: str
    required: bool = True


@dataclass(frozen=True, slots=True)
class Step:
    tool: str
    args: Mapping[str, Expression]
    effect: Effect = Effect.UNKNOWN
    each: Expression | None = None  # a list; the step is issued once for each item
    cap: int = 1  # the most calls that the step may issue
    hosts: tuple[str, ...] = ()  # where the recorded examples sent things
    folders: tuple[str, ...] = ()  # where the recorded examples wrote


@dataclass(frozen=True, slots=True)
class Spec:
    name: str  # without the `kata_` that its tool carries
    description: str
    inputs: tuple[Parameter, ...]
    steps: tuple[Step, ...]

    @property
    def effect(self) -> Effect:
        return worst(step.effect for step in self.steps)

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(step.tool for step in self.steps)
