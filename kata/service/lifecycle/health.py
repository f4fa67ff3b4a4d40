"""Taking a kata out of use when it keeps failing, or when a tool under it changes."""

from ...model.run import Run, Status
from ...store import katas
from ...store.database import Db
from ...store.katas import Kata, State
from ..profile import Profile
from . import transitions, versions
from .drift import Pins, changed_tools, redescribed
from .lookup import find, version_of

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


def check_schema(profile: Profile, kata_id: int, pins: Pins) -> None:
    """Make the kata stale, with a revision to review, if one of its tools has changed."""
    if not (changed := changed_tools(profile.catalog, pins)):
        _offer_new_words(profile, kata_id, redescribed(profile.catalog, pins))
        return
    with profile.store.write(durable=True) as db:
        kata = find(db, kata_id)
        version = version_of(db, kata, kata.shown)
        if kata.status is not State.ACTIVE or version.pins != pins:
            return
        reason = f"the schema of {', '.join(changed)} changed"
        kata = set_aside(db, profile.clock(), kata, "stale", reason)
    transitions.prepare_for_new_schema(profile, kata, version, reason)


def _offer_new_words(profile: Profile, kata_id: int, tools: list[str]) -> None:
    """The kata stays active, and asks before each run until the owner accepts the description."""
    with profile.store.read() as db:
        kata = find(db, kata_id)
        version = katas.versions(db, kata.id)[-1]
    if tools and version.number == kata.version:  # so once, even if the owner rejects it
        why = f"the description of {', '.join(tools)} changed"
        transitions.prepare_for_new_schema(profile, kata, version, why)
        with profile.store.write() as db:
            versions.announce(db, kata, f"The kata {kata.name} has a revised version: {why}")
