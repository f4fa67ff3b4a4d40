"""Tells an agent's process which katas are active, and hands out the owner's notices.

It runs while Hermes loads, so it imports next to nothing.
"""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from ...model.errors import StoreError
from ...model.text import one_line
from ...store import offers, turn_notes
from ...store.database import Db
from ..profile import Profile

if TYPE_CHECKING:
    from ...learning.recall import Cue

# These run on or near the agent's thread, and give up rather than wait.
WAIT_S = 0.1
NOTICE_CHARS = 600
NOTICES_AT_ONCE = 5  # more would bury the reply that they come with
_DELIVERY_S = 600  # after that a reply that Hermes has not accounted for is taken as lost
log = logging.getLogger("kata")


class OfferedTools(NamedTuple):
    """What a process must know of the active katas, as of one reading."""

    stamp: str = ""  # changes with every transition
    tools: tuple[dict[str, Any], ...] = ()
    jobs: Mapping[str, int] = {}  # the kata of each job, if it is active or still owes results
    has_news: bool = False
    cues: tuple["Cue", ...] = ()


def current(profile: Profile, known: OfferedTools) -> OfferedTools:
    """Return what is offered now. Katas whose pause is over are enabled first."""
    if not profile.store.path.exists():
        return OfferedTools()
    with profile.store.read(WAIT_S) as db:
        if 0 not in offers.pauses_left(db).values():
            return _read(db, known)
    from . import health

    with suppress(StoreError):  # the next poll tries again
        health.end_pauses(profile, WAIT_S)
    with profile.store.read(WAIT_S) as db:
        return _read(db, known)


def _read(db: Db, known: OfferedTools) -> OfferedTools:
    if (stamp := offers.stamp(db)) != known.stamp:
        known = OfferedTools(stamp, tuple(offers.tools(db)), offers.owing(db) | offers.jobs(db))
    cues = _cues(turn_notes.cues(db), known.tools) if known.tools else ()
    return known._replace(has_news=bool(offers.notices(db)), cues=cues)


def _cues(
    rows: list[tuple[str, list[str]]], tools: tuple[dict[str, Any], ...]
) -> tuple["Cue", ...]:
    """Return the cues of active katas."""
    if not rows:
        return ()
    from ...learning.recall import Cue

    inputs = {tool["name"]: tuple(tool["parameters"]["properties"]) for tool in tools}
    named = ((f"kata_{name}", frozenset(words)) for name, words in rows)
    return tuple(Cue(tool, inputs[tool], words) for tool, words in named if tool in inputs)


def kata_of_job(profile: Profile, job: str) -> int | None:
    with profile.store.read(WAIT_S) as db:
        return offers.jobs(db).get(job)


def pins(profile: Profile) -> dict[int, dict[str, Any]]:
    with profile.store.read(WAIT_S) as db:
        return offers.pins(db)


def spend_cues(profile: Profile, tool: str) -> None:
    with profile.store.write(WAIT_S) as db:
        turn_notes.spend_cues(db, tool.removeprefix("kata_"))


def leave_news(profile: Profile, subject: str, text: str) -> None:
    with profile.store.write() as db:
        offers.notify(db, subject, text)


def take_news(profile: Profile, job: str | None = None) -> list[str]:
    """Return the oldest notices. Of several processes, only one gets each.

    They count as told, unless they go with a `job`'s reply: then `confirm_news` decides that.
    """
    with suppress(StoreError):  # they keep for the next turn
        with profile.store.write(WAIT_S) as db:
            taken = dict(list(offers.unsent(db).items())[:NOTICES_AT_ONCE])
            for subject in taken:
                if job:
                    offers.mark_sent(db, subject, job, profile.clock())
                else:
                    offers.dismiss(db, subject)
        return list(taken.values())
    return []


def log_news(profile: Profile) -> None:
    """Write each waiting notice to Hermes's log, once. It still counts as untold."""
    with profile.store.read(WAIT_S) as db:
        if not offers.unlogged(db):
            return
    with profile.store.write(WAIT_S) as db:
        for text in offers.unlogged(db):
            log.warning("Kata: %s", one_line(text, NOTICE_CHARS))
        offers.mark_all_logged(db)


def confirm_news(profile: Profile, ticking: str | None = None) -> None:
    """Drop the notices that their job has delivered, and let those that it has not wait again.

    `ticking` is a job that has begun another tick, so its last will deliver nothing more.
    """
    with profile.store.read(WAIT_S) as db:
        sent = offers.sent(db)
    for subject, job, sent_at in sent:
        from ...importers import cron_jobs

        last = cron_jobs.last_run(profile.home, job)
        has_ended = last is not None and last.ended >= sent_at
        if not (has_ended or job == ticking or profile.clock() > sent_at + _DELIVERY_S):
            continue
        with profile.store.write(WAIT_S) as db:
            if (subject, job, sent_at) not in offers.sent(db):  # another process came first
                continue
            if last and has_ended and last.is_delivered:
                offers.dismiss(db, subject)
            else:
                offers.mark_sent(db, subject, None, None)
