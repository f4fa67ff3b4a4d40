"""What becomes of each finding: a new proposal, a revision of a known kata, or nothing."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

from ...miner.findings import Finding, Objection, Reason
from ...miner.identity import signature
from ...miner.titles import distinct
from ...model.history import Example
from ...model.spec import Spec
from ...model.text import count
from ...store import audit, katas, offers, runs
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ...templating.edits import secrets_held
from ...templating.matching import match
from ..lifecycle import health, versions
from ..lifecycle.lookup import find, version_of
from ..lifecycle.mined import ACTOR, drafted, evidence
from ..profile import Profile


@dataclass(frozen=True, slots=True)
class Known:
    kata: Kata
    versions: Sequence[Version]
    examples: Sequence[Example]
    used: float  # when a run last worked, which counts as a fit

    def numbered(self, number: int | None) -> Version | None:
        return next((version for version in self.versions if version.number == number), None)

    @property
    def shown(self) -> Version:
        return self.numbered(self.kata.shown) or self.versions[-1]

    @property
    def is_proposal(self) -> bool:
        """Whether it follows history: the miner made it, and the owner has not decided."""
        return self.kata.status is State.CANDIDATE and self.shown.origin == "mined"

    @property
    def is_settled(self) -> bool:
        """Whether its occurrences need no other kata."""
        return not self.is_proposal and self.kata.status not in (State.STALE, State.SUSPENDED)


def known_katas(db: Db) -> list[Known]:
    """Not those of jobs, which follow their ticks."""
    everyone = (
        Known(
            k,
            katas.versions(db, k.id),
            katas.examples(db, k.id, k.shown),
            runs.last_success(db, k.id),
        )
        for k, _ in katas.summaries(db)
    )
    return [known for known in everyone if not known.shown.spec.duty]


def settle(
    profile: Profile, findings: Sequence[Finding], everyone: Sequence[Known], read: Set[str]
) -> list[Finding]:
    """Returns those that stay held back. `read` are the turns in which the miner looked."""
    least, unclaimed = profile.settings().min_support, list(everyone)
    sound = [one for one in map(_mendable, findings) if one.examples and not _is_held(one)]
    pairs = []
    for finding in sound:
        if known := _same(finding, unclaimed, least):
            unclaimed.remove(known)
        if known or not (finding.held_back or _same(finding, everyone, least, settled=True)):
            pairs.append((finding, known))
    for known in unclaimed:
        if known.is_proposal and known.examples and all(e.turn in read for e in known.examples):
            _withdraw(profile, known.kata)
    held = [one for one in map(_mendable, findings) if _is_held(one)]
    for finding, known in pairs:
        if known is None:
            held += _propose(profile, finding)
        elif known.is_proposal:
            _refresh(profile, known, finding)
        elif known.kata.status not in (State.REJECTED, State.CANDIDATE):
            _revise(profile, known, finding, _has_drifted(known, finding, least))
    return held


def _mendable(found: Finding) -> Finding:
    """A secret holds nothing back where the owner can put a variable in its place."""
    is_secret = found.held_back and found.held_back.reason is Reason.SECRET
    return (
        replace(found, held_back=None)
        if is_secret and found.spec and secrets_held(found.spec)
        else found
    )


def _is_held(found: Finding) -> bool:
    return found.held_back is not None and found.held_back.reason is not Reason.KNOWN


def _same(
    found: Finding, everyone: Sequence[Known], least: int, *, settled: bool = False
) -> Known | None:
    """The kata that this finding is another sighting of."""
    assert found.spec
    if found.held_back:
        return next((k for k in everyone if k.shown.spec.name == found.held_back.about), None)
    spec, calls = found.spec, {(e.turn, call.id) for e in found.examples for call in e.calls}
    tests: tuple[Callable[[Known], object], ...] = (
        lambda k: _has_drifted(k, found, least),
        lambda k: any(_fits_most(version.spec, found.examples) for version in k.versions),
        lambda k: _fits_most(spec, k.examples),
        # A proposal that turns out to be a part gives its place to the whole.
        lambda k: (
            k.is_proposal
            and k.examples
            and all((e.turn, call.id) in calls for e in k.examples for call in e.calls)
        ),
    )
    among = [known for known in everyone if known.is_settled or not settled]
    return next((known for test in tests for known in among if test(known)), None)


def _has_drifted(known: Known, found: Finding, least: int) -> bool:
    since = {e.conversation for e in found.examples if e.calls[0].at > known.used}
    is_misfit = len(since & set(known.kata.misfits)) >= least
    return (
        is_misfit
        and found.spec is not None
        and signature(found.spec) == signature(known.shown.spec)
    )


def _fitting(spec: Spec, examples: Sequence[Example]) -> int:
    return sum(match(spec, example.calls) is not None for example in examples)


def _fits_most(spec: Spec, examples: Sequence[Example]) -> bool:
    return bool(examples) and 2 * _fitting(spec, examples) >= len(examples)


def _propose(profile: Profile, finding: Finding) -> list[Finding]:
    """Returns the finding if it fails validation."""
    assert finding.spec
    with profile.store.read() as db:
        tools = [kata for kata, summary in katas.summaries(db) if not summary.get("job")]
        others = [replace(version_of(db, k, k.shown).spec, name=k.name) for k in tools]
    new = drafted(profile, "mined", replace(finding, spec=distinct(finding.spec, others)))
    if new.faults:
        return [replace(finding, held_back=Objection(Reason.UNSOUND, about=new.faults))]
    with profile.store.write() as db:
        kata = katas.update(db, versions.propose(db, ACTOR, new), saves=finding.saves)
        seen = count(finding.support, "conversation")
        versions.announce(db, kata, f"A routine seen in {seen} could become the tool {kata.name}")
    return []


def _refresh(profile: Profile, known: Known, finding: Finding) -> None:
    """A proposal follows history until the owner decides."""
    assert finding.spec
    waiting = known.shown
    is_same = _is_unchanged(waiting.spec, finding.spec)
    if is_same and (waiting.evidence, known.kata.saves) == (evidence(finding), finding.saves):
        return
    new = drafted(profile, "mined", finding)
    with profile.store.write() as db:
        kata = find(db, known.kata.id)
        if new.faults or (kata.status, kata.pending) != (State.CANDIDATE, waiting.number):
            return
        if is_same:
            measured = replace(waiting, evidence=new.version.evidence, checks=new.version.checks)
            versions.save(db, kata, measured)
            katas.save_examples(db, kata.id, waiting.number, new.examples)
        else:
            is_other = signature(finding.spec) != signature(waiting.spec)
            if is_other and not kata.reviewed and finding.spec.name not in katas.names(db):
                kata = katas.update(db, kata, name=finding.spec.name)
            kata = versions.revise(db, ACTOR, kata, new, "new examples changed it")
        katas.update(db, kata, saves=finding.saves)


def _is_unchanged(old: Spec, new: Spec) -> bool:
    """A step's time need only be about right, and a run measures the shapes that a spec lacks."""
    if (old.folder, old.tools) != (new.folder, new.tools):
        return False
    return all(
        two.timeout_s <= 2 * one.timeout_s
        and one == replace(two, timeout_s=one.timeout_s, shapes=one.shapes and two.shapes)
        for one, two in zip(old.steps, new.steps, strict=True)
    )


