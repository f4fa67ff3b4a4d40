"""Moves a kata between its six states, as its owner decides.

A decision takes `seen`, the version that the owner has on screen, and is refused if another has
taken its place.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...model.errors import ConflictError, InvalidError
from ...model.history import Json
from ...model.text import one_line
from ...store import audit, job_ticks, katas, offers
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ...templating.codec import NAME
from ..profile import Profile
from . import validation, versions
from .pins import pins_today
from .versions import PREFIX, RESERVED, find, version_of

_OFF = (State.STALE, State.SUSPENDED, State.DISABLED)
# For each event: the states that it may start from, and the state that it ends in.
TRANSITIONS: dict[str, tuple[tuple[State, ...], State]] = {
    "approved": ((State.CANDIDATE, State.ACTIVE, *_OFF), State.ACTIVE),
    "rejected": ((State.CANDIDATE, *_OFF), State.REJECTED),
    "disabled": ((State.ACTIVE, State.STALE, State.SUSPENDED), State.DISABLED),
    "enabled": (_OFF, State.ACTIVE),
    "rolled_back": ((State.ACTIVE, *_OFF), State.ACTIVE),
    "stale": ((State.ACTIVE, State.SUSPENDED), State.STALE),
    "suspended": ((State.ACTIVE,), State.SUSPENDED),
}
_NEXT_COMMAND = {
    State.CANDIDATE: "It is a proposal: `approve` or `reject` it.",
    State.ACTIVE: "`disable` turns it off.",
    State.STALE: "`review` shows why.",
    State.SUSPENDED: "`runs` shows why, and `enable` turns it on again.",
    State.DISABLED: "`enable` turns it on again.",
    State.REJECTED: "`reopen` takes the rejection back.",
}
_MUST_REVIEW_AGAIN = 0  # in `Kata.reviewed`, for a door whose version was decided elsewhere


def refusal(kata: Kata, done: str) -> ConflictError:
    """Return the error for something that the kata's state rules out."""
    state = "a candidate" if kata.status is State.CANDIDATE else kata.status
    return ConflictError(
        f"{kata.name} is {state}, so it cannot be {done}.", hint=_NEXT_COMMAND[kata.status]
    )


def move(
    db: Db, at: float, actor: str, kata: Kata, event: str, reason: str = "", **changes: Json
) -> Kata:
    """Put the kata in the state that `event` leads to, and write that to the audit log."""
    _require_state(kata, event)
    moved = katas.update(db, kata, status=TRANSITIONS[event][1], reason=reason, **changes)
    detail = {"from": kata.status, "to": moved.status, "version": moved.shown, "reason": reason}
    audit.append(db, at, actor, event, kata.id, detail)
    offers.dismiss(db, kata.subject)
    return moved


def approve(
    profile: Profile, actor: str, reference: str, name: str | None = None, seen: int | None = None
) -> Kata:
    """Put the waiting version in use. Without `seen`, take the one last shown at this door."""
    with profile.store.read() as db:
        kata = find(db, reference)
        _require_state(kata, "approved")
        if kata.pending is None:
            raise ConflictError(
                f"{kata.name} has nothing waiting.", hint=_NEXT_COMMAND[kata.status]
            )
        _require_seen(kata, seen, kata.pending)
        number = seen or kata.reviewed.get(actor, kata.pending)
        if number == _MUST_REVIEW_AGAIN:
            raise ConflictError(
                f"Version {kata.pending} of {kata.name} waits, which is not the one that you "
                "reviewed here.",
                hint=f"`review {kata.id}` shows it.",
            )
        version = version_of(db, kata, number)
        if kata.reviewed.get(actor) != number:
            _require_alarms_seen(db, kata, version)
    if name is not None:
        version = replace(version, spec=replace(version.spec, name=valid_name(name)))
    return _activate(profile, actor, kata, version, "approved")


