"""Bringing history in, mining it, testing what it would save, and erasing it."""

import re
import threading
import time
from argparse import Namespace
from contextlib import closing, suppress
from contextvars import copy_context
from dataclasses import asdict
from pathlib import Path

from ..model.errors import ConflictError, InvalidError, KataError
from ..model.history import Json
from ..model.text import count, one_line
from ..service.lifecycle import offering
from ..service.proposing import backtesting, rounds
from ..service.recording import importing
from ..service.status import listings
from .kata_verbs import do_what_is_due, listing
from .verb import Door, Outcome, Verb, argument, limit, paragraphs, positive

_PROGRESS_S = 1.0
_PATIENT_S = 60.0
_UNDER_WAY = {"started": True}


def _import(door: Door, args: Namespace) -> Outcome:
    if door.in_chat:
        if args.files:
            raise ConflictError("Chat takes no paths. Run `hermes kata import FILE` in a shell.")
        threading.Thread(
            target=copy_context().run, args=(_import_quietly, door), daemon=True
        ).start()
        return Outcome(_UNDER_WAY, "Reading Hermes's history. `/kata` shows what it finds.")
    last = time.monotonic()

    def progress(tally: importing.Imported) -> None:
        nonlocal last
        if time.monotonic() - last >= _PROGRESS_S:
            last = time.monotonic()
            door.progress(f"{count(tally.conversations, 'conversation')} so far…")

    door.progress(f"Reading {count(len(args.files), 'file') if args.files else 'Hermes history'}…")
    tally = importing.import_from(door.profile, door.actor, args.files, progress)
    return Outcome(asdict(tally), _imported_text(door, tally), failed=bool(tally.bad_records))


def _import_quietly(door: Door) -> None:
    """Nobody waits for this answer, so whatever was left out is told on a later turn."""
    door.profile.store.wait_s = _PATIENT_S
    with closing(door.profile.store), suppress(KataError):  # `status` shows a database's faults
        try:
            tally = importing.import_from(door.profile, door.actor, ())
            news = _imported_text(door, tally) if tally.old_calls or tally.bad_records else None
        except InvalidError as error:
            news = str(error)
        if news:
            offering.leave_news(door.profile, "import", " ".join(news.splitlines()[:4]))
        door.background.start()


def _imported_text(door: Door, tally: importing.Imported) -> str:
    lines = [
        f"Kata {kata} is a proposal: `{door.command(f'review {kata}')}`" for kata in tally.katas
    ]
    if tally.calls or not (tally.katas or tally.bad_records):
        what = f"{count(tally.calls, 'call')} from {count(tally.conversations, 'conversation')}"
        lines.append(f"Imported {what}.")
    if tally.known_calls:
        lines.append(f"Already here, and counted once: {count(tally.known_calls, 'call')}.")
    if tally.old_calls:
        days = door.profile.settings().retention_days
        lines.append(
            f"Left out as older than retention_days ({days:g}): {count(tally.old_calls, 'call')}. "
            f"To include them, set plugins.entries.kata.settings.retention_days to "
            f"{tally.oldest_days} or more in config.yaml, and import again."
        )
    lines += [f"Skipped: {one_line(problem, 500)}" for problem in tally.problems]
    if more := tally.bad_records - len(tally.problems):
        lines.append(f"Skipped {count(more, 'more bad record')}.")
    if tally.calls:
        lines.append(f"Next: `{door.command('list')}` mines them and shows the proposals.")
    return "\n".join(lines)


def _mine(door: Door, args: Namespace) -> Outcome:
    if door.in_chat:
        door.background.start(full=True)
        return Outcome(_UNDER_WAY, "Mining in the background. `/kata` shows what it finds.")
    before = {kata["id"] for kata in listings.listed(door.profile)}
    rounds.catch_up(door.profile, full=True, waiting=door.progress)
    katas = listings.listed(door.profile)
    new = [kata["id"] for kata in katas if kata["id"] not in before]
    others = f"`{door.command('why')}` shows routines that were seen but not proposed."
    text = paragraphs(f"Mined: {count(len(new), 'new proposal')}. {others}", listing(door, katas))
    return Outcome({"proposed": new, "katas": katas}, text)


