"""Looking at katas, and deciding about them."""

import os
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from ..model.errors import ConflictError, InvalidError
from ..model.history import Json
from ..model.spec import Effect
from ..model.text import count, one_line
from ..service.lessons import verdicts
from ..service.lifecycle import transitions
from ..service.proposing import rounds
from ..service.recording import keeping
from ..service.status import listings, review
from . import lesson_verbs
from .review_text import review_text
from .verb import KATA, Argument, Door, Outcome, Verb, argument, paragraphs, positive

_HEADINGS = {
    "candidate": "Proposals",
    "active": "Active",
    "stale": "Stale",
    "suspended": "Suspended",
    "disabled": "Disabled",
}
_VERSION = argument("--version", type=positive, metavar="N", help="a version's number")


def do_what_is_due(door: Door) -> bool:
    """Mine new history. Chat must answer at once, so there it returns True: still under way."""
    if door.in_chat:
        if keeping.is_due(door.profile):
            door.background.start()
        return door.background.is_running
    rounds.catch_up(door.profile, eager=True, waiting=door.progress)
    return False


def _list(door: Door, args: Namespace) -> Outcome:
    is_mining = do_what_is_due(door)
    katas, learned = listings.listed(door.profile), verdicts.listed(door.profile)
    note = "Kata is mining new history, so there may be more in a moment." if is_mining else ""
    return Outcome({"katas": katas, "lessons": learned}, paragraphs(listing(door, katas), note))


def listing(door: Door, katas: list[Json]) -> str:
    blocks: list[str | list[str]] = []
    for status, heading in _HEADINGS.items():
        if chosen := [kata for kata in katas if kata["status"] == status]:
            blocks += [f"{heading} ({len(chosen)})", *map(_entry, chosen)]
    if rejected := [f"{k['id']} {k['name']}" for k in katas if k["status"] == "rejected"]:
        blocks.append(f"Rejected: {', '.join(rejected)}")
    if waiting := next((kata for kata in katas if kata["pending"]), None):
        blocks.append(f"Next: `{door.command('review ' + str(waiting['id']))}`")
    if learned := lesson_verbs.listing(door, verdicts.listed(door.profile)):
        blocks.append(learned)
    support = door.profile.settings().min_support
    return paragraphs(*blocks) or (
        f"No katas yet. Kata proposes a routine once {support} conversations have used it, or "
        "that many ticks of a scheduled job.\n"
        f"`{door.command('import')}` reads the history that Hermes already has."
    )


def _entry(kata: Json) -> list[str]:
    facts = [count(len(kata["tools"]), "step"), f"effect {kata['effect']}"]
    if kata["support"] > 1:
        unit = "tick" if kata["job"] else "conversation"
        facts += [count(kata["support"], unit), f"confidence {kata['confidence']:.2f}"]
    facts += ["trusted"] * kata["trusted"]
    inputs = f"({', '.join(kata['inputs'])})"
    lines = [
        f"#{kata['id']} {kata['name']}"
        + (f", for job {one_line(kata['job'])}" if kata["job"] else inputs),
        f"  {one_line(kata['description'], 400)}",
        f"  {', '.join(facts)}",
    ]
    if kata["reason"]:
        lead = "Cannot be approved" if kata["status"] == "candidate" else "Why"
        lines.append(f"  {lead}: {one_line(kata['reason'])}.")
    if kata["pending"] and kata["status"] != "candidate":
        lines.append(f"  Version {kata['pending']} waits for review.")
    return lines


def shown(door: Door, reference: str, number: int | None = None) -> Outcome:
    if verdicts.is_lesson(door.profile, reference):
        return lesson_verbs.shown(door, reference, number)
    data = review.review(door.profile, reference, number, None if door.is_read_only else door.actor)
    return Outcome(data, review_text(door, data))


def _review(door: Door, args: Namespace) -> Outcome:
    if args.kata:
        return shown(door, args.kata, args.version)
    do_what_is_due(door)
    proposals = [kata for kata in listings.listed(door.profile) if kata["pending"]]
    proposals += [one for one in verdicts.listed(door.profile) if one["status"] == "candidate"]
    if not proposals:
        raise InvalidError(
            f"Nothing waits for review. `{door.command('review KATA')}` shows any kata."
        )
    return shown(door, str(proposals[0]["id"]))


def _approve(door: Door, args: Namespace) -> Outcome:
    if args.naming and (len(args.naming) != 2 or args.naming[0].lower() != "as"):
        raise InvalidError(f"To name it, write `{door.command('approve KATA as NAME')}`.")
    name = args.naming[1] if args.naming else None
    if args.trust:
        _require_owner(door)
    if verdicts.is_lesson(door.profile, args.kata):
        if args.trust:
            raise InvalidError("Only a kata can be trusted. Leave --trust out.")
        return lesson_verbs.approve(door, args.kata, name, args.version)
    kata = transitions.approve(door.profile, door.actor, args.kata, name, args.version)
    if args.trust:
        kata = transitions.trust(door.profile, door.actor, str(kata.id), kata.version)
    data = listings.entry_of(door.profile, kata)
    tool = f"kata_{kata.name}({', '.join(data['inputs'])})"
    use = f"From its next conversation the agent has {tool}."
    if data["job"]:
        use = f"{kata.name} takes job {one_line(data['job'])} from its next tick."
    return _in_use(door, data, f"Approved version {kata.version}. {use}")


