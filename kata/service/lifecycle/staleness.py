"""Makes a kata stale when a tool no longer takes its calls, or it fails a stricter validation."""

from dataclasses import replace

from ...store import katas
from ...store.database import Db, counter, set_counter
from ...store.katas import Kata, State, Version
from ..profile import Profile
from . import health, transitions, validation, versions
from .pins import Pins, changed_tools, misfit, pins_today, redescribed
from .versions import find, version_of

# The checks that say whether a kata does what its examples did. The plainest reason is first.
_EXACTNESS = ("executor_replay", "replay_matches_recorded", "holdout_fit")
_DUE = "recheck_through"  # the counter with the id of the last kata that needs the check


def check_schema(profile: Profile, kata_id: int, pins: Pins) -> None:
    """Compare the kata with today's tools. The caller read `pins` from its active version."""
    changed = changed_tools(profile.catalog, pins)
    with profile.store.read() as db:
        kata = find(db, kata_id)
        version = version_of(db, kata, kata.shown)
        examples = katas.examples(db, kata.id, version.number) if changed else ()
    if not profile.catalog or kata.status is not State.ACTIVE or version.pins != pins:
        return
    schemas = {tool: profile.catalog.peek(tool) for tool in changed}
    if gone := [tool for tool, schema in schemas.items() if not schema]:
        _make_stale(profile, kata, f"this Hermes no longer has the tool {', '.join(gone)}")
        return
    for tool, schema in schemas.items():
        if fault := misfit(schema, version.spec, tool, examples):
            reason = f"a tool's schema changed: {fault}"
            if _make_stale(profile, kata, reason):
                transitions.prepare_for_new_schema(profile, kata, version, reason)
            return
    if changed:
        _repin(profile, kata, version)
    _offer_new_description(profile, kata, redescribed(profile.catalog, pins))


def _make_stale(profile: Profile, kata: Kata, reason: str) -> bool:
    """Return False, and change nothing, if another process moved the kata meanwhile."""
    with profile.store.write(durable=True) as db:
        now = find(db, kata.id)
        if is_same := (now.status, now.version) == (kata.status, kata.version):
            health.set_aside(db, profile.clock(), now, "stale", reason)
    return is_same


def _repin(profile: Profile, kata: Kata, version: Version) -> None:
    """Pin today's schemas, which take the same calls. A new description still needs the owner."""
    today = pins_today(profile.catalog, version.spec, version.pins)
    pins = {tool: {**old, "schema": today[tool]["schema"]} for tool, old in version.pins.items()}
    with profile.store.write() as db:
        if now := katas.version(db, kata.id, version.number):
            versions.save(db, kata, replace(now, pins=pins))


def _offer_new_description(profile: Profile, kata: Kata, tools: list[str]) -> None:
    """Offer a revised version. Until the owner approves it, the kata asks before each run."""
    with profile.store.read() as db:
        version = katas.versions(db, kata.id)[-1]
    if tools and version.number == kata.version:  # so once, even if the owner rejects it
        why = f"the description of {', '.join(tools)} changed"
        transitions.prepare_for_new_schema(profile, kata, version, why)
        with profile.store.write() as db:
            versions.announce(db, kata, f"The kata {kata.name} has a revised version: {why}")


def is_due(db: Db) -> bool:
    """Return whether an upgrade has marked katas to be validated again."""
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
        if kata.id <= through and kata.status is not State.REJECTED and not summary["job"]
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
