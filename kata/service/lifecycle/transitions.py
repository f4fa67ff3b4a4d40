"""The six states, and every move between them."""

from collections.abc import Sequence
from dataclasses import replace

from ...model.errors import ConflictError, InvalidError
from ...model.history import Json
from ...model.text import one_line
from ...store import audit, katas, offers
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ...templating.codec import NAME
from ..profile import Profile
from . import validation, versions
from .lookup import PREFIX, RESERVED, find, version_of
from .pins import pins_today

_OFF = (State.STALE, State.SUSPENDED, State.DISABLED)
# For each event: the states that it may start from, and the state that it ends in.
TRANSITIONS: dict[str, tuple[tuple[State, ...], State]] = {
    "approved": ((State.CANDIDATE, State.ACTIVE, *_OFF), State.ACTIVE),
    "rejected": ((State.CANDIDATE, *_OFF), State.REJECTED),
    "disabled": ((State.ACTIVE, State.STALE, State.SUSPENDED), State.DISABLED),
    "enabled": (_OFF, State.ACTIVE),
    "rolled_back": ((State.ACTIVE, *_OFF), State.ACTIVE),
    "stale": ((State.ACTIVE,), State.STALE),
    "suspended": ((State.ACTIVE,), State.SUSPENDED),
}
_WAY_OUT = {
    State.CANDIDATE: "It is a proposal: `approve` or `reject` it.",
    State.ACTIVE: "`disable` turns it off.",
    State.STALE: "`review` shows why.",
    State.SUSPENDED: "`runs` shows why, and `enable` turns it on again.",
    State.DISABLED: "`enable` turns it on again.",
    State.REJECTED: "`reopen` takes the rejection back.",
}


def require(kata: Kata, event: str) -> None:
    if kata.status not in TRANSITIONS[event][0]:
        raise refusal(kata, event.replace("_", " "))


def refusal(kata: Kata, done: str) -> ConflictError:
    state = "a candidate" if kata.status is State.CANDIDATE else kata.status
    return ConflictError(f"{kata.name} is {state}, so it cannot be {done}. {_WAY_OUT[kata.status]}")


def move(
    db: Db, at: float, actor: str, kata: Kata, event: str, reason: str = "", **changes: Json
) -> Kata:
    require(kata, event)
    moved = katas.update(db, kata, status=TRANSITIONS[event][1], reason=reason, **changes)
    detail = {"from": kata.status, "to": moved.status, "version": moved.shown, "reason": reason}
    audit.append(db, at, actor, event, kata.id, detail)
    offers.dismiss(db, kata.subject)
    return moved


def approve(
    profile: Profile, actor: str, reference: str, name: str | None = None, seen: int | None = None
) -> Kata:
    """Approves the version that the owner saw: `seen`, or the last shown at this door."""
    with profile.store.read() as db:
        kata = find(db, reference)
        require(kata, "approved")
        if kata.pending is None:
            raise ConflictError(f"{kata.name} has nothing waiting. {_WAY_OUT[kata.status]}")
        _require_unchanged(kata, seen)
        if not (number := seen or kata.reviewed.get(actor, kata.pending)):
            raise ConflictError(
                f"Version {kata.pending} of {kata.name} waits, which is not the one that you "
                f"reviewed here. `review {kata.id}` shows it."
            )
        version = version_of(db, kata, number)
    if name is not None:
        version = replace(version, spec=replace(version.spec, name=valid_name(name)))
    return _activate(profile, actor, kata, version, "approved")


def _require_unchanged(kata: Kata, seen: int | None) -> None:
    if seen is not None and seen != (now := kata.pending or kata.version):
        raise ConflictError(
            f"{kata.name} has changed: version {now} is the one to judge, not version {seen}. "
            "Review it again."
        )


def _decided(kata: Kata, number: int, actor: str | None = None) -> dict[str, int]:
    """The other doors that showed this version, or an earlier one, must review again."""
    others = {door: shown for door, shown in kata.reviewed.items() if door != actor}
    return {door: shown if shown > number else 0 for door, shown in others.items()}


