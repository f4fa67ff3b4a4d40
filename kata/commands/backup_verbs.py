"""Backing up Kata's database, and restoring it."""

from argparse import Namespace
from os.path import expanduser
from pathlib import Path

from ..model.history import Json
from ..model.text import count
from ..service.recording import restoring
from .verb import Door, Outcome, Verb, argument


def _backup(door: Door, args: Namespace) -> Outcome:
    saved = restoring.back_up(door.profile, args.file, force=args.force)
    return Outcome(saved, f"Wrote {_contents(saved)} to {args.file}. `restore` reads it.")


def _restore(door: Door, args: Namespace) -> Outcome:
    found = restoring.restore(door.profile, door.actor, args.file)
    kept = f" What was here before is in {found['replaced']}." if found["replaced"] else ""
    return Outcome(found, f"Restored {_contents(found)} from {args.file}.{kept}")


def _contents(backup: Json) -> str:
    return f"{count(backup['katas'], 'kata')} and {count(backup['turns'], 'turn')}"


_FILE = argument("file", type=lambda text: Path(expanduser(text)), metavar="FILE")
_FORCE = argument("--force", action="store_true", help="replace the file if it exists")
VERBS = (
    Verb("backup", "copy all of Kata's data to a file", _backup, (_FILE, _FORCE), shell_only=True),
    Verb("restore", "replace Kata's data with a backup", _restore, (_FILE,), shell_only=True),
)
