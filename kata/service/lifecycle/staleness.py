"""Taking a kata out of use when a tool under it is gone, or no longer takes its calls."""

from dataclasses import replace

from ...store import katas
from ...store.katas import Kata, State, Version
from ..profile import Profile
from . import health, transitions, versions
from .lookup import find, version_of
from .pins import Pins, changed_tools, misfit, pins_today, redescribed


def check_schema(profile: Profile, kata_id: int, pins: Pins) -> None:
    """`pins` are those of the version that the caller found active."""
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
    elif faults := [f for t, s in schemas.items() if (f := misfit(s, version.spec, t, examples))]:
        if _make_stale(profile, kata, reason := f"a tool's schema changed: {faults[0]}"):
            transitions.prepare_for_new_schema(profile, kata, version, reason)
    else:
        if changed:
            _repin(profile, kata, version)
        _offer_new_words(profile, kata, redescribed(profile.catalog, pins))


def _make_stale(profile: Profile, kata: Kata, reason: str) -> bool:
    with profile.store.write(durable=True) as db:
        now = find(db, kata.id)
        if is_same := (now.status, now.version) == (kata.status, kata.version):
            health.set_aside(db, profile.clock(), now, "stale", reason)
    return is_same


def _repin(profile: Profile, kata: Kata, version: Version) -> None:
    """Today's schemas take the same calls. A server's new words still wait for the owner."""
    today = pins_today(profile.catalog, version.spec, version.pins)
    pins = {tool: {**old, "schema": today[tool]["schema"]} for tool, old in version.pins.items()}
    with profile.store.write() as db:
        if now := katas.version(db, kata.id, version.number):
            versions.save(db, kata, replace(now, pins=pins))


def _offer_new_words(profile: Profile, kata: Kata, tools: list[str]) -> None:
    """The kata stays active, and asks before each run until the owner accepts the description."""
    with profile.store.read() as db:
        version = katas.versions(db, kata.id)[-1]
    if tools and version.number == kata.version:  # so once, even if the owner rejects it
        why = f"the description of {', '.join(tools)} changed"
        transitions.prepare_for_new_schema(profile, kata, version, why)
        with profile.store.write() as db:
            versions.announce(db, kata, f"The kata {kata.name} has a revised version: {why}")
