"""What becomes of each finding: a new proposal, a revision of a known kata, or nothing."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

from ...miner.findings import Finding, Objection, Reason
from ...miner.identity import signature
from ...miner.titles import distinct
from ...model.history import Example
from ...model.spec import Spec
from ...model.text import count
from ...store import katas, runs
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ...templating.edits import secrets_held
from ...templating.matching import match
from ..lifecycle import health
from ..lifecycle.lookup import find, version_of
from ..lifecycle.mined import drafted
from ..lifecycle.proposals import Offer, offer, withdraw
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
            withdraw(profile, known.kata, is_sound=True)
    held = [one for one in map(_mendable, findings) if _is_held(one)]
    for finding, known in pairs:
        if known is None:
            held += _propose(profile, finding)
        elif known.is_proposal:
            _propose(profile, finding, known.kata)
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


def _propose(profile: Profile, finding: Finding, kata: Kata | None = None) -> list[Finding]:
    """Returns the finding if it fails validation."""
    assert finding.spec
    if kata is None:
        with profile.store.read() as db:
            tools = [kata for kata, summary in katas.summaries(db) if not summary.get("job")]
            others = [replace(version_of(db, k, k.shown).spec, name=k.name) for k in tools]
        finding = replace(finding, spec=distinct(finding.spec, others))
    new = drafted(profile, "mined", finding)
    if new.faults:
        return [replace(finding, held_back=Objection(Reason.UNSOUND, about=new.faults))]
    seen = count(finding.support, "conversation")
    news = f"A routine seen in {seen} could become the tool {{name}}"
    offer(profile, kata, Offer(new, news, "new examples changed it", finding.saves))
    return []


def _does_all_of(spec: Spec, finding: Finding) -> bool:
    """Runs that ended with nothing to do are no examples, so normal ends are compared too."""
    ends = [
        {end for step in one.steps for end in step.ends} for one in (spec, finding.spec or spec)
    ]
    return ends[0] >= ends[1] and _fitting(spec, finding.examples) == len(finding.examples)


def _revise(profile: Profile, known: Known, finding: Finding, drifted: bool) -> None:
    """Offer the finding as a next version, if it covers examples that no version does."""
    if any(_does_all_of(version.spec, finding) for version in known.versions):
        return
    why = "runs by hand no longer fit it" if drifted else "history shows more of the routine"
    news = "The kata {name} has a revised version"
    kata = offer(profile, known.kata, Offer(drafted(profile, "mined", finding), news, why))
    if kata and drifted:
        with profile.store.write() as db:
            if (kata := find(db, kata.id)).status is State.ACTIVE:
                health.set_aside(db, profile.clock(), kata, "stale", why)
