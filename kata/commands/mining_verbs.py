"""Defines the commands that mine history, say what was not proposed, and run a backtest."""

from argparse import Namespace
from pathlib import Path

from ..model.errors import InvalidError
from ..model.history import Json
from ..model.text import count, one_line
from ..service.lessons import verdicts
from ..service.proposing import backtesting, maintenance
from ..service.status import listings
from .list_text import list_text
from .verb import Door, Outcome, Verb, argument, do_what_is_due, limit, paragraphs, positive

_STEPS_CHARS = 300


def _mine(door: Door, args: Namespace) -> Outcome:
    if door.in_chat:
        door.background.start(full=True)
        return Outcome({"started": True}, "Mining in the background. `/kata` shows what it finds.")
    before = {kata["id"] for kata in listings.listed(door.profile)}
    maintenance.catch_up(door.profile, full=True, waiting=door.progress)
    katas = listings.listed(door.profile)
    new = [kata["id"] for kata in katas if kata["id"] not in before]
    others = f"{door.hint('why')} shows routines that were seen but not proposed."
    listed = list_text(door, katas, verdicts.listed(door.profile))
    text = paragraphs(f"Mined: {count(len(new), 'new proposal')}. {others}", listed)
    return Outcome({"proposed": new, "katas": katas}, text)


def _why(door: Door, args: Namespace) -> Outcome:
    do_what_is_due(door)
    seen = listings.not_proposed(door.profile)[: args.limit]
    blocks = [_routine_lines(door, routine) for routine in seen]
    if listings.listed(door.profile):
        nothing = f"Every routine that recurs is a kata already. {door.hint('list')} shows them."
    else:
        least = door.profile.settings().min_support
        nothing = (
            f"Nothing has recurred yet. A routine is proposed once {least} conversations have it."
        )
    return Outcome({"routines": seen}, paragraphs(*blocks) or nothing)


def _routine_lines(door: Door, routine: Json) -> list[str]:
    lines = [f'Asked again and again: "{routine["asked"]}"'] if routine["asked"] else []
    seen, reason = count(routine["support"], "conversation"), one_line(routine["reason"])
    lines.append(one_line(" → ".join(routine["steps"]) or "No tool call", _STEPS_CHARS))
    lines.append(f"  In {seen}. Not proposed: {reason}")
    if routine["can_propose"]:
        lines.append(f"  To propose it anyway: {door.hint('learn', routine['signature'])}")
    return lines


def _backtest(door: Door, args: Namespace) -> Outcome:
    if bool(args.train) != bool(args.test):
        raise InvalidError("Give both --train and --test, or neither to split your own history.")
    if args.train:
        data = backtesting.of_files(door.profile, args.train, args.test, args.top, door.progress)
    else:
        data = backtesting.of_history(door.profile, args.top)
    return Outcome(data, _backtest_text(data))


def _backtest_text(data: Json) -> str:
    if not data["all_requests"]:
        return "There is nothing to measure yet: the history to replay holds no model request."
    tokens = "measured" if data["tokens_measured"] else "estimated"
    totals = [
        f"{count(len(data['katas']), 'kata')} would have saved {data['saved']:,} of "
        f"{count(data['all_requests'], 'request')} ({data['percent_of_all_requests']}%).",
        f"  Of the {data['tool_requests']:,} that call tools: {data['saved_tool_requests']:,} "
        f"({data['percent_of_tool_requests']}%)",
        f"  Tokens saved, less those that the katas' tools add: {data['net_tokens']:,} ({tokens})",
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


VERBS = (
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
)
