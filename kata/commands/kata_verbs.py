"""Defines the commands that list katas, skills and facts, review them and decide about them."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from ..model.errors import ConflictError, InvalidError, KataError
from ..model.history import Json
from ..model.spec import Effect
from ..service.lessons import verdicts
from ..service.lifecycle import transitions
from ..service.status import listings, review
from .list_text import list_text
from .review_text import lesson_text, review_text
from .verb import (
    KATA,
    Argument,
    Door,
    Outcome,
    Verb,
    argument,
    do_what_is_due,
    paragraphs,
    positive,
    switch,
)

_VERSION = argument("--version", type=positive, metavar="N", help="default: the one that waits")
_SEEN = argument("--version", type=positive, metavar="N", help="refuse if it is another version")
_CHOICES = ("approve", "reject", "skip", "quit")
_WRITTEN = {
    "skill": "The skill {name} is among Hermes's skills",
    "fact": "The fact is in Hermes's memory",
}


def _list(door: Door, args: Namespace) -> Outcome:
    is_mining = do_what_is_due(door)
    katas, learned = listings.listed(door.profile), verdicts.listed(door.profile)
    note = "Kata is mining new history, so there may be more in a moment." if is_mining else ""
    text = paragraphs(list_text(door, katas, learned, args.all), note)
    return Outcome({"katas": katas, "lessons": learned}, text)


def shown(door: Door, reference: str, number: int | None = None) -> Outcome:
    """Return the review of a kata, a skill or a fact."""
    if not verdicts.is_lesson(door.profile, reference):
        kata = review.review(door.profile, reference, number, door.reviewer)
        return Outcome(kata, review_text(door, kata))
    lesson = verdicts.review(door.profile, reference, door.reviewer)
    if number not in (None, lesson["version"]):
        raise InvalidError(
            f"Only version {lesson['version']} of {lesson['id']} is kept. Review that."
        )
    return Outcome(lesson, lesson_text(door, lesson))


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
        raise InvalidError(f"Nothing waits for review. {door.hint('review KATA')} shows any kata.")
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
        raise InvalidError(f"To name it, write {door.hint('approve KATA as NAME')}.")
    name = args.naming[1] if args.naming else None
    if args.trust:
        _require_owner(door)
    if verdicts.is_lesson(door.profile, args.kata):
        if args.trust or name:
            raise InvalidError(
                f"Only a kata can be renamed or trusted. Use {door.hint('approve ID')}."
            )
        return _approve_lesson(door, args)
    kata = transitions.approve(door.profile, door.actor, args.kata, name, args.version)
    if args.trust:
        kata = transitions.trust(door.profile, door.actor, str(kata.id), kata.version)
    data = listings.entry_of(door.profile, kata)
    tool = f"kata_{kata.name}({', '.join(data['inputs'])})"
    use = f"From its next conversation the agent has {tool}."
    if data["job"]:
        use = data["idle"] or f"Kata takes the job “{data['job_name']}” from its next tick."
    return _in_use(door, data, f"Approved version {kata.version}. {use}")


def _approve_lesson(door: Door, args: Namespace) -> Outcome:
    lesson = verdicts.approve(door.profile, door.actor, args.kata, args.version)
    done = f"{_WRITTEN[lesson['kind']].format(**lesson)}, from the agent's next conversation on."
    told = verdicts.review(door.profile, lesson["id"])["warnings"] or [done]
    return Outcome(lesson, " ".join([f"Approved {lesson['id']}.", *told]))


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
            f"{door.hint('trust', kata['name'])} ends that."
        )
    if kata["pending"]:
        lines.append(f"Version {kata['pending']} still waits for review.")
    return Outcome(kata, "\n".join(lines))


def _decide(door: Door, decision: Callable[..., Any], args: Namespace) -> Json:
    """Apply one of `transitions`, and return the kata as `list` shows it."""
    kata = decision(door.profile, door.actor, args.kata, args.version)
    return listings.entry_of(door.profile, kata)


def _change_state(decision: Callable[..., Any], door: Door, args: Namespace) -> Outcome:
    """Apply one of `transitions`, and say what state the kata is in now."""
    kata = _decide(door, decision, args)
    if kata["status"] == "active":
        news = f"{kata['name']} is active, at version {kata['version']}. {kata['idle'] or ''}"
        return _in_use(door, kata, news.rstrip())
    trust = ", and trusted" if kata["trusted"] else ""
    return Outcome(kata, f"{kata['name']} is {kata['status']}{trust}.")


def _trust(door: Door, args: Namespace) -> Outcome:
    _require_owner(door)
    return _change_state(transitions.trust, door, args)


def _untrust(door: Door, args: Namespace) -> Outcome:
    kata = _decide(door, transitions.untrust, args)
    return Outcome(kata, f"{kata['name']} is not trusted.")


def _is_agents_shell(door: Door) -> bool:
    """Return whether the agent started this shell. It holds for a command in a script too."""
    return not door.in_chat and bool(os.environ.get("HERMES_SESSION_ID"))


def _require_owner(door: Door) -> None:
    if _is_agents_shell(door):
        raise ConflictError(
            "Trust is the owner's to give, and this shell is the agent's (HERMES_SESSION_ID is "
            "set). The owner can type `/kata trust KATA`."
        )


def _reject(door: Door, args: Namespace) -> Outcome:
    if verdicts.is_lesson(door.profile, args.kata):
        data = verdicts.reject(door.profile, door.actor, args.kata, args.version)
        name, part = data["id"], "the patch"
    else:
        data = _decide(door, transitions.reject, args)
        name, part = data["name"], "the waiting version"
    text = f"Rejected {name}. It will not be proposed again."
    if data["status"] != "rejected":
        text = f"Rejected {part}. {data['name']} stays {data['status']}."
    return Outcome(data, f"{text} {door.hint('reopen', data['id'])} takes that back.")


def _reopen(door: Door, args: Namespace) -> Outcome:
    if verdicts.is_lesson(door.profile, args.kata):
        return shown(door, verdicts.reopen(door.profile, door.actor, args.kata, args.version)["id"])
    kata = _decide(door, transitions.reopen, args)
    if kata["pending"]:
        return _waits_again(door, kata)
    enable = door.hint("enable", kata["id"])
    return Outcome(kata, f"{kata['name']} is disabled. {enable} turns it on.")


def _discard(door: Door, args: Namespace) -> Outcome:
    return _waits_again(door, _decide(door, transitions.discard, args))


def _waits_again(door: Door, kata: Json) -> Outcome:
    news = f"Version {kata['pending']} of {kata['name']} waits again."
    return Outcome(kata, f"{news} Next: {door.hint('review', kata['id'])}")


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
        (switch("--all", "show every proposal that is not recommended"),),
    ),
    Verb(
        "review",
        "show what a kata will do, what it will save and what could go wrong",
        _review,
        (
            argument("kata", nargs="?", metavar="KATA", help="default: the best proposal"),
            _VERSION,
            switch("--all", "go through every waiting proposal"),
        ),
    ),
    _decision(
        "approve",
        "put the version that you reviewed in use",
        _approve,
        argument("naming", nargs="*", metavar="as NAME", help="the kata's name"),
        switch("--trust", "and let it run without asking"),
        _SEEN,
    ),
    _decision("reject", "decline a proposal, so that it is not made again", _reject, _SEEN),
    _decision("reopen", "take a rejection back", _reopen, _SEEN),
    _decision("discard", "drop your edits of a proposal", _discard, _SEEN),
    _decision("trust", "let this version run without asking", _trust, _SEEN),
    _decision("untrust", "ask before each run again", _untrust, _SEEN),
    _decision("disable", "turn a kata off", partial(_change_state, transitions.disable), _SEEN),
    _decision(
        "enable",
        "check a kata again and turn it on",
        partial(_change_state, transitions.enable),
        _SEEN,
    ),
    _decision("delete", "remove a kata that is not active", _delete, _SEEN),
    _decision(
        "rollback",
        "go back to a version that you approved, and turn it on",
        partial(_change_state, transitions.rollback),
        argument("version", nargs="?", type=positive, metavar="N", help="default: the one before"),
    ),
)