def reject(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Reject the kata. If it was approved before and a version waits, reject only that version."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        _require_seen(kata, seen, kata.current)
        if not (kata.version and kata.pending):
            kata = move(db, profile.clock(), actor, kata, "rejected")
            return _set_trust(db, profile.clock(), actor, kata, None)
        detail = {"version": kata.pending}
        audit.append(db, profile.clock(), actor, "revision_rejected", kata.id, detail)
        offers.dismiss(db, kata.subject)
        return katas.update(db, kata, pending=None, reviewed=_outdated(kata, kata.pending, actor))


def discard(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Drop the owner's edits of a proposal, so that it waits as it was proposed."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        _require_seen(kata, seen, kata.current)
        if kata.status is not State.CANDIDATE:
            raise ConflictError(
                f"{kata.name} is no proposal. To drop an edit of it, reject the waiting version."
            )
        proposed = [one for one in katas.versions(db, kata.id) if one.origin != "edited"][-1]
        if proposed.number == kata.pending:
            raise ConflictError(f"{kata.name} waits as it was proposed: it has no edit to discard.")
        audit.append(db, profile.clock(), actor, "edit_discarded", kata.id, {"version": kata.shown})
        name = kata.name if katas.named(db, proposed.spec.name) else proposed.spec.name
        reviewed = _outdated(kata, kata.shown, actor)
        return katas.update(db, kata, name=name, pending=proposed.number, reviewed=reviewed)


def reopen(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Take back the rejection of a kata, or of its newest version. This turns nothing on."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        changes: Json
        if kata.status is State.REJECTED:
            _require_seen(kata, seen, kata.current)
            changes = {"status": State.DISABLED if kata.version else State.CANDIDATE}
        elif declined := declined_version(kata, katas.versions(db, kata.id)):
            _require_seen(kata, seen, declined)
            changes = {"pending": declined}
        else:
            raise ConflictError(
                f"Nothing of {kata.name} is rejected.", hint=_NEXT_COMMAND[kata.status]
            )
        reopened = katas.update(db, kata, **changes)
        detail = {"from": kata.status, "to": reopened.status, "version": reopened.current}
        audit.append(db, profile.clock(), actor, "reopened", kata.id, detail)
        return reopened


def delete(
    profile: Profile,
    actor: str,
    reference: str,
    seen: int | None = None,
    seen_status: str | None = None,
) -> Kata:
    """Remove the kata with its versions, examples and runs, and return it as it was.

    Approval keeps a version's number, so only `seen_status` shows that it came in between.
    """
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        _require_seen(kata, seen, kata.current)
        if seen_status not in (None, kata.status):
            raise ConflictError(f"{kata.name} has changed: it is {kata.status}. Review it again.")
        if kata.status is State.ACTIVE:
            raise refusal(kata, "deleted")
        detail = {"from": kata.status, "version": kata.shown}
        audit.append(db, profile.clock(), actor, "deleted", kata.id, detail)
        offers.dismiss(db, kata.subject)
        katas.delete(db, kata.id)
    return kata


def trust(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Let the version in use run without a question, until another takes its place."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        if kata.status is State.CANDIDATE:
            raise ConflictError(
                f"{kata.name} is a proposal. Approve it first.",
                hint=f"`approve {kata.id} --trust` does both.",
            )
        if kata.status is State.REJECTED:
            raise refusal(kata, "trusted")
        _require_seen(kata, seen, kata.shown)
        return _set_trust(db, profile.clock(), actor, kata, kata.version)


def untrust(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Make the kata ask before each run again."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        _require_seen(kata, seen, kata.shown)
        return _set_trust(db, profile.clock(), actor, kata, None)


def disable(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Turn the kata off. It keeps its versions and its trust."""
    with profile.store.write(durable=True) as db:
        kata = find(db, reference)
        _require_seen(kata, seen, kata.shown)
        return move(db, profile.clock(), actor, kata, "disabled")


def enable(profile: Profile, actor: str, reference: str, seen: int | None = None) -> Kata:
    """Validate the version that was in use, and turn the kata on again."""
    with profile.store.read() as db:
        kata = find(db, reference)
        _require_seen(kata, seen, kata.shown)
        _require_state(kata, "enabled")
        version = version_of(db, kata, kata.shown)
    return _activate(profile, actor, kata, version, "enabled")


def rollback(profile: Profile, actor: str, reference: str, number: int | None = None) -> Kata:
    """Put an approved version back in use: by default, the one before the version in use."""
    with profile.store.read() as db:
        kata = find(db, reference)
        _require_state(kata, "rolled_back")
        approved = [one.number for one in katas.versions(db, kata.id) if one.approved is not None]
        if number is None:
            number = max((one for one in approved if one < kata.shown), default=None)
        if number is None:
            raise ConflictError(
                f"{kata.name} has no earlier version.", hint="`disable` turns it off."
            )
        version = version_of(db, kata, number)
    if version.approved is None:
        raise ConflictError(
            f"Version {number} of {kata.name} was never approved. "
            f"These were: {', '.join(map(str, approved))}."
        )
    if number == kata.version and kata.status is State.ACTIVE:
        raise ConflictError(f"Version {number} of {kata.name} is in use already.")
    return _activate(profile, actor, kata, version, "rolled_back")


def declined_version(kata: Kata, every: Sequence[Version]) -> int | None:
    """Return the newest version's number, if the owner turned it down."""
    newest = every[-1]
    return None if kata.pending or newest.approved is not None else newest.number


def prepare_for_new_schema(profile: Profile, kata: Kata, version: Version, why: str) -> None:
    """Offer the same steps again without pins, so that they are checked against today's schemas."""
    with profile.store.read() as db:
        examples = katas.examples(db, kata.id, version.number)
    new = versions.draft(profile, version.origin, version.spec, version.evidence, examples, {})
    with profile.store.write() as db:
        kata = find(db, kata.id)
        if kata.pending in (None, version.number):
            kata = versions.revise(db, "kata", kata, new, why)
        katas.update(db, kata, reviewed=_outdated(kata, version.number))


def valid_name(text: str) -> str:
    """Return a typed name as Kata stores it, or raise InvalidError."""
    name = text.strip().lower().replace("-", "_").removeprefix(PREFIX)
    if not NAME.fullmatch(name) or RESERVED.fullmatch(name):
        raise InvalidError(
            f'"{one_line(text, 80)}" cannot name a tool. Start with a letter and use up to 59 '
            "letters, digits and underscores, as in deploy_preview."
        )
    return name


def require_free(db: Db, kata: Kata, name: str) -> None:
    """Raise ConflictError if another kata has this name."""
    if (other := katas.named(db, name)) and other.id != kata.id:
        raise ConflictError(f"Kata {other.id} is named {name} already. Choose another name.")


def _require_state(kata: Kata, event: str) -> None:
    if kata.status not in TRANSITIONS[event][0]:
        raise refusal(kata, event.replace("_", " "))


def _require_seen(kata: Kata, seen: int | None, affected: int) -> None:
    if seen not in (None, affected):
        raise ConflictError(
            f"{kata.name} has changed: version {affected} is the one to judge, not version {seen}. "
            "Review it again."
        )


def _require_alarms_seen(db: Db, kata: Kata, version: Version) -> None:
    """Refuse to approve, unseen, a rule that would have hidden the model's news."""
    if not (version.spec.job_rule and version.spec.job_rule.goes_past_the_model):
        return
    outlook = job_ticks.outlook(db, job_ticks.Of(kata.id, version.number))
    if outlook is None:
        problem = "answers results that the model has not passed."
    elif outlook["hidden_alarms"]:
        problem = f"would have hidden news. {' '.join(outlook['hidden_alarms'])}"
    else:
        return
    raise ConflictError(
        f"The rule of {kata.name} {problem}",
        hint=f"`review {kata.id}` shows the rule. After that you can approve it.",
    )


def _require_job_free(db: Db, kata: Kata, job: str) -> None:
    for other, summary in katas.summaries(db):
        if other.id != kata.id and other.status is State.ACTIVE and summary["job"] == job:
            raise ConflictError(
                f"{other.name} takes that job already. Disable kata {other.id} first."
            )


def _outdated(kata: Kata, decided: int, actor: str | None = None) -> dict[str, int]:
    """Return `reviewed` after a decision: doors that showed no later version must look again."""
    return {
        door: shown if shown > decided else _MUST_REVIEW_AGAIN
        for door, shown in kata.reviewed.items()
        if door != actor
    }


def _set_trust(db: Db, at: float, actor: str, kata: Kata, number: int | None) -> Kata:
    if number != kata.trusted:
        event = "trusted" if number else "untrusted"
        audit.append(db, at, actor, event, kata.id, {"version": number or kata.trusted})
    return katas.update(db, kata, trusted=number)


def _activate(profile: Profile, actor: str, kata: Kata, version: Version, event: str) -> Kata:
    """Validate the version and put it in use.

    Validation takes too long to hold the write lock, so the kata is read again afterwards.
    """
    version = _validated(profile, kata, version, event)
    if version.approved is None:
        pins = pins_today(profile.catalog, version.spec, version.pins)
        version = replace(version, approved=profile.clock(), approved_by=actor, pins=pins)
    with profile.store.write(durable=True) as db:
        now = find(db, kata.id)
        if (now.status, now.version, now.pending) != (kata.status, kata.version, kata.pending):
            raise ConflictError(f"{kata.name} changed just now. Review it again.")
        require_free(db, kata, version.spec.name)
        if version.spec.job_rule:
            _require_job_free(db, kata, version.spec.job_rule.job)
        versions.save(db, kata, version)
        changes: Json = {"name": version.spec.name, "version": version.number, "misfits": ()}
        if event == "approved":
            changes["reviewed"] = _outdated(now, version.number, actor)
            changes["pending"] = None if kata.pending == version.number else kata.pending
        now = move(db, profile.clock(), actor, now, event, failures=0, **changes)
        return now if now.is_trusted else _set_trust(db, profile.clock(), actor, now, None)


def _validated(profile: Profile, kata: Kata, version: Version, event: str) -> Version:
    with profile.store.read() as db:
        examples = katas.examples(db, kata.id, version.number)
    results = validation.checked(profile, version, examples, connect=True)
    if failed := validation.failures(results):
        raise ConflictError(
            f"{kata.name} cannot be {event.replace('_', ' ')}: it fails {failed}.",
            hint=f"`review {kata.id}` shows all the checks.",
        )
    return replace(version, checks=results)
