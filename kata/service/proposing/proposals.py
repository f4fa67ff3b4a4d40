"""What becomes of each finding: a new proposal, a revision of a known kata, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...miner.findings import MAX_EXAMPLES, Finding
from ...miner.mining import COVERED, FRAGMENT
from ...miner.scoring import SECRET
from ...model.history import Example
from ...model.spec import Spec
from ...model.text import count
from ...store import audit, katas, offers, runs, turns
from ...store.database import Db
from ...store.katas import Evidence, Kata, State, Version
from ...templating.edits import secrets_held
from ...templating.matching import match
from ..lifecycle import health, versions
from ..lifecycle.lookup import find
from ..lifecycle.pins import Pins, pin
from ..profile import Profile

ACTOR = "kata"


@dataclass(frozen=True, slots=True)
class _Known:
    kata: Kata
    versions: Sequence[Version]
    drifted: bool = False

    def numbered(self, number: int | None) -> Version | None:
        return next((version for version in self.versions if version.number == number), None)


def settle(profile: Profile, finding: Finding, claimed: set[int]) -> Finding:
    """Returns the finding, held back only if it is worth showing as seen but not proposed.

    Findings come best first. `claimed` collects the katas that a better one has spoken for.
    """
    settled = _settled(profile, finding, claimed)
    return replace(settled, held_back=None) if settled.held_back == FRAGMENT else settled


def _settled(profile: Profile, finding: Finding, claimed: set[int]) -> Finding:
    if finding.spec is None:
        return finding
    spec = finding.spec
    if SECRET in (finding.held_back or "") and secrets_held(spec):
        finding = replace(finding, held_back=None)  # the owner can put a variable there
    with profile.store.read() as db:
        known = _known(db, finding, spec, profile.settings().min_support)
    if known is None:
        return finding if finding.held_back else _propose(profile, finding, claimed)
    if known.kata.id not in claimed:
        claimed.add(known.kata.id)
        if known.kata.status is State.CANDIDATE:
            return _refresh(profile, known, finding)
        is_sound = (finding.held_back or COVERED).startswith(COVERED)
        if known.kata.status is not State.REJECTED and is_sound:
            _revise(profile, known, finding)
    return replace(finding, held_back=None)


def drafted(profile: Profile, origin: str, finding: Finding) -> versions.Draft:
    assert finding.spec
    with profile.store.read() as db:
        pins = _recorded_pins(db, finding.examples)
    return versions.draft(profile, origin, finding.spec, _evidence(finding), finding.examples, pins)


def _evidence(found: Finding) -> Evidence:
    return Evidence(
        found.support, found.fit, found.confidence, found.baseline, found.follow_through
    )


def _recorded_pins(db: Db, examples: Sequence[Example]) -> Pins:
    digests = {c.tool: c.schema for e in reversed(examples) for c in e.calls if c.schema}
    schemas = {tool: turns.schema(db, digest) for tool, digest in digests.items()}
    return {tool: pin(schema) for tool, schema in schemas.items() if schema}


def _known(db: Db, finding: Finding, spec: Spec, min_support: int) -> _Known | None:
    """The kata that this finding is another sighting of. One signature can hold several."""
    alike = [_Known(k, katas.versions(db, k.id)) for k in katas.signed(db, finding.signature)]
    for known in alike:
        used = runs.last_success(db, known.kata.id)  # a run that worked counts as a fit
        since = {e.conversation for e in finding.examples if e.calls[0].at > used}
        if len(since & set(known.kata.misfits)) >= min_support:
            return replace(known, drifted=True)
    for known in alike:
        if any(_fits_most(version.spec, finding.examples) for version in known.versions):
            return known
    shown = ((known, katas.examples(db, known.kata.id, known.kata.shown)) for known in alike)
    return next((known for known, examples in shown if _fits_most(spec, examples)), None)


def _fitting(spec: Spec, examples: Sequence[Example]) -> int:
    return sum(match(spec, example.calls) is not None for example in examples)


def _fits_most(spec: Spec, examples: Sequence[Example]) -> bool:
    return bool(examples) and 2 * _fitting(spec, examples) >= len(examples)


def _propose(profile: Profile, finding: Finding, claimed: set[int]) -> Finding:
    new = drafted(profile, "mined", finding)
    if new.faults:
        return replace(finding, held_back=f"it fails {new.faults}")
    with profile.store.write() as db:
        kata = katas.update(db, versions.propose(db, ACTOR, new), saves=finding.saves)
        seen = count(finding.support, "conversation")
        versions.announce(db, kata, f"A routine seen in {seen} could become the tool {kata.name}")
    claimed.add(kata.id)
    return finding


def _refresh(profile: Profile, known: _Known, finding: Finding) -> Finding:
    """A proposal follows history until the owner decides, unless the owner made it."""
    waiting = known.numbered(known.kata.pending)
    if waiting is None or waiting.origin != "mined" or finding.spec is None:
        return replace(finding, held_back=None)
    if finding.held_back:
        return finding if _withdraw(profile, known.kata) else replace(finding, held_back=None)
    is_same = waiting.spec == replace(finding.spec, name=waiting.spec.name)
    is_measured = (waiting.evidence, known.kata.saves) == (_evidence(finding), finding.saves)
    # After one turn the miner reads a smaller sample, which says less about a common routine.
    is_thinner = MAX_EXAMPLES <= finding.support < waiting.evidence.support
    if is_same and (is_measured or is_thinner):
        return finding
    new = drafted(profile, "mined", finding)
    with profile.store.write() as db:
        kata = find(db, known.kata.id)
        if new.faults or (kata.status, kata.pending) != (State.CANDIDATE, waiting.number):
            return finding
        if is_same:
            measured = replace(waiting, evidence=new.version.evidence, checks=new.version.checks)
            versions.save(db, kata, measured)
            katas.save_examples(db, kata.id, waiting.number, new.examples)
        else:
            kata = versions.revise(db, ACTOR, kata, new, "new examples changed it")
        katas.update(db, kata, saves=finding.saves)
    return finding


def _withdraw(profile: Profile, stale: Kata) -> bool:
    """A proposal that was overtaken goes, unless the owner has heard of it: then it ranks last."""
    with profile.store.write() as db:
        kata = find(db, stale.id)
        if kata.status is not State.CANDIDATE or kata.subject not in offers.notices(db):
            katas.update(db, kata, saves=0)
            return False
        offers.dismiss(db, kata.subject)
        katas.delete(db, kata.id)
        audit.append(db, profile.clock(), ACTOR, "withdrawn", kata.id, {"reason": kata.name})
    return True


def _does_all_of(spec: Spec, finding: Finding) -> bool:
    """Runs that ended with nothing to do are no examples, so normal ends are compared too."""
    ends = [
        {end for step in one.steps for end in step.ends} for one in (spec, finding.spec or spec)
    ]
    return ends[0] >= ends[1] and _fitting(spec, finding.examples) == len(finding.examples)


def _revise(profile: Profile, known: _Known, finding: Finding) -> None:
    """Offer the finding as a next version, if it covers examples that no version does."""
    waiting = known.numbered(known.kata.pending)
    if waiting and waiting.origin != "mined":
        return
    if any(_does_all_of(version.spec, finding) for version in known.versions):
        return
    new = drafted(profile, "mined", finding)
    why = "runs by hand no longer fit it" if known.drifted else "history shows more of the routine"
    with profile.store.write() as db:
        kata = find(db, known.kata.id)
        if new.faults or kata.status is State.REJECTED or kata.pending != known.kata.pending:
            return
        kata = versions.revise(db, ACTOR, kata, new, why)
        if known.drifted and kata.status is State.ACTIVE:
            health.set_aside(db, profile.clock(), kata, "stale", why)
        elif not waiting and kata.status is not State.DISABLED:
            versions.announce(db, kata, f"The kata {kata.name} has a revised version")