def reject(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Of a kata that was approved before, it declines the waiting version if there is one."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        _require_unchanged(kata, seen)
        if not (kata.version and kata.pending):
            kata = move(db, profile.clock(), actor, kata, "rejected")
            return _set_trust(db, profile.clock(), actor, kata, None)
        detail = {"version": kata.pending}
        audit.append(db, profile.clock(), actor, "revision_rejected", kata.id, detail)
        offers.dismiss(db, kata.subject)
        return katas.update(db, kata, pending=None, reviewed=_decided(kata, kata.pending, actor))


def reopen(profile: Profile, actor: str, reference: str) -> Kata:
    """Takes back the rejection of a kata, or of its newest version. It turns nothing on."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        changes: Json
        if kata.status is State.REJECTED:
            changes = {"status": State.DISABLED if kata.version else State.CANDIDATE}
        elif declined := declined_version(kata, katas.versions(db, kata.id)):
            changes = {"pending": declined}
        else:
            raise ConflictError(f"Nothing of {kata.name} is rejected. {_WAY_OUT[kata.status]}")
        now = katas.update(db, kata, **changes)
        detail = {"from": kata.status, "to": now.status, "version": now.pending or now.shown}
        audit.append(db, profile.clock(), actor, "reopened", kata.id, detail)
        return now


def declined_version(kata: Kata, every: Sequence[Version]) -> int | None:
    return None if kata.pending or every[-1].approved is not None else every[-1].number


def delete(profile: Profile, actor: str, reference: str) -> Kata:
    """With its versions, examples and runs. Returns the kata as it was."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        if kata.status is State.ACTIVE:
            raise refusal(kata, "deleted")
        detail = {"from": kata.status, "version": kata.shown}
        audit.append(db, profile.clock(), actor, "deleted", kata.id, detail)
        offers.dismiss(db, kata.subject)
        katas.delete(db, kata.id)
    return kata


def trust(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """The version in use runs without the per-call question, until another takes its place."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        if kata.status is State.CANDIDATE:
            raise ConflictError(
                f"{kata.name} is a proposal. `approve {kata.id} --trust` does both."
            )
        if kata.status is State.REJECTED:
            raise refusal(kata, "trusted")
        if seen not in (None, kata.version):
            raise ConflictError(
                f"Version {kata.version} of {kata.name} is in use, not version {seen}. "
                "Review it again."
            )
        return _set_trust(db, profile.clock(), actor, kata, kata.version)


def untrust(profile: Profile, actor: str, reference: str) -> Kata:
    with profile.store.write(durable=True) as db:
        return _set_trust(db, profile.clock(), actor, find(db, reference), None)


def _set_trust(db: Db, at: float, actor: str, kata: Kata, number: int | None) -> Kata:
    if number != kata.trusted:
        event = "trusted" if number else "untrusted"
        audit.append(db, at, actor, event, kata.id, {"version": number or kata.trusted})
    return katas.update(db, kata, trusted=number)


def disable(profile: Profile, actor: str, reference: str) -> Kata:
    with profile.store.write(durable=True) as db:
        return move(db, profile.clock(), actor, find(db, reference), "disabled")


def enable(profile: Profile, actor: str, reference: str) -> Kata:
    with profile.store.read() as db:
        kata = find(db, reference)
        require(kata, "enabled")
        version = version_of(db, kata, kata.shown)
    return _activate(profile, actor, kata, version, "enabled")


def rollback(profile: Profile, actor: str, reference: str, number: int | None = None) -> Kata:
    """To an approved version; by default the one before the version in use."""
    with profile.store.read() as db:
        kata = find(db, reference)
        require(kata, "rolled_back")
        approved = [v.number for v in katas.versions(db, kata.id) if v.approved is not None]
        if number is None and not (number := max([0, *(n for n in approved if n < kata.shown)])):
            raise ConflictError(f"{kata.name} has no earlier version. `disable` turns it off.")
        version = version_of(db, kata, number)
    if version.approved is None:
        raise ConflictError(
            f"Version {number} of {kata.name} was never approved. "
            f"These were: {', '.join(map(str, approved))}."
        )
    if number == kata.version and kata.status is State.ACTIVE:
        raise ConflictError(f"Version {number} of {kata.name} is in use already.")
    return _activate(profile, actor, kata, version, "rolled_back")


def _activate(profile: Profile, actor: str, kata: Kata, version: Version, event: str) -> Kata:
    """Validation takes too long to hold the lock, so the kata must be unchanged afterwards."""
    version = _validated(profile, kata, version, event)
    if version.approved is None:
        pins = pins_today(profile.catalog, version.spec, version.pins)
        version = replace(version, approved=profile.clock(), approved_by=actor, pins=pins)
    with profile.store.write(durable=True) as db:
        now = find(db, kata.id)
        if (now.status, now.version, now.pending) != (kata.status, kata.version, kata.pending):
            raise ConflictError(f"{kata.name} changed just now. Review it again.")
        require_free(db, kata, version.spec.name)
        if version.spec.duty:
            _require_job_free(db, kata, version.spec.duty.job)
        versions.save(db, kata, version)
        changes: Json = {"name": version.spec.name, "version": version.number, "misfits": ()}
        if event == "approved":
            changes["reviewed"] = _decided(now, version.number, actor)
            changes["pending"] = None if kata.pending == version.number else kata.pending
        now = move(db, profile.clock(), actor, now, event, failures=0, **changes)
        return now if now.is_trusted else _set_trust(db, profile.clock(), actor, now, None)


def _require_job_free(db: Db, kata: Kata, job: str) -> None:
    for other, summary in katas.summaries(db):
        if other.id != kata.id and other.status is State.ACTIVE and summary.get("job") == job:
            raise ConflictError(f"{other.name} takes that job already. `disable {other.id}` first.")


def _validated(profile: Profile, kata: Kata, version: Version, event: str) -> Version:
    with profile.store.read() as db:
        examples = katas.examples(db, kata.id, version.number)
    results = validation.checked(profile, version, examples, connect=True)
    if not (failed := validation.failures(results)):
        return replace(version, checks=results)
    raise ConflictError(
        f"{kata.name} cannot be {event.replace('_', ' ')}: it fails {failed}. "
        f"`review {kata.id}` shows all the checks."
    )


def prepare_for_new_schema(profile: Profile, kata: Kata, version: Version, why: str) -> None:
    """The same steps without pins, so that they are checked against today's schemas."""
    with profile.store.read() as db:
        examples = katas.examples(db, kata.id, version.number)
    new = versions.draft(profile, version.origin, version.spec, version.evidence, examples, {})
    with profile.store.write() as db:
        kata = find(db, kata.id)
        if kata.pending in (None, version.number):
            kata = versions.revise(db, "kata", kata, new, why)
        katas.update(db, kata, reviewed=_decided(kata, version.number))


def valid_name(text: str) -> str:
    name = text.strip().lower().replace("-", "_").removeprefix(PREFIX)
    if not NAME.fullmatch(name) or RESERVED.fullmatch(name):
        raise InvalidError(
            f'"{one_line(text, 80)}" cannot name a tool. Start with a letter and use up to 59 '
            "letters, digits and underscores, as in deploy_preview."
        )
    return name


def require_free(db: Db, kata: Kata, name: str) -> None:
    if (other := katas.named(db, name)) and other.id != kata.id:
        raise ConflictError(f"Kata {other.id} is named {name} already. Choose another name.")
