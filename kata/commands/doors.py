"""Takes commands in at two doors: chat, which gets text back, and the shell."""

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from ..host import audience
from ..host.active_profile import open_profile
from ..host.audience import DIRECTIVES, inert
from ..model.errors import KataError
from ..model.text import printable
from ..service.lifecycle import offering
from ..service.profile import Profile
from ..service.proposing.background import Background
from .grammar import UsageError, perform, wants_json
from .verb import Door, Outcome

_CHAT_WAIT_S = 1.0  # a gateway runs slash commands on its event loop
_EXIT_FAILED, _EXIT_USAGE, _EXIT_INTERRUPTED = 1, 2, 130
_SCAN = re.compile(
    r"(?P<verb>scan|scan[-_]command)\s+(?P<json_first>--json\s+)?"
    r"(?!-h$|--help$)(?P<text>.+?)(?P<json_last>\s--json)?",
    re.S | re.I,
)
# What phone keyboards make of quotes and of two hyphens.
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "„": '"'})
_DASH = re.compile(r"(?<!\S)[—–](?=[a-z])")


def chat(ctx: Any, background: Background, session: str | None, text: str) -> str:
    """Run what followed `/kata`, and return an answer that is safe for a gateway to send."""
    profile = open_profile(ctx)
    profile.store.wait_s = _CHAT_WAIT_S
    door = Door(profile, "chat", ctx, background, session)
    words: list[str] = []
    with closing(profile.store):
        try:
            words = _words(text.strip())
            outcome = perform(door, words)
        except KataError as error:
            outcome = Outcome({"error": str(error)}, str(error), failed=True)
    if wants_json(words):
        return DIRECTIVES.sub(_escaped, json.dumps(outcome.data))
    return inert(outcome.text)


def _escaped(found: re.Match[str]) -> str:
    """Escape the directive's last character. Inside a JSON string it reads back the same."""
    return f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}"


def _words(text: str) -> list[str]:
    """Split a chat message into words as a shell would, allowing for how people type in chat."""
    if found := _SCAN.fullmatch(text):  # the text to scan must keep its own quotes
        flags = ["--json"] if found["json_first"] or found["json_last"] else []
        return [found["verb"], *flags, "--", found["text"]]
    plain = _DASH.sub("--", text.translate(_TYPOGRAPHY))
    lexer = shlex.shlex(plain, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if not re.search(r"(?<![^\s=])'", plain):  # no word starts with ', so each is an apostrophe
        lexer.quotes = '"'
    try:
        return list(lexer)
    except ValueError:
        raise UsageError("A quote is not closed. Put text with spaces in double quotes.") from None


def shell(ctx: Any, background: Background, profile: Profile, words: Sequence[str]) -> int:
    """Run what followed `hermes kata`, print the answer, and return the exit status."""
    ask = _ask if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else None
    door = Door(profile, "shell", ctx, background, None, _progress, ask)
    try:
        outcome = perform(door, words)
    except KataError as error:
        if wants_json(words):
            _write(json.dumps({"error": str(error)}))
        print(printable(str(error)), file=sys.stderr)
        return _EXIT_USAGE if isinstance(error, UsageError) else _EXIT_FAILED
    except KeyboardInterrupt:
        print("Interrupted. What was finished is kept.", file=sys.stderr)
        return _EXIT_INTERRUPTED
    is_json = wants_json(words) and outcome.data is not None
    _write(json.dumps(outcome.data, indent=2) if is_json else printable(outcome.text))
    # An owner who never chats hears their news here.
    if ask and not wants_json(words) and profile.store.path.exists():
        for line in audience.lines(offering.take_news(profile)):
            _progress(line)
    return _EXIT_FAILED if outcome.failed else 0


def _write(text: str) -> None:
    try:
        if text:
            encoding = sys.stdout.encoding or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # `| head` has read enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _progress(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _ask(prompt: str) -> str:
    """Return the owner's answer in lower case. The end of input reads as "quit"."""
    print(printable(prompt), end="", file=sys.stderr, flush=True)
    return (sys.stdin.readline() or "quit").strip().lower()
