"""Checking stored katas once more, after a migration has said that validation became stricter."""

from dataclasses import replace

from ...store import katas
from ...store.database import Db, counter, set_counter
from ...store.katas import Kata, State, Version
from ..profile import Profile
from . import health, validation, versions
from .lookup import version_of

# The checks that say whether a kata does what its examples did. The plainest reason is first.
_EXACTNESS = ("executor_replay", "replay_matches_recorded", "holdout_fit")
_DUE = "recheck_through"  # the counter with the id of the last kata that needs the check


def is_due(db: Db) -> bool:
    return bool(counter(db, _DUE))


def recheck(profile: Profile) -> None:
    """Validate each marked kata anew. One in use that does not repeat its examples goes stale."""
    with profile.store.read() as db:
        if not is_due(db):
            return
        marked = tool_katas(db, counter(db, _DUE))
    for kata in marked:
        _recheck(profile, kata)
    with profile.store.write(durable=True) as db:
        set_counter(db, _DUE, 0)


def tool_katas(db: Db, through: int) -> list[Kata]:
    """Return the katas up to this id, but for rejected ones and those that take a job."""
    return [
        kata
        for kata, summary in katas.summaries(db)
        if kata.id <= through and kata.status is not State.REJECTED and not summary.get("job")
    ]


def inexactness(version: Version) -> str | None:
    """Return how the version departs from its examples, by its stored checks."""
    failed = {
        check["name"]: check["detail"] for check in version.checks if check["status"] == "fail"
    }
    return next((failed[name] for name in _EXACTNESS if name in failed), None)


def _recheck(profile: Profile, kata: Kata) -> None:
    with profile.store.read() as db:
        version = version_of(db, kata, kata.shown)
        examples = katas.examples(db, kata.id, version.number)
        origin = katas.versions(db, kata.id)[0].origin  # an edit keeps the steps that were mined
    checks = validation.checked(profile, replace(version, origin=origin), examples)
    if not (problem := inexactness(replace(version, checks=checks))):
        return
    with profile.store.write(durable=True) as db:
        now = katas.get(db, kata.id)
        if now is None or now.shown != version.number:
            return
        versions.save(db, now, replace(version, checks=checks))
        if now.status in (State.ACTIVE, State.SUSPENDED):
            reason = f"it does not do exactly what its examples did ({problem})"
            health.set_aside(db, profile.clock(), now, "stale", reason)
