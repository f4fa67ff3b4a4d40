"""Parses the words of a command, runs it, and answers `help`."""

from argparse import ArgumentParser, HelpFormatter, Namespace
from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from typing import NoReturn

from ..model.errors import ConflictError, InvalidError
from ..model.text import one_line
from . import (
    authoring_verbs,
    guard_verbs,
    history_verbs,
    kata_verbs,
    mining_verbs,
    run_verbs,
    status_verbs,
)
from .verb import Door, Outcome, Verb, argument, paragraphs

_HELP_FLAGS = ("-h", "--help")
_HELP_WIDTH = 78
_ERROR_CHARS, _VERB_CHARS = 300, 40  # of what was typed, when it is echoed


class UsageError(InvalidError):
    """The words are not a command."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        text = one_line(message, _ERROR_CHARS)
        if message.startswith("unrecognized arguments: ") and " -" not in message:
            text += ". Put text with spaces in double quotes"
        raise UsageError(f"{text}.\n{self.format_usage().strip()}")


def _help(door: Door, args: Namespace) -> Outcome:
    if args.verb:
        text = _parser(door, _verb(door, args.verb)).format_help().strip()
        return Outcome({"help": text}, text)
    groups = []
    for title, verbs in _GROUPS.items():
        if usable := [verb for verb in verbs if not (door.in_chat and verb.shell_only)]:
            groups.append([f"{title}:", *(f"  {verb.name}: {verb.summary}" for verb in usable)])
    shell = ", ".join(verb.name for verb in VERBS.values() if verb.shell_only)
    text = paragraphs(
        *groups,
        f"In a shell only: {shell}." if door.in_chat else "",
        f"{door.hint('help VERB')} explains one. Each takes --json.",
    )
    listed = [
        {"name": v.name, "summary": v.summary, "shell_only": v.shell_only} for v in VERBS.values()
    ]
    return Outcome({"commands": listed}, text)


_HELP = Verb("help", "list the commands, or explain one", _help, (argument("verb", nargs="?"),))
_GROUPS = {
    "Katas": kata_verbs.VERBS,
    "Making and sharing": authoring_verbs.VERBS,
    "Running": run_verbs.VERBS,
    "History": (*history_verbs.VERBS, *mining_verbs.VERBS),
    "Guard": guard_verbs.VERBS,
    "Costs and health": (*status_verbs.VERBS, _HELP),
}
VERBS = {verb.name: verb for verbs in _GROUPS.values() for verb in verbs}


def wants_json(words: Sequence[str]) -> bool:
    """Return whether the words hold --json as a flag, and not as text after `--`."""
    return "--json" in (words[: words.index("--")] if "--" in words else words)


def perform(door: Door, words: Sequence[str]) -> Outcome:
    """Run the command that the words spell. With no words, that is `list`."""
    rest = list(words)
    leading = [rest.pop(0)] if rest[:1] == ["--json"] else []
    name = rest.pop(0) if rest else "list"
    verb = _verb(door, "help" if name in _HELP_FLAGS else name)
    if rest and rest[0] in _HELP_FLAGS:
        return _help(door, Namespace(verb=verb.name))
    if door.in_chat and verb.shell_only:
        raise ConflictError(
            f"`{verb.name}` is not for chat. Run `hermes kata {verb.name}` in a shell."
        )
    if verb.changes and door.is_read_only:
        raise ConflictError(
            f"Chat is read-only (chat_read_only). Run `hermes kata {verb.name}` in a shell."
        )
    parser = _parser(door, verb)
    parse = parser.parse_args if "--" in rest else parser.parse_intermixed_args
    return verb.run(door, parse([*leading, *rest]))


def _verb(door: Door, name: str) -> Verb:
    if verb := VERBS.get(name.lower().replace("_", "-")):
        return verb
    close = get_close_matches(name[:_VERB_CHARS].lower(), VERBS, 1)
    advice = f"Did you mean {close[0]}?" if close else f"{door.hint('help')} lists them."
    raise UsageError(f'No command "{one_line(name, _VERB_CHARS)}". {advice}')


def _parser(door: Door, verb: Verb) -> _Parser:
    parser = _Parser(
        prog=door.command(verb.name),
        description=verb.summary[0].upper() + verb.summary[1:] + ".",
        formatter_class=partial(HelpFormatter, width=_HELP_WIDTH),
        add_help=False,
        allow_abbrev=False,
    )
    for names, options in verb.arguments:
        parser.add_argument(*names, **options)
    parser.add_argument("--json", action="store_true", help="answer in JSON")
    return parser
