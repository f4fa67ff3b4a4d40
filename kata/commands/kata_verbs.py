"""The commands that list katas, review them and decide about them."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import Any

from ..model.errors import ConflictError, InvalidError, KataError
from ..model.history import Json
from ..model.spec import Effect
from ..model.text import count, one_line
from ..service.lessons import verdicts
from ..service.lifecycle import transitions
from ..service.proposing import maintenance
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
_VERSION = argument("--version", type=positive, metavar="N", help="default: the one that waits")
_SEEN = argument("--version", type=positive, metavar="N", help="refuse if it is another version")
_DOUBTED_SHOWN = 2  # proposals that Kata does not recommend; `--all` shows the rest
_CHOICES = ("approve", "reject", "skip", "quit")


def do_what_is_due(door: Door) -> bool:
    """Mine new history. Chat must answer at once, so there it returns True: still under way."""
    if door.in_chat:
        if keeping.is_due(door.profile):
            door.background.start()
        return door.background.is_running
    maintenance.catch_up(door.profile, waiting=door.progress)
    return False


def _list(door: Door, args: Namespace) -> Outcome:
    is_mining = do_what_is_due(door)
    katas, learned = listings.listed(door.profile), verdicts.listed(door.profile)
    note = "Kata is mining new history, so there may be more in a moment." if is_mining else ""
    text = paragraphs(listing(door, katas, shows_all=args.all), note)
    return Outcome({"katas": katas, "lessons": learned}, text)


def listing(door: Door, katas: list[Json], *, shows_all: bool = False) -> str:
    blocks: list[str | list[str]] = []
    doubted = [kata for kata in katas if not kata["recommended"]]
    hidden = [] if shows_all else doubted[_DOUBTED_SHOWN:]
    for status, heading in _HEADINGS.items():
        if chosen := [kata for kata in katas if kata["status"] == status]:
            blocks.append(f"{heading} ({len(chosen)})")
            blocks += [_entry(kata) for kata in chosen if kata not in hidden]
        if status == "candidate" and hidden:
            more = f"{len(hidden)} more that Kata does not recommend"
            blocks.append(f"And {more}: `{door.command('list --all')}`")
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
    if kata["trusted"]:
        facts.append("trusted")
    inputs = f"({', '.join(kata['inputs'])})"
    lines = [
        f"#{kata['id']} {kata['name']}"
        + (f", for job {one_line(kata['job'])}" if kata["job"] else inputs),
        f"  {one_line(kata['description'], 400)}",
        f"  {', '.join(facts)}",
    ]
    if kata["reason"]:
        lead = "Cannot be approved" if kata["status"] == "candidate" else "Why"
        lines.append(f"  {lead}: {one_line(kata['reason'])}. {kata.get('hint', '')}".rstrip())
    if not kata["recommended"]:
        lines.append(f"  {listings.NOT_RECOMMENDED}")
    if kata["idle"]:
        lines.append(f"  {kata['idle']}")
    if kata["pending"] and kata["status"] != "candidate":
        lines.append(f"  Version {kata['pending']} waits for review.")
    return lines


def shown(door: Door, reference: str, number: int | None = None) -> Outcome:
    if verdicts.is_lesson(door.profile, reference):
        return lesson_verbs.shown(door, reference, number)
    data = review.review(door.profile, reference, number, None if door.is_read_only else door.actor)
    return Outcome(data, review_text(door, data))


def _review(door: Door, args: Namespace) -> Outcome:
    if args.all and (args.kata or args.version):
        raise InvalidError("--all reviews every proposal. Name no kata and no version with it.")
    if args.all and door.in_chat:
        raise ConflictError("Chat shows one review at a time. `/kata review` shows the next.")
    if args.kata:
        return shown(door, args.kata, args.version)
    do_what_is_due(door)
    waiting = [str(proposal["id"]) for proposal in listings.waiting(door.profile)]
    if not waiting:
        raise InvalidError(
            f"Nothing waits for review. `{door.command('review KATA')}` shows any kata."
        )
    if not args.all:
        return shown(door, waiting[0])
    if door.ask and not args.json and not _is_agents_shell(door):
        return _decide_each(door, door.ask, waiting)
    reviews = [shown(door, reference) for reference in waiting]
    text = paragraphs(*(one.text for one in reviews))
    return Outcome({"reviews": [one.data for one in reviews]}, text)


def _decide_each(door: Door, ask: Callable[[str], str], waiting: list[str]) -> Outcome:
    """Show each proposal's review, and apply the owner's answer to the version shown."""
    decided: Counter[str] = Counter()
    for place, reference in enumerate(waiting, 1):
        try:
            current = shown(door, reference)
            door.progress(f"\n--- Proposal {place} of {len(waiting)} ---\n\n{current.text}\n")
            choice = _choice(ask)
            if choice == "quit":
                break
            if choice != "skip":
                decide = _approve if choice == "approve" else _reject
                words = Namespace(
                    kata=reference, version=current.data["version"], naming=[], trust=False
                )
                door.progress(decide(door, words).text)
                decided[choice] += 1
        except KataError as error:
            door.progress(f"Not decided: {error}")
    left = len(listings.waiting(door.profile))
    text = f"Approved {decided['approve']}, rejected {decided['reject']}. Still waiting: {left}."
    return Outcome(None, text)


def _choice(ask: Callable[[str], str]) -> str:
    while True:
        answer = ask("[a]pprove, [r]eject, [s]kip or [q]uit? ")
        for choice in _CHOICES:
            if answer in (choice, choice[0]):
                return choice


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
        use = data["idle"] or f"{kata.name} takes job {one_line(data['job'])} from its next tick."
    return _in_use(door, data, f"Approved version {kata.version}. {use}")


def _in_use(door: Door, kata: Json, news: str) -> Outcome:
    """Add to the news whether the kata asks before it runs, and whether a version still waits."""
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


def _new_state(door: Door, kata: Json) -> Outcome:
    if kata["status"] == "active":
        news = f"{kata['name']} is active, at version {kata['version']}. {kata['idle'] or ''}"
        return _in_use(door, kata, news.rstrip())
    trust = ", and trusted" if kata["trusted"] else ""
    return Outcome(kata, f"{kata['name']} is {kata['status']}{trust}.")


def _decide(door: Door, decision: Callable[..., Any], args: Namespace) -> Json:
    """Apply one of `transitions`, and return the kata as `list` shows it."""
    kata = decision(door.profile, door.actor, args.kata, args.version)
    return listings.entry_of(door.profile, kata)


def _enable(door: Door, args: Namespace) -> Outcome:
    return _new_state(door, _decide(door, transitions.enable, args))


def _disable(door: Door, args: Namespace) -> Outcome:
    return _new_state(door, _decide(door, transitions.disable, args))


def _rollback(door: Door, args: Namespace) -> Outcome:
    return _new_state(door, _decide(door, transitions.rollback, args))


def _trust(door: Door, args: Namespace) -> Outcome:
    _require_owner(door)
    return _new_state(door, _decide(door, transitions.trust, args))


def _untrust(door: Door, args: Namespace) -> Outcome:
    kata = _decide(door, transitions.untrust, args)
    return Outcome(kata, f"{kata['name']} is not trusted.")


def _is_agents_shell(door: Door) -> bool:
    """Hermes marks what its agent starts, so this holds for a command hidden in a script too."""
    return not door.in_chat and bool(os.environ.get("HERMES_SESSION_ID"))


def _require_owner(door: Door) -> None:
    if _is_agents_shell(door):
        raise ConflictError(
            "Trust is the owner's to give, and this shell is the agent's (HERMES_SESSION_ID is "
            "set). The owner can type `/kata trust KATA`."
        )


def _reject(door: Door, args: Namespace) -> Outcome:
    if verdicts.is_lesson(door.profile, args.kata):
        return lesson_verbs.reject(door, args.kata, args.version)
    kata = _decide(door, transitions.reject, args)
    text = f"Rejected {kata['name']}. It will not be proposed again."
    if kata["status"] != "rejected":
        text = f"Rejected the waiting version. {kata['name']} stays {kata['status']}."
    reopen = door.command(f"reopen {kata['id']}")
    return Outcome(kata, f"{text} `{reopen}` takes that back.")


def _reopen(door: Door, args: Namespace) -> Outcome:
    if verdicts.is_lesson(door.profile, args.kata):
        return lesson_verbs.reopen(door, args.kata, args.version)
    kata = _decide(door, transitions.reopen, args)
    if kata["pending"]:
        return _waits_again(door, kata)
    enable = door.command(f"enable {kata['id']}")
    return Outcome(kata, f"{kata['name']} is disabled. `{enable}` turns it on.")


def _discard(door: Door, args: Namespace) -> Outcome:
    return _waits_again(door, _decide(door, transitions.discard, args))


def _waits_again(door: Door, kata: Json) -> Outcome:
    news = f"Version {kata['pending']} of {kata['name']} waits again."
    review_command = door.command(f"review {kata['id']}")
    return Outcome(kata, f"{news} Next: `{review_command}`")


def _delete(door: Door, args: Namespace) -> Outcome:
    kata = transitions.delete(door.profile, door.actor, args.kata, args.version)
    return Outcome(
        {"id": kata.id, "name": kata.name, "deleted": True},
        f"Deleted {kata.name}, with its versions, examples and runs. "
        "While history holds its routine, Kata may propose it afresh.",
    )


def _decision(name: str, summary: str, run: Callable[..., Outcome], *more: Argument) -> Verb:
    return Verb(name, summary, run, (KATA, *more), changes=True)


VERBS = (
    Verb(
        "list",
        "show proposals and katas (the default)",
        _list,
        (
            argument(
                "--all", action="store_true", help="show every proposal that is not recommended"
            ),
        ),
    ),
    Verb(
        "review",
        "show what a kata will do, what it will save and what could go wrong",
        _review,
        (
            argument("kata", nargs="?", metavar="KATA", help="default: the best proposal"),
            _VERSION,
            argument("--all", action="store_true", help="go through every waiting proposal"),
        ),
    ),
    _decision(
        "approve",
        "put the version that you reviewed in use",
        _approve,
        argument("naming", nargs="*", metavar="as NAME", help="the kata's name"),
        argument("--trust", action="store_true", help="and let it run without asking"),
        _SEEN,
    ),
    _decision("reject", "decline a proposal, so that it is not made again", _reject, _SEEN),
    _decision("reopen", "take a rejection back", _reopen, _SEEN),
    _decision("discard", "drop your edits of a proposal", _discard, _SEEN),
    _decision("trust", "let this version run without asking", _trust, _SEEN),
    _decision("untrust", "ask before each run again", _untrust, _SEEN),
    _decision("disable", "turn a kata off", _disable, _SEEN),
    _decision("enable", "check a kata again and turn it on", _enable, _SEEN),
    _decision("delete", "remove a kata that is not active", _delete, _SEEN),
    _decision(
        "rollback",
        "go back to a version that you approved, and turn it on",
        _rollback,
        argument("version", nargs="?", type=positive, metavar="N", help="default: the one before"),
    ),
)
