"""Suspends a kata that keeps failing, and puts it back in use when an outage may be over."""

import math
from datetime import datetime, timedelta

from ...events import faults
from ...events.results import read_result
from ...model.errors import ConflictError
from ...model.run import Run, Status
from ...store import katas, offers
from ...store.database import Db
from ...store.katas import Kata, State
from ..profile import Profile
from . import transitions, versions
from .versions import find

SUSPEND_AFTER = 3
PAUSES_S = (60, 300, 900, 3600)  # one for each further failure; the last repeats
_LONGEST_RETRY_AFTER_S = 86_400  # a server may ask for a pause, but for no more than a day
_MINUTE_S = 60
_LAST_CHARS = 2000  # of a failure's output, where a program says that it had no work
# Bad inputs, denials and interrupts say nothing about the kata.
_FAILURES = (Status.FAILED, Status.TIMED_OUT, Status.UNEXPECTED)


def idle_words(run: Run) -> str | None:
    """Return the words of a step that failed only because it found no work, or None."""
    line = next((one for one in run.steps if one.status is Status.FAILED), None)
    if run.status is not Status.FAILED or not line or line.item or line.args is None:
        return None
    return faults.idle_words(read_result(line.tool, line.args, line.reply.text).said[-_LAST_CHARS:])


def note_run(db: Db, now: datetime, kata_id: int, version: int, run: Run) -> None:
    """Count a failed run against the kata, or clear the count after a good one."""
    kata = find(db, kata_id)
    if kata.version != version:
        return
    if (run.succeeded or run.status is Status.PARTIAL) and (kata.failures or kata.misfits):
        katas.update(db, kata, failures=0, misfits=())
    elif run.status in _FAILURES and not idle_words(run):
        kata = katas.update(db, kata, failures=kata.failures + 1)
        if kata.failures >= SUSPEND_AFTER and kata.status is State.ACTIVE:
            _suspend(db, now, kata, run)


def _suspend(db: Db, now: datetime, kata: Kata, run: Run) -> None:
    reason = f"its last {kata.failures} runs failed"
    if run.status is not Status.TIMED_OUT and not faults.is_outage(run.reason):
        offers.begin_pause(db, kata.id, None)
        set_aside(db, now.timestamp(), kata, "suspended", reason)
        return
    earlier_pauses, longest = kata.failures - SUSPEND_AFTER, len(PAUSES_S) - 1
    said = (line.reply.text for line in run.steps if line.status is run.status)
    asked = min(_LONGEST_RETRY_AFTER_S, faults.retry_after("\n".join(said)))
    seconds = max(PAUSES_S[min(earlier_pauses, longest)], asked)
    offers.begin_pause(db, kata.id, seconds)
    end = now + timedelta(
        seconds=seconds + _MINUTE_S - 1
    )  # rounded up, as only the minute is shown
    reason += f", the last on an outside fault; it is back by itself at {end:%Y-%m-%d %H:%M}"
    if earlier_pauses in (0, longest):  # the owner hears of an outage, and again if it lasts
        set_aside(db, now.timestamp(), kata, "suspended", reason)
    else:
        transitions.move(db, now.timestamp(), "kata", kata, "suspended", reason)


def set_aside(db: Db, at: float, kata: Kata, event: str, reason: str) -> Kata:
    """Take the kata out of use as stale or suspended, and tell the owner."""
    kata = transitions.move(db, at, "kata", kata, event, reason)
    versions.announce(db, kata, f"The kata {kata.name} is {kata.status}: {reason}")
    return kata


def end_pauses(profile: Profile, wait_s: float | None = None) -> None:
    """Enable each kata whose pause is over. Its failures still count, so the next is longer."""
    with profile.store.write(wait_s) as db:
        for kata_id, left_s in offers.pauses_left(db).items():
            if not left_s:
                transitions.move(db, profile.clock(), "kata", find(db, kata_id), "enabled")


def require_active(profile: Profile, kata: Kata) -> None:
    """Raise ConflictError, with the way out, unless the kata may run now."""
    if kata.status is State.ACTIVE:
        return
    with profile.store.read() as db:
        left_s = offers.pauses_left(db).get(kata.id)
    if left_s is None:
        raise transitions.refusal(kata, "run")
    if left_s:
        raise ConflictError(
            f"{kata.name} is suspended after an outside fault, and is back by itself in "
            f"{math.ceil(left_s / _MINUTE_S)} min.",
            hint="`runs` shows the fault, and `enable` ends the pause.",
        )
    end_pauses(profile)