def _in_use(door: Door, kata: Json, news: str) -> Outcome:
    lines = [news]
    if kata["trusted"]:
        lines.append(
            "It is trusted: this version runs unasked, unless the guard objects to a step."
        )
    elif Effect(kata["effect"]).needs_approval and not kata["job"]:
        lines.append(
            f"Its effect is {kata['effect']}, so Hermes asks you before each run. "
            f"`{door.command('trust ' + kata['name'])}` ends that."
        )
    if kata["pending"]:
        lines.append(f"Version {kata['pending']} still waits for review.")
    return Outcome(kata, "\n".join(lines))


def _moved(door: Door, kata: Any) -> Outcome:
    data = listings.entry_of(door.profile, kata)
    if kata.status != "active":
        return Outcome(data, f"{kata.name} is {kata.status}{', and trusted' * data['trusted']}.")
    return _in_use(door, data, f"{kata.name} is active, at version {kata.version}.")


def _plain(move: Callable[..., Any], door: Door, args: Namespace) -> Outcome:
    return _moved(door, move(door.profile, door.actor, args.kata))


def _trust(door: Door, args: Namespace) -> Outcome:
    _require_owner(door)
    return _moved(door, transitions.trust(door.profile, door.actor, args.kata, args.version))


def _untrust(door: Door, args: Namespace) -> Outcome:
    kata = transitions.untrust(door.profile, door.actor, args.kata)
    return Outcome(listings.entry_of(door.profile, kata), f"{kata.name} is not trusted.")


def _require_owner(door: Door) -> None:
    """Hermes marks what its agent starts, so this holds for a command hidden in a script too."""
    if not door.in_chat and os.environ.get("HERMES_SESSION_ID"):
        raise ConflictError(
            "Trust is the owner's to give, and this shell is the agent's (HERMES_SESSION_ID is "
            "set). The owner can type `/kata trust KATA`."
        )


def _reject(door: Door, args: Namespace) -> Outcome:
    if verdicts.is_lesson(door.profile, args.kata):
        return lesson_verbs.reject(door, args.kata)
    kata = transitions.reject(door.profile, door.actor, args.kata)
    text = f"Rejected {kata.name}. It will not be proposed again."
    if kata.status != "rejected":
        text = f"Rejected the waiting version. {kata.name} stays {kata.status}."
    undo = f"`{door.command(f'reopen {kata.id}')}` takes that back."
    return Outcome(listings.entry_of(door.profile, kata), f"{text} {undo}")


def _reopen(door: Door, args: Namespace) -> Outcome:
    if verdicts.is_lesson(door.profile, args.kata):
        return lesson_verbs.reopen(door, args.kata)
    kata = transitions.reopen(door.profile, door.actor, args.kata)
    text = f"{kata.name} is disabled. `{door.command(f'enable {kata.id}')}` turns it on."
    if kata.pending:
        review = door.command(f"review {kata.id}")
        text = f"Version {kata.pending} of {kata.name} waits again. Next: `{review}`"
    return Outcome(listings.entry_of(door.profile, kata), text)


def _rollback(door: Door, args: Namespace) -> Outcome:
    return _moved(door, transitions.rollback(door.profile, door.actor, args.kata, args.version))


def _delete(door: Door, args: Namespace) -> Outcome:
    kata = transitions.delete(door.profile, door.actor, args.kata)
    return Outcome(
        {"id": kata.id, "name": kata.name, "deleted": True},
        f"Deleted {kata.name}, with its versions, examples and runs. "
        "While history holds its routine, Kata may propose it afresh.",
    )


def _change(name: str, summary: str, run: Callable[..., Outcome], *more: Argument) -> Verb:
    return Verb(name, summary, run, (KATA, *more), changes=True)


VERBS = (
    Verb("list", "show proposals and katas (the default)", _list),
    Verb(
        "review",
        "show a kata's steps, data flow, effects and checks",
        _review,
        (argument("kata", nargs="?", metavar="KATA", help="default: the best proposal"), _VERSION),
    ),
    _change(
        "approve",
        "put the version that you reviewed in use",
        _approve,
        argument("naming", nargs="*", metavar="as NAME", help="the kata's name"),
        argument("--trust", action="store_true", help="and let it run without asking"),
        _VERSION,
    ),
    _change("reject", "decline a proposal, so that it is not made again", _reject),
    _change("reopen", "take a rejection back", _reopen),
    _change("trust", "let this version run without asking", _trust, _VERSION),
    _change("untrust", "ask before each run again", _untrust),
    _change("disable", "turn a kata off", partial(_plain, transitions.disable)),
    _change("enable", "validate a kata and turn it on", partial(_plain, transitions.enable)),
    _change("delete", "remove a kata that is not active", _delete),
    _change(
        "rollback",
        "go back to a version that you approved, and turn it on",
        _rollback,
        argument("version", nargs="?", type=positive, metavar="N", help="default: the one before"),
    ),
)
