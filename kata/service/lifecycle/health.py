"""Taking a kata out of use when it keeps failing."""

from ...model.run import Run, Status
from ...store import katas
from ...store.database import Db
from ...store.katas import Kata, State
from . import transitions, versions
from .lookup import find

SUSPEND_AFTER = 3
# Bad inputs, denials and interrupts say nothing about the kata.
_FAILURES = (Status.FAILED, Status.TIMED_OUT, Status.UNEXPECTED)


def note_run(db: Db, at: float, kata_id: int, version: int, run: Run) -> None:
    kata = find(db, kata_id)
    if kata.version != version:
        return
    if run.succeeded and (kata.failures or kata.misfits):
        katas.update(db, kata, failures=0, misfits=())
    elif run.status in _FAILURES:
        kata = katas.update(db, kata, failures=kata.failures + 1)
        if kata.failures >= SUSPEND_AFTER and kata.status is State.ACTIVE:
            set_aside(db, at, kata, "suspended", f"its last {kata.failures} runs failed")


def set_aside(db: Db, at: float, kata: Kata, event: str, reason: str) -> Kata:
    kata = transitions.move(db, at, "kata", kata, event, reason)
    versions.announce(db, kata, f"The kata {kata.name} is {kata.status}: {reason}")
    return kata
