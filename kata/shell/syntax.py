"""Defines what the parser makes of a command: words in pieces, and a list of commands."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar, cast

MAX_LENGTH = 500_000
MAX_TOKENS = 20_000
MAX_COMMANDS = 1_000
MAX_REDIRECTS = 50
MAX_DEPTH = 40
MAX_HOLES = 500
_SHORT = 2_000  # characters of a command

# Where a piece stands. Each quote is spelled as it opens.
BARE, SINGLE, DOUBLE, ANSI, DOCUMENT, RAW_DOCUMENT = "", "'", '"', "$'", "<<", "<<'"

_F = TypeVar("_F", bound=Callable[..., object])


class ParseError(Exception):
    """The text is not shell that Kata understands."""


class LimitError(ParseError):
    """The text is too large or too deeply nested to be read."""


class PieceKind(Enum):
    TEXT = auto()
    GLOB = auto()
    TILDE = auto()
    VARIABLE = auto()
    COMMAND = auto()
    PROCESS = auto()
    ARITHMETIC = auto()
    SUPPLIED = auto()  # What xargs or find puts in.


_VISIBLE = (PieceKind.TEXT, PieceKind.GLOB, PieceKind.TILDE)


class Role(Enum):
    WORD = auto()
    SYNTAX = auto()
    ASSIGNMENT = auto()
    DOCUMENT = auto()
    DELIMITER = auto()


class Piece(NamedTuple):
    """A run of a word that is read in one way. An expansion's text is its source."""

    kind: PieceKind
    text: str
    start: int
    end: int
    quote: str = BARE
    commands: tuple[Command, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(slots=True, eq=False)
class Token:
    """A word or an operator. Tokens compare by identity, so each can key a table."""

    value: str
    start: int
    end: int
    pieces: tuple[Piece, ...] = ()
    role: Role = Role.WORD
    literal: bool = True

    @property
    def expansions(self) -> list[Piece]:
        """Return the pieces whose text is known only when the command runs."""
        return [] if self.literal else [p for p in self.pieces if p.kind not in _VISIBLE]

    @property
    def commands(self) -> list[Command]:
        return [command for piece in self.expansions for command in piece.commands]


@dataclass(slots=True, eq=False)
class Redirect:
    """A redirection. For a here-document, the target is its body."""

    operator: str
    target: Token

    @property
    def writes(self) -> bool:
        if self.operator == ">&":
            return not self.target.value.rstrip("-").isdigit() and self.target.value != "-"
        return ">" in self.operator

    @property
    def is_text(self) -> bool:
        return self.operator.startswith("<<")


@dataclass(slots=True, eq=False)
class Stage:
    """One member of a pipeline, simple or compound, inside the stage that encloses it."""

    previous: Stage | None
    outer: Stage | None
    commands: tuple[Command, ...] = ()
    redirects: list[Redirect] = field(default_factory=list)
    piped: bool = False
    background: bool = False

    @property
    def forked(self) -> bool:
        return self.piped or self.background

    def outwards(self) -> Iterator[Stage]:
        stage: Stage | None = self
        while stage:
            yield stage
            stage = stage.outer


@dataclass(slots=True, eq=False)
class Command:
    """A simple command. A loop's list or a group's redirections make one with no words."""

    stage: Stage
    subshells: tuple[int, ...]
    function: str
    words: list[Token] = field(default_factory=list)
    bindings: list[tuple[str, Token]] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)

    @property
    def tokens(self) -> list[Token]:
        bound = [token for _, token in self.bindings]
        return [*bound, *self.words, *(redirect.target for redirect in self.redirects)]

    @property
    def inputs(self) -> list[Redirect]:
        """Return the redirections that may feed it, its enclosing groups' too."""
        return [r for stage in self.stage.outwards() for r in stage.redirects if "<" in r.operator]

    @property
    def upstream(self) -> list[Command]:
        """Return the commands whose output may be piped into it, nearest first."""
        found: list[Command] = []
        for stage in self.stage.outwards():
            earlier = stage.previous
            while earlier:
                found += reversed(earlier.commands)
                earlier = earlier.previous
        return found


class Script(NamedTuple):
    """A parsed command. After an error it holds what came before, which a shell would have run."""

    commands: tuple[Command, ...]
    tokens: tuple[Token, ...]
    error: ParseError | None


def remembered(function: _F) -> _F:
    """Cache many short commands but few long ones, so that memory stays bounded."""
    short, long = lru_cache(maxsize=256)(function), lru_cache(maxsize=2)(function)

    @wraps(function)
    def cached(command: str, *more: str) -> object:
        return (short if len(command) <= _SHORT else long)(command, *more)

    return cast(_F, cached)
