"""Defines a verb, which is one command: given a door and arguments, it returns an outcome."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..model.history import Json
from ..model.text import code
from ..service.profile import Profile
from ..service.proposing import maintenance
from ..service.proposing.background import Background
from ..service.recording import keeping

_MOST_DIGITS = 15  # JSON readers round a longer number


@dataclass(frozen=True, slots=True)
class Door:
    """Says where a command came in, and how to reach the owner there."""

    profile: Profile
    actor: str  # "chat" or "shell"
    ctx: Any
    background: Background
    session: str | None = None
    progress: Callable[[str], None] = lambda _: None
    ask: Callable[[str], str] | None = None  # None where no person is at a terminal

    @property
    def in_chat(self) -> bool:
        return self.actor == "chat"

    @property
    def is_read_only(self) -> bool:
        return self.in_chat and self.profile.settings().chat_read_only

    @property
    def reviewer(self) -> str | None:
        """Return the door at which a review counts for `approve`, unless it may store nothing."""
        return None if self.is_read_only else self.actor

    def confirm(self, question: str) -> bool:
        """Ask for a yes or a no. With nobody to ask, the answer is no."""
        return self.ask is not None and self.ask(f"{question}\nGo ahead? [y/N] ") in ("y", "yes")

    def command(self, words: str) -> str:
        """Return the command as it is typed at this door."""
        return f"{'/kata' if self.in_chat else 'hermes kata'} {words}"

    def hint(self, *words: object) -> str:
        """Return the command in backticks, as a message suggests it."""
        return code(self.command(" ".join(map(str, words))))


@dataclass(frozen=True, slots=True)
class Outcome:
    """Holds a command's answer in both forms. `failed` sets the exit status."""

    data: Json  # for --json; None if the verb has written its own
    text: str
    failed: bool = False


Argument = tuple[tuple[str, ...], dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Verb:
    """Holds a command's name, help and arguments, and the function that runs it."""

    name: str
    summary: str
    run: Callable[[Door, Namespace], Outcome]
    arguments: tuple[Argument, ...] = ()
    changes: bool = False  # refused in a read-only chat
    shell_only: bool = False  # it takes a path, runs a kata, or erases history


def argument(*names: str, **options: Any) -> Argument:
    """Return what `ArgumentParser.add_argument` is to be given."""
    return names, options


def positive(text: str) -> int:
    """Parse a number from 1 up, which may be written "#2" or "v2"."""
    digits = text.strip().removeprefix("#").removeprefix("v")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS and int(digits)):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(digits)


def switch(name: str, help: str) -> Argument:
    return argument(name, action="store_true", help=help)


def limit(default: int) -> Argument:
    help = f"show this many; default {default}"
    return argument("--limit", type=positive, default=default, metavar="N", help=help)


KATA = argument("kata", metavar="KATA", help="an id or a name")


def do_what_is_due(door: Door) -> bool:
    """Mine new history. Chat must answer at once, so there it returns True: still under way."""
    if door.in_chat:
        if keeping.is_due(door.profile):
            door.background.start()
        return door.background.is_running
    maintenance.catch_up(door.profile, waiting=door.progress)
    return False


def when(at: float) -> str:
    return datetime.fromtimestamp(at).strftime("%Y-%m-%d %H:%M")


def paragraphs(*blocks: str | list[str]) -> str:
    """Join texts, or lists of lines, with blank lines. Empty ones are left out."""
    joined = (block if isinstance(block, str) else "\n".join(block) for block in blocks)
    return "\n\n".join(filter(None, joined))
