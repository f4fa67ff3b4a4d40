"""Carries whatever Kata proposes unasked through its life: a routine, a plan, a skill, a fact.

A proposal follows history until its owner decides. `advance` holds the rules for every kind, and
`offer` and `withdraw` apply them to katas.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol

from ...miner.findings import Finding, signature
from ...model.history import Example
from ...model.spec import Spec, Step
from ...store import audit, katas, offers, turns
from ...store.database import Db
from ...store.katas import Evidence, Kata, State, Version
from ..profile import Profile
from . import versions
from .pins import Pins, pin

ACTOR = "kata"  # in the audit log, for what Kata does unasked
_TIMEOUT_SLACK = 2  # a step's time limit need only be about right


class Standing(Enum):
    """Says how a fresh draft stands to what is stored of the same kata or lesson."""

    NEW = auto()  # nothing is stored
    SAME = auto()  # this very draft waits for the owner
    CHANGED = auto()  # an older draft waits
    DECIDED = auto()  # nothing waits, since the owner has approved an older draft
    CLOSED = auto()  # the owner rejected it, or a version of the owner's own waits


class Proposal(Protocol):
    """Joins a fresh draft to what is stored of it."""

    @property
    def subject(self) -> str: ...

    def standing(self, db: Db) -> Standing: ...

    def store(self, db: Db) -> None:
        """Make the draft the version that waits for the owner."""

    def refresh(self, db: Db) -> None:
        """Give the waiting version the draft's evidence."""

    def notice(self) -> str | None:
        """Return the line that announces it, or None if the owner need not hear of it."""


def advance(db: Db, proposal: Proposal) -> None:
    """Propose, refresh or revise. The owner hears once of each thing that begins to wait."""
    standing = proposal.standing(db)
    if standing is Standing.CLOSED:
        return
    if standing is Standing.SAME:
        proposal.refresh(db)
    else:
        proposal.store(db)
    if standing is Standing.DECIDED:
        offers.unmark_announced(db, proposal.subject)
    notice = proposal.notice()
    if notice and offers.mark_announced(db, proposal.subject):
        offers.notify(db, proposal.subject, notice)


@dataclass(frozen=True, slots=True)
class Offer:
    """Holds a validated draft of a kata, with what its owner is told about it."""

    draft: versions.Draft
    news: str  # the notice, in which `{name}` stands for the kata's name
    why: str  # for the audit log, if it revises a kata
    saves: float | None = None  # requests; proposals are ranked by it
    drawback: str = ""  # why Kata advises against it; it then ranks last and sends no notice


def drafted(profile: Profile, origin: str, finding: Finding) -> versions.Draft:
    """Return a finding as a validated draft, pinned to the schemas that its examples met."""
    assert finding.spec
    with profile.store.read() as db:
        pins = _recorded_pins(db, finding.examples)
    return versions.draft(profile, origin, finding.spec, evidence(finding), finding.examples, pins)


def evidence(found: Finding) -> Evidence:
    return Evidence(
        found.support, found.fit, found.confidence, found.baseline, found.follow_through
    )


def _recorded_pins(db: Db, examples: Sequence[Example]) -> Pins:
    digests = {c.tool: c.schema for e in reversed(examples) for c in e.calls if c.schema}
    schemas = {tool: turns.schema(db, digest) for tool, digest in digests.items()}
    return {tool: pin(schema) for tool, schema in schemas.items() if schema}


def offer(profile: Profile, kata: Kata | None, new: Offer) -> Kata | None:
    """Store the offer as a new kata, or as the next version of `kata`, and return that kata.

    It stores nothing and returns None if the draft fails validation, or if the owner has closed
    the matter or has decided something since `kata` was read.
    """
    if new.draft.faults:
        return None
    proposal = _KataProposal(kata, new)
    with profile.store.write() as db:
        advance(db, proposal)
    return proposal.stored