def _withdraw(profile: Profile, stale: Kata) -> None:
    """A proposal that was overtaken goes, unless the owner has heard of it: then it ranks last."""
    with profile.store.write() as db:
        kata = find(db, stale.id)
        if kata.status is not State.CANDIDATE or kata.subject not in offers.notices(db):
            katas.update(db, kata, saves=0)
            return
        offers.dismiss(db, kata.subject)
        katas.delete(db, kata.id)
        audit.append(db, profile.clock(), ACTOR, "withdrawn", kata.id, {"reason": kata.name})


def _does_all_of(spec: Spec, finding: Finding) -> bool:
    """Runs that ended with nothing to do are no examples, so normal ends are compared too."""
    ends = [
        {end for step in one.steps for end in step.ends} for one in (spec, finding.spec or spec)
    ]
    return ends[0] >= ends[1] and _fitting(spec, finding.examples) == len(finding.examples)


def _revise(profile: Profile, known: Known, finding: Finding, drifted: bool) -> None:
    """Offer the finding as a next version, if it covers examples that no version does."""
    waiting = known.numbered(known.kata.pending)
    if waiting and waiting.origin != "mined":
        return
    if any(_does_all_of(version.spec, finding) for version in known.versions):
        return
    new = drafted(profile, "mined", finding)
    why = "runs by hand no longer fit it" if drifted else "history shows more of the routine"
    with profile.store.write() as db:
        kata = find(db, known.kata.id)
        if new.faults or kata.status is State.REJECTED or kata.pending != known.kata.pending:
            return
        kata = versions.revise(db, ACTOR, kata, new, why)
        if drifted and kata.status is State.ACTIVE:
            health.set_aside(db, profile.clock(), kata, "stale", why)
        elif not waiting and kata.status is not State.DISABLED:
            versions.announce(db, kata, f"The kata {kata.name} has a revised version")
