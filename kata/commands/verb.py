"""A verb is one command. It is given a door and its arguments, and returns an outcome."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..model.history import Json
from ..service.profile import Profile
from ..service.proposing.background import Background

_MOST_DIGITS = 15  # JSON readers round a longer number


@dataclass(frozen=True, slots=True)
class Door:
    """Where a command came in."""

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

    def confirm(self, question: str) -> bool:
        """Ask for a yes or a no. With nobody to ask, the answer is no."""
        return self.ask is not None and self.ask(f"{question}\nGo ahead? [y/N] ") in ("y", "yes")

    def command(self, words: str) -> str:
        """Return the command as it is typed at this door."""
        return f"{'/kata' if self.in_chat else 'hermes kata'} {words}"


@dataclass(frozen=True, slots=True)
class Outcome:
    data: Json  # for --json; None if the verb has written its own
    text: str
    failed: bool = False


Argument = tuple[tuple[str, ...], dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Verb:
    name: str
    summary: str
    run: Callable[[Door, Namespace], Outcome]
    arguments: tuple[Argument, ...] = ()
    changes: bool = False  # refused in a read-only chat
    shell_only: bool = False  # it takes a path, runs a kata, or erases history


def argument(*names: str, **options: Any) -> Argument:
    return names, options


def positive(text: str) -> int:
    digits = text.strip().removeprefix("#").removeprefix("v")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS and int(digits)):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(digits)


def limit(default: int) -> Argument:
    return argument(
        "--limit",
        type=positive,
        default=default,
        metavar="N",
        help=f"show this many; default {default}",
    )


KATA = argument("kata", metavar="KATA", help="an id or a name")


def when(at: float) -> str:
    return datetime.fromtimestamp(at).strftime("%Y-%m-%d %H:%M")


def paragraphs(*blocks: str | list[str]) -> str:
    joined = (block if isinstance(block, str) else "\n".join(block) for block in blocks)
    return "\n\n".join(filter(None, joined))
