"""Making a kata from one turn, changing one, and writing one to a file."""

import json
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..model.errors import InvalidError
from ..model.text import printable
from ..service.lifecycle import authoring, sharing, transitions
from ..templating import edits
from .kata_verbs import shown
from .verb import KATA, Door, Outcome, Verb, argument, positive


def _learn(door: Door, args: Namespace) -> Outcome:
    return shown(door, str(authoring.learn(door.profile, door.actor, args.turn or door.session).id))


def _edit(door: Door, args: Namespace) -> Outcome:
    return shown(door, str(authoring.edit(door.profile, door.actor, args.kata, [*_edits(args)]).id))


def _edits(args: Namespace) -> Iterator[edits.Edit]:
    if args.name is not None:
        yield partial(edits.rename, transitions.valid_name(args.name))
    if args.description is not None:
        yield partial(edits.reword, args.description)
    yield from (partial(edits.rename_input, *names) for names in args.rename_input)
    yield from (partial(edits.make_input, *pair) for pair in args.make_input)
    if args.secret:
        yield partial(edits.put_variables, [name.removeprefix("$") for name in args.secret])
    if args.drop:
        yield partial(edits.drop_steps, {number - 1 for number in args.drop})


def _pair(text: str) -> tuple[str, str]:
    left, _, right = text.partition("=")
    if not left or not right:
        raise ArgumentTypeError(f"{text!r} needs something on each side of an =")
    return left, right


def _export(door: Door, args: Namespace) -> Outcome:
    document = sharing.exported(door.profile, args.kata, args.version)
    text = json.dumps(document, indent=2, ensure_ascii=False)
    is_utf8 = args.file or "utf" in (sys.stdout.encoding or "utf").lower()
    if printable(text) != text or not is_utf8:
        text = json.dumps(document, indent=2)
    if args.file is None:
        return Outcome(document, text)
    try:
        with args.file.open("w" if args.force else "x", encoding="utf-8") as file:
            file.write(text + "\n")
    except FileExistsError:
        raise InvalidError(f"{args.file} exists. Add --force to replace it.") from None
    except OSError as error:
        raise InvalidError(f"Cannot write {args.file}: {error.strerror}. Check the path.") from None
    return Outcome(
        {"file": str(args.file)}, f"Wrote {args.file}. `import` reads it in any profile."
    )


_several = partial(argument, action="append", default=[])
VERBS = (
    Verb(
        "learn",
        "propose what the agent just did as a kata",
        _learn,
        (argument("turn", nargs="?", metavar="TURN", help="a turn's number, or a conversation"),),
        changes=True,
    ),
    Verb(
        "edit",
        "change a kata, as a new version to approve",
        _edit,
        (
            KATA,
            argument("--name", help="rename the kata"),
            argument("--description", metavar="TEXT", help="what the model reads about it"),
            _several("--rename-input", type=_pair, metavar="OLD=NEW"),
            _several(
                "--make-input", type=_pair, metavar="NAME=VALUE", help="a constant becomes an input"
            ),
            _several("--drop", type=positive, metavar="STEP", help="leave a step out"),
            _several("--secret", metavar="NAME", help="put $NAME where a shell step held a secret"),
        ),
        changes=True,
    ),
    Verb(
        "export",
        "write a kata as a file to share",
        _export,
        (
            KATA,
            argument("file", nargs="?", type=Path, metavar="FILE", help="default: print it"),
            argument("--version", type=positive, metavar="N", help="default: the one in use"),
            argument("--force", action="store_true", help="replace FILE if it exists"),
        ),
        shell_only=True,
    ),
)
