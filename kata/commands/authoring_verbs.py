"""Defines the commands that make a kata from one turn, edit one, and write one to a file."""

import os
import shlex
import subprocess
import sys
import tempfile
from argparse import ArgumentTypeError, Namespace
from dataclasses import fields
from functools import partial
from pathlib import Path

from ..model.errors import ConflictError, InvalidError, KataError
from ..service.lifecycle import authoring, sharing
from ..service.proposing import one_off
from .kata_verbs import shown
from .verb import KATA, Door, Outcome, Verb, argument, positive, switch

_PAIRED = ("rename_input", "make_input", "default", "describe_input")


def _learn(door: Door, args: Namespace) -> Outcome:
    return shown(door, str(one_off.learn(door.profile, door.actor, args.turn or door.session).id))


def _edit(door: Door, args: Namespace) -> Outcome:
    if door.in_chat and (args.file or args.folder):
        raise ConflictError("Chat takes no path. Run `hermes kata edit` in a shell.")
    if args.folder == "" or (args.folder and args.no_folder):
        raise InvalidError("Give either --folder with a path, or --no-folder.")
    given = {one.name: getattr(args, one.name, None) for one in fields(authoring.Changes)}
    given |= {name: dict(given[name] or ()) for name in _PAIRED}
    given |= {"document": args.file and sharing.read_file(args.file)}
    if args.no_folder or args.folder:
        given["folder"] = os.path.abspath(os.path.expanduser(args.folder)) if args.folder else ""
    changes = authoring.Changes(**{k: v for k, v in given.items() if v is not None})
    if door.ask and changes == authoring.Changes():
        return shown(door, str(_edit_by_hand(door, args.kata)))
    return shown(door, str(authoring.edit(door.profile, door.actor, args.kata, changes).id))


def _edit_by_hand(door: Door, reference: str) -> int:
    """Open the kata's file in the owner's editor. A text that is refused stays on disk."""
    seen, document = authoring.editable(door.profile, door.actor, reference)
    handle, name = tempfile.mkstemp(".json", "kata-")
    os.close(handle)
    path, before = Path(name), (sharing.file_text(document) + "\n").encode()
    path.write_bytes(before)
    try:
        _run_editor(path)
        changes = authoring.Changes(document=sharing.read_file(path))
        edited = authoring.edit(door.profile, door.actor, reference, changes, seen)
    except KataError as error:
        if path.exists() and path.read_bytes() != before:
            retry = door.command(shlex.join(["edit", reference, "--from", name]))
            raise InvalidError(f"{error}\nYour text is kept. Correct it, then: {retry}") from None
        path.unlink(missing_ok=True)
        raise
    path.unlink()
    return edited.id


def _run_editor(path: Path) -> None:
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    try:  # the terminal is on stderr even where the answer is piped
        status = subprocess.call([*shlex.split(editor), str(path)], stdout=sys.__stderr__)
    except (OSError, ValueError) as error:
        raise InvalidError(f"Cannot start the editor {editor} ({error}). Set $EDITOR.") from None
    if status:
        raise InvalidError(f"{editor} ended with status {status}, so nothing was changed.")


def _pair(text: str, may_be_empty: bool = False) -> tuple[str, str]:
    left, equals, right = text.partition("=")
    if not (left and equals and (right or may_be_empty)):
        raise ArgumentTypeError(f"{text!r} needs something on each side of an =")
    return left, right


def _export(door: Door, args: Namespace) -> Outcome:
    document = sharing.exported(door.profile, args.kata, args.version)
    is_utf8 = bool(args.file) or "utf" in (sys.stdout.encoding or "utf").lower()
    text = sharing.file_text(document, is_utf8)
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


_several = partial(argument, action="append")
_paired = partial(_several, type=_pair, metavar="NAME=VALUE")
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
        "change a kata, as a new version to approve; with no flag, in $EDITOR",
        _edit,
        (
            KATA,
            argument("--from", dest="file", type=Path, metavar="FILE", help="a changed kata file"),
            argument("--name", help="rename the kata"),
            argument("--description", metavar="TEXT", help="what the model reads about it"),
            _paired("--rename-input", metavar="OLD=NEW", help="rename an input"),
            _paired("--make-input", help="turn the fixed text VALUE into an input"),
            _paired(
                "--default",
                type=partial(_pair, may_be_empty=True),
                help="an input's value if a caller leaves it out",
            ),
            _several("--no-default", metavar="NAME", help="remove an input's default"),
            _paired(
                "--describe-input", metavar="NAME=TEXT", help="what the model reads about an input"
            ),
            _several("--drop", type=positive, metavar="STEP", help="leave a step out"),
            _several("--secret", metavar="NAME", help="put $NAME where a shell step held a secret"),
            argument("--folder", metavar="PATH", help="where it acts"),
            switch("--no-folder", "act in the caller's folder"),
            _several("--wake-on", metavar="TEXT", help="wake the model only on this text"),
            _several("--wake-if", metavar="LIMIT", help='wake the model if, say, "disk > 90"'),
            argument("--reply", metavar="TEXT", help="answer a tick with this; {NAME} is a value"),
            switch("--silent", "answer a tick with silence"),
            switch("--always-ask", "issue the job's steps, but answer no tick"),
            switch("--as-learned", "answer only what the model has passed"),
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
            switch("--force", "replace FILE if it exists"),
        ),
        shell_only=True,
    ),
)
