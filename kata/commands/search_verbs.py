"""Finding katas, and past turns to learn from."""

import os
from argparse import Namespace
from itertools import groupby

from ..model.history import Json
from ..model.text import code, one_line
from ..service.status import search
from .kata_verbs import do_what_is_due
from .verb import Door, Outcome, Verb, argument, paragraphs, positive, when


def _search(door: Door, args: Namespace) -> Outcome:
    is_behind = do_what_is_due(door)
    # Hermes puts the session's id into the environment of every shell that its agent starts.
    session = door.session if door.in_chat else os.environ.get("HERMES_SESSION_ID")
    found = search.search(door.profile, " ".join(args.words), args.limit, session)
    blocks = [*map(_kata, found["katas"]), *(_turn(door, turn) for turn in found["turns"])]
    nothing = (
        "No kata or past turn with several tool calls has those words. "
        "The agent's session_search reads all that was said."
    )
    note = "Kata is reading new history, so there may be more in a moment." if is_behind else ""
    return Outcome(found, paragraphs(*blocks, "" if blocks else nothing, note))


def _kata(kata: Json) -> list[str]:
    return [
        f"Kata #{kata['id']} {kata['name']}({', '.join(kata['inputs'])}), {kata['status']}",
        f"  {one_line(kata['description'], 200)}",
    ]


def _turn(door: Door, turn: Json) -> list[str]:
    return [
        f"Turn {turn['turn']} in {one_line(turn['conversation'], 80)}, {when(turn['at'])}",
        f"  {code(turn['message'] or '(no message)')}",
        f"  {one_line(' → '.join(tool for tool, _ in groupby(turn['tools'])), 200)}",
        f"  `{door.command('learn ' + str(turn['turn']))}`",
    ]


VERBS = (
    Verb(
        "search",
        "find katas, and past turns to learn from",
        _search,
        (
            argument("words", nargs="+", metavar="WORDS"),
            argument(
                "--limit",
                type=positive,
                default=search.DEFAULT_RESULTS,
                metavar="N",
                help=f"default {search.DEFAULT_RESULTS}, at most {search.MAX_RESULTS}",
            ),
        ),
    ),
)