def withdraw(profile: Profile, kata: Kata, *, is_sound: bool = False) -> None:
    """Take back a proposal that history no longer gives.

    A sound one that the owner knows of stays, unrecommended, so that its number still works.
    """
    with profile.store.write() as db:
        now = _undecided(db, kata)
        if now is None or now.status is not State.CANDIDATE:
            return
        was_told = offers.is_announced(db, now.subject) and now.subject not in offers.notices(db)
        offers.dismiss(db, now.subject)
        if is_sound and (was_told or now.reviewed):
            katas.update(
                db, now, saves=0, reason="The recent history no longer shows this routine."
            )
            return
        offers.unmark_announced(db, now.subject)
        katas.delete(db, now.id)
        audit.append(db, profile.clock(), ACTOR, "withdrawn", now.id, {"reason": now.name})


def is_unchanged(old: Spec, new: Spec) -> bool:
    """Return whether two specs do the same, whatever their names and descriptions."""
    reworded = replace(
        new, name=old.name, description=old.description, inputs=old.inputs, steps=old.steps
    )
    if reworded != old or len(old.steps) != len(new.steps):
        return False
    return all(map(_is_same_step, old.steps, new.steps))


def _is_same_step(old: Step, new: Step) -> bool:
    has_time = new.timeout_s <= _TIMEOUT_SLACK * old.timeout_s
    return has_time and old == replace(new, timeout_s=old.timeout_s)


def _undecided(db: Db, kata: Kata) -> Kata | None:
    """Return the kata as it is now, unless something was decided about it since it was read."""
    now = katas.get(db, kata.id)
    if now and (now.status, now.version, now.pending) == (kata.status, kata.version, kata.pending):
        return now
    return None


class _KataProposal:
    """Makes an offer a `Proposal`. Afterwards `stored` is the kata that it went into."""

    def __init__(self, kata: Kata | None, new: Offer) -> None:
        self._kata, self._new = kata, new
        self._waiting: Version | None = None
        self.stored: Kata | None = None

    @property
    def subject(self) -> str:
        assert self.stored
        return self.stored.subject

    def standing(self, db: Db) -> Standing:
        if self._kata is None:
            return Standing.NEW
        self._kata = kata = _undecided(db, self._kata)
        if kata is None or kata.status is State.REJECTED:
            return Standing.CLOSED
        if kata.pending is None:
            return Standing.DECIDED
        self._waiting = katas.version(db, kata.id, kata.pending)
        if self._waiting is None or self._waiting.origin != "mined":
            return Standing.CLOSED
        if is_unchanged(self._waiting.spec, self._new.draft.version.spec):
            return Standing.SAME
        return Standing.CHANGED

    def store(self, db: Db) -> None:
        if self._kata is None:
            kata = versions.propose(db, ACTOR, self._new.draft)
        else:
            kata = self._renamed(db, self._kata)
            kata = versions.revise(db, ACTOR, kata, self._new.draft, self._new.why)
        self._rank(db, kata)

    def refresh(self, db: Db) -> None:
        assert self._kata and self._waiting
        fresh = self._new.draft.version
        version = replace(self._waiting, evidence=fresh.evidence, checks=fresh.checks)
        versions.save(db, self._kata, version)
        katas.save_examples(db, self._kata.id, version.number, self._new.draft.examples)
        self._rank(db, self._kata)

    def notice(self) -> str | None:
        assert self.stored
        if self._new.drawback or self.stored.status is State.DISABLED:
            return None
        news = self._new.news.replace("{name}", self.stored.name)
        return f"{news} (/kata review {self.stored.id})."

    def _rank(self, db: Db, kata: Kata) -> None:
        saves = kata.saves if self._new.saves is None else self._new.saves
        reason = self._new.drawback if kata.status is State.CANDIDATE else kata.reason
        self.stored = katas.update(db, kata, saves=saves, reason=reason)

    def _renamed(self, db: Db, kata: Kata) -> Kata:
        """Give an unread proposal the name of its new steps."""
        spec = self._new.draft.version.spec
        if kata.status is not State.CANDIDATE or kata.reviewed or spec.name in katas.names(db):
            return kata
        if self._waiting and signature(spec) != signature(self._waiting.spec):
            return katas.update(db, kata, name=spec.name)
        return kata