def _why(door: Door, args: Namespace) -> Outcome:
    if door.in_chat:
        do_what_is_due(door)
    else:
        rounds.catch_up(door.profile, thorough=True, waiting=door.progress)
    seen = listings.not_proposed(door.profile, args.limit)
    blocks = [
        [
            *[f'Asked again and again: "{routine["asked"]}"'] * bool(routine["asked"]),
            one_line(" → ".join(routine["steps"]) or "No tool call", 300),
            f"  In {count(routine['support'], 'conversation')}. Not proposed: "
            + re.sub(
                "`(learn|list)`",
                lambda m: f"`{door.command(m[1])}`",
                one_line(routine["reason"], 500),
            ),
        ]
        for routine in seen
    ]
    if listings.listed(door.profile):
        nothing = (
            f"Every routine that recurs is a kata already. `{door.command('list')}` shows them."
        )
    else:
        least = door.profile.settings().min_support
        nothing = (
            f"Nothing has recurred yet. A routine is proposed once {least} conversations have it."
        )
    return Outcome({"routines": seen}, paragraphs(*blocks) or nothing)


def _backtest(door: Door, args: Namespace) -> Outcome:
    if bool(args.train) != bool(args.test):
        raise InvalidError("Give both --train and --test, or neither to split your own history.")
    if args.train:
        data = backtesting.of_files(door.profile, args.train, args.test, args.top, door.progress)
    else:
        data = backtesting.of_history(door.profile, args.top)
    return Outcome(data, _backtest_text(data))


def _backtest_text(data: Json) -> str:
    tokens = "measured" if data["tokens_measured"] else "estimated"
    totals = [
        f"{count(len(data['katas']), 'kata')} would have saved {data['saved']:,} of "
        f"{count(data['all_requests'], 'request')} ({data['percent_of_all_requests']}%).",
        f"  Of the {data['tool_requests']:,} that call tools: {data['saved_tool_requests']:,} "
        f"({data['percent_of_tool_requests']}%)",
        f"  Tokens, less those of the katas' schemas: {data['net_tokens']:,} ({tokens})",
    ]
    if data["reworded"]:
        totals.append(
            f"The tokens include {count(data['reworded'], 'further request')}, where the agent "
            "used other words or took a detour."
        )
    if data["missed_ticks"]:
        totals.append(f"In {count(data['missed_ticks'], 'tick')}, a kata would have been wrong.")
    if taken := data["ticks_taken_already"]:
        totals.append(f"This leaves out {count(taken, 'tick')} that a kata already took.")
    each = [
        f"{name}\n  {count(kata['hits'], 'run')} would have saved "
        f"{count(kata['saved'], 'request')}. It fitted {kata['follow_through']:.0%} of the time."
        for name, kata in data["per_kata"].items()
    ]
    return paragraphs(totals, each, data["assumption"])


def _forget(door: Door, args: Namespace) -> Outcome:
    if bool(args.conversation) == args.all:
        raise InvalidError("Name one conversation, or give --all.")
    erased = importing.forget(door.profile, door.actor, args.conversation or None)
    what = f"{count(erased['turns'], 'turn')} and {count(erased['runs'], 'run')}"
    return Outcome(erased, f"Erased {what}. Katas stay, and so does Hermes's own history.")


VERBS = (
    Verb(
        "import",
        "read Hermes's own history, or files of history or katas",
        _import,
        (
            argument(
                "files", nargs="*", type=Path, metavar="FILE", help="JSON or JSONL, or gzipped"
            ),
        ),
        changes=True,
    ),
    Verb("mine", "look for routines in all recorded history", _mine, changes=True),
    Verb("why", "show routines seen but not proposed, and what each lacks", _why, (limit(10),)),
    Verb(
        "backtest",
        "measure what Kata would have saved",
        _backtest,
        (
            argument("--train", type=Path, metavar="FILE", help="history to mine"),
            argument("--test", type=Path, metavar="FILE", help="history to replay"),
            argument("--top", type=positive, default=10, metavar="N", help="katas to use (10)"),
        ),
        shell_only=True,
    ),
    Verb(
        "forget",
        "erase recorded history",
        _forget,
        (
            argument("conversation", nargs="?", metavar="CONVERSATION", help="or a session's id"),
            argument("--all", action="store_true", help="erase all of it"),
        ),
        shell_only=True,
    ),
)
