"""Defines the commands that import history, search it, erase it and back it up."""

import os
import threading
import time
from argparse import Namespace
from contextlib import closing, suppress
from contextvars import copy_context
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from ..model.errors import ConflictError, InvalidError, KataError
from ..model.history import Json
from ..model.text import code, count, one_line
from ..service.lifecycle import offering
from ..service.recording import importing
from ..service.status import search
from .verb import Door, Outcome, Verb, argument, do_what_is_due, paragraphs, positive, switch, when

_PROGRESS_S = 1.0  # between two lines of progress
_BACKGROUND_WAIT_S = 60.0  # for the database, when nobody waits for the answer
_NOTICE_LINES = 4  # of what an import in the background reports
_LINE_CHARS, _ID_CHARS, _PROBLEM_CHARS = 200, 80, 500


def _import(door: Door, args: Namespace) -> Outcome:
    if door.in_chat:
        if args.files:
            raise ConflictError("Chat takes no paths. Run `hermes kata import FILE` in a shell.")
        threading.Thread(
            target=copy_context().run, args=(_import_in_background, door), daemon=True
        ).start()
        return Outcome({"started": True}, "Reading Hermes's history. `/kata` shows what it finds.")
    last = time.monotonic()

    def progress(tally: importing.Imported) -> None:
        nonlocal last
        if time.monotonic() - last >= _PROGRESS_S:
            last = time.monotonic()
            door.progress(f"{count(tally.conversations, 'conversation')} so far…")

    door.progress(f"Reading {count(len(args.files), 'file') if args.files else 'Hermes history'}…")
    tally = importing.import_from(door.profile, door.actor, args.files, progress)
    return Outcome(asdict(tally), _imported_text(door, tally), failed=bool(tally.bad_records))


def _import_in_background(door: Door) -> None:
    """Import in the background, and leave a notice for a later turn if anything was left out."""
    door.profile.store.wait_s = _BACKGROUND_WAIT_S
    with closing(door.profile.store), suppress(KataError):  # `status` shows a database's faults
        try:
            tally = importing.import_from(door.profile, door.actor, ())
            news = _imported_text(door, tally) if tally.old_calls or tally.bad_records else None
        except InvalidError as error:
            news = str(error)
        if news:
            offering.leave_news(door.profile, "import", " ".join(news.splitlines()[:_NOTICE_LINES]))
        door.background.start()


def _imported_text(door: Door, tally: importing.Imported) -> str:
    lines = [f"Kata {kata} is a proposal: {door.hint('review', kata)}" for kata in tally.katas]
    if tally.calls or not (tally.katas or tally.bad_records):
        what = f"{count(tally.calls, 'call')} from {count(tally.conversations, 'conversation')}"
        lines.append(f"Imported {what}.")
    if tally.known_calls:
        lines.append(f"Already here, and counted once: {count(tally.known_calls, 'call')}.")
    if tally.mended_turns:
        lines.append(f"Took wrong masks out of {count(tally.mended_turns, 'turn')}.")
    if tally.old_calls:
        days = door.profile.settings().retention_days
        lines.append(
            f"Left out as older than retention_days ({days:g}): {count(tally.old_calls, 'call')}. "
            f"To include them, set plugins.entries.kata.settings.retention_days to "
            f"{tally.oldest_days} or more in config.yaml, and import again."
        )
    lines += [f"Skipped: {one_line(problem, _PROBLEM_CHARS)}" for problem in tally.problems]
    if more := tally.bad_records - len(tally.problems):
        lines.append(f"Skipped {count(more, 'more bad record')}.")
    if tally.calls:
        lines.append(f"Next: {door.hint('list')} mines them and shows the proposals.")
    return "\n".join(lines)


def _search(door: Door, args: Namespace) -> Outcome:
    is_behind = do_what_is_due(door)
    # Hermes puts the session's id into the environment of every shell that its agent starts.
    session = door.session if door.in_chat else os.environ.get("HERMES_SESSION_ID")
    found = search.search(door.profile, " ".join(args.words), args.limit, session)
    blocks = [
        *map(_kata_lines, found["katas"]),
        *(_turn_lines(door, turn) for turn in found["turns"]),
    ]
    nothing = (
        "No kata or past turn with several tool calls has those words. "
        "The agent's session_search reads all that was said."
    )
    note = "Kata is reading new history, so there may be more in a moment." if is_behind else ""
    return Outcome(found, paragraphs(*blocks, "" if blocks else nothing, note))


def _kata_lines(kata: Json) -> list[str]:
    return [
        f"Kata #{kata['id']} {kata['name']}({', '.join(kata['inputs'])}), {kata['status']}",
        f"  {one_line(kata['description'], _LINE_CHARS)}",
    ]


def _turn_lines(door: Door, turn: Json) -> list[str]:
    return [
        f"Turn {turn['turn']} in {one_line(turn['conversation'], _ID_CHARS)}, {when(turn['at'])}",
        f"  {code(turn['message'] or '(no message)')}",
        f"  {one_line(' → '.join(tool for tool, _ in groupby(turn['tools'])), _LINE_CHARS)}",
        f"  {door.hint('learn', turn['turn'])}",
    ]


def _backup(door: Door, args: Namespace) -> Outcome:
    saved = importing.back_up(door.profile, args.file, force=args.force)
    return Outcome(saved, f"Wrote {_contents(saved)} to {args.file}. `restore` reads it.")


def _restore(door: Door, args: Namespace) -> Outcome:
    found = importing.restore(door.profile, door.actor, args.file)
    kept = f" What was here before is in {found['replaced']}." if found["replaced"] else ""
    return Outcome(found, f"Restored {_contents(found)} from {args.file}.{kept}")


def _contents(backup: Json) -> str:
    return f"{count(backup['katas'], 'kata')} and {count(backup['turns'], 'turn')}"


def _forget(door: Door, args: Namespace) -> Outcome:
    if bool(args.conversation) == args.all:
        raise InvalidError("Name one conversation, or give --all.")
    erased = importing.forget(door.profile, door.actor, args.conversation or None)
    what = f"{count(erased['turns'], 'turn')} and {count(erased['runs'], 'run')}"
    return Outcome(
        erased,
        f"Erased {what}. Katas stay until you delete them, with their steps and a job's usual "
        "results. Hermes's own history stays too.",
    )


_FILE = argument("file", type=lambda text: Path(os.path.expanduser(text)), metavar="FILE")
_FORCE = switch("--force", "replace the file if it exists")
VERBS = (
    Verb(
        "import",
        "read Hermes's own history, or files of history or katas",
        _import,
        (argument("files", nargs="*", type=Path, metavar="FILE", help="JSON, JSONL or gzip"),),
        changes=True,
    ),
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
    Verb(
        "forget",
        "erase recorded history",
        _forget,
        (
            argument("conversation", nargs="?", metavar="CONVERSATION", help="or a session's id"),
            switch("--all", "erase all of it"),
        ),
        shell_only=True,
    ),
    Verb("backup", "copy all of Kata's data to a file", _backup, (_FILE, _FORCE), shell_only=True),
    Verb("restore", "replace Kata's data with a backup", _restore, (_FILE,), shell_only=True),
)
