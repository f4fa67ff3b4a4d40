"""Mines the stored history, and gives each finding to a known kata or to a new proposal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from ...miner.findings import Finding, Objection, Reason, signature, step_heads
from ...miner.history import Conversation, History
from ...miner.mining import findings
from ...miner.titles import distinct
from ...model.history import Example
from ...model.spec import Rules, Spec
from ...model.text import count
from ...store import held_back, katas, runs, symbols, turns
from ...store.katas import Kata, State, Version
from ...templating.edits import secrets_held
from ...templating.matching import match
from ..lifecycle import health
from ..lifecycle.proposals import Offer, drafted, is_unchanged, offer, withdraw
from ..lifecycle.versions import find, version_of
from ..profile import Profile
from .not_proposed import explained, why_not_recommended

_TRIED = 4  # examples that decide whether a spec and some examples are of one routine


class _Known:
    """A kata that is a tool, or could become one."""

    def __init__(self, profile: Profile, kata: Kata, shown: Version) -> None:
        self._profile, self.kata, self.shown = profile, kata, shown
        # It follows history while the miner made it and the owner has not decided.
        self.is_proposal = kata.status is State.CANDIDATE and shown.origin == "mined"
        self.needs_a_kata = self.is_proposal or kata.status in (State.STALE, State.SUSPENDED)

    @cached_property
    def versions(self) -> list[Version]:
        with self._profile.store.read() as db:
            return katas.versions(db, self.kata.id)

    @cached_property
    def always_runs(self) -> set[str]:
        return _runs(self.shown.spec, optional=False)

    def examples(self) -> Sequence[Example]:
        with self._profile.store.read() as db:
            return katas.examples(db, self.kata.id, self.kata.shown)

    def has_drifted(self, found: Finding) -> bool:
        """Return whether runs by hand have left it for the finding, since a run last worked."""
        least = self._profile.settings().min_support
        if len(self.kata.misfits) < least or not found.spec:
            return False
        with self._profile.store.read() as db:
            used = runs.last_success(db, self.kata.id)
        since = {one.conversation for one in found.examples if one.calls[0].at > used}
        is_misfit = len(since.intersection(self.kata.misfits)) >= least
        return is_misfit and signature(found.spec) == signature(self.shown.spec)


def _known_katas(profile: Profile) -> list[_Known]:
    with profile.store.read() as db:
        tools = [kata for kata, summary in katas.summaries(db) if not summary["job"]]
        return [_Known(profile, kata, version_of(db, kata, kata.shown)) for kata in tools]


def recommended(profile: Profile) -> list[Spec]:
    """Return the proposals that Kata recommends, best first."""
    own = [one for one in _known_katas(profile) if one.is_proposal and one.kata.recommended]
    own.sort(key=lambda one: -one.kata.saves)
    return [replace(one.shown.spec, name=one.kata.name) for one in own]


def stored_history(profile: Profile, rules: Rules) -> History:
    """Return all the history that is kept. It holds symbols, and loads calls on demand."""

    def load(name: str) -> Conversation:
        with profile.store.read() as db:
            return Conversation(turns.of_conversation(db, name), rules.tool_effects)

    with profile.store.read() as db:
        return History(symbols.lines(db), load, symbols.model_requests(db))


def mine_all(profile: Profile, rules: Rules) -> None:
    """Bring every proposal, and the list of what is not proposed, in line with history."""
    history, known = stored_history(profile, rules), _known_katas(profile)
    decided = [one.shown.spec for one in known if not one.needs_a_kata]
    proposer = _Proposer(profile, known)
    held = proposer.store_all(findings(history, rules, decided))
    kept = {line.turn for line in history.lines}
    for one in proposer.unclaimed:
        # A proposal stays when its history has merely expired.
        if one.is_proposal and (own := one.examples()) and all(e.turn in kept for e in own):
            withdraw(profile, one.kata, is_sound=True)
    with profile.store.write() as db:
        held_back.clear(db)
        held_back.add(db, profile.clock(), [explained(found, rules) for found in held])


def mine_new(profile: Profile, rules: Rules, after_turn: int) -> None:
    """Look only at the routines that the turns after this one add much to."""
    history, known = stored_history(profile, rules), _known_katas(profile)
    new = {line for line in history.lines if int(line.turn) > after_turn}
    standing = [one.shown.spec for one in known if one.is_proposal or not one.needs_a_kata]
    proposer = _Proposer(profile, known, is_partial=True)
    held = proposer.store_all(findings(history, rules, standing, new))
    with profile.store.write() as db:
        held_back.remove_in(db, proposer.proposed_in)
        held_back.add(db, profile.clock(), [explained(found, rules) for found in held])


class _Proposer:
    """Stores findings as they come. Each known kata takes at most one."""

    def __init__(self, profile: Profile, known: Sequence[_Known], is_partial: bool = False) -> None:
        self._profile, self._known, self._is_partial = profile, known, is_partial
        self.unclaimed = list(known)
        self.proposed_in: set[str] = set()  # the turns of the new proposals' examples

    def store_all(self, found: Iterable[Finding]) -> list[Finding]:
        """Store each finding, and return those that stay held back."""
        held = []
        for finding in map(_mendable, found):
            if finding.held_back and finding.held_back.reason is not Reason.KNOWN:
                held.append(replace(finding, examples=()))
            elif faults := self._store(finding):
                unsound = Objection(Reason.UNSOUND, about=f"it fails {faults}")
                held.append(replace(finding, held_back=unsound, examples=()))
        return held

    def _store(self, finding: Finding) -> str:
        """Return the checks that the finding fails, if it was to become a proposal."""
        if known := _same(finding, self.unclaimed):
            self.unclaimed.remove(known)
            # A search of new turns alone may have seen only a corner of a known routine.
            if self._is_partial and finding.support < known.shown.evidence.support:
                return ""
            if known.is_proposal:
                return self._propose(finding, known.kata)
            if known.kata.status is not State.CANDIDATE:
                _revise(self._profile, known, finding)
            return ""
        decided = [one for one in self._known if not one.needs_a_kata]
        if finding.held_back or _same(finding, decided):
            return ""
        self.proposed_in.update(example.turn for example in finding.examples)
        return self._propose(_with_free_name(self._profile, finding), None)

    def _propose(self, finding: Finding, kata: Kata | None) -> str:
        seen = count(finding.support, "conversation")
        news = f"A routine seen in {seen} could become the tool {{name}}"
        draft = drafted(self._profile, "mined", finding)
        drawback = why_not_recommended(finding.drawback)
        new = Offer(draft, news, "new examples changed it", finding.saves, drawback=drawback)
        if kata and self._is_partial:  # only a whole search can rank it among the others
            new = replace(new, saves=None, drawback=kata.reason)
        offer(self._profile, kata, new)
        return draft.faults


def _mendable(found: Finding) -> Finding:
    """Release a finding with a secret, if the owner can put a variable in its place."""
    is_secret = found.held_back and found.held_back.reason is Reason.SECRET
    if is_secret and found.spec and secrets_held(found.spec):
        return replace(found, held_back=None)
    return found


def _with_free_name(profile: Profile, found: Finding) -> Finding:
    assert found.spec
    with profile.store.read() as db:
        names = [name for name in katas.names(db) if name.startswith(found.spec.name)]
        alike = [find(db, name) for name in names]
        taken = {kata.name: version_of(db, kata, kata.shown).spec for kata in alike}
    return replace(found, spec=distinct(found.spec, taken))


def _runs(spec: Spec, *, optional: bool) -> set[str]:
    """Return the tools and programs that a spec runs, with its optional steps or without."""
    steps = zip(step_heads(spec), spec.steps, strict=True)
    return {run for head, step in steps if optional or not step.when for run in head[1:] or head}


def _same(found: Finding, among: Sequence[_Known]) -> _Known | None:
    """Return the kata that this finding belongs to, if there is one."""
    if found.held_back:
        return next((one for one in among if one.shown.spec.name == found.held_back.about), None)
    spec = found.spec
    assert spec
    tests: tuple[Callable[[_Known], bool], ...] = (
        lambda one: one.has_drifted(found),
        lambda one: is_unchanged(one.shown.spec, spec),
        lambda one: any(_fits_most(version.spec, found.examples) for version in one.versions),
        lambda one: _fits_most(spec, one.examples()),
        lambda one: one.is_proposal and _is_part(one.examples(), found),
    )
    may_run = _runs(spec, optional=True) if among else set()
    alike = [one for one in among if one.always_runs <= may_run]
    return next((one for test in tests for one in alike if test(one)), None)


def _is_part(examples: Sequence[Example], whole: Finding) -> bool:
    """Return whether all of a proposal's examples lie inside those of a longer finding."""
    calls = {(one.turn, call.id) for one in whole.examples for call in one.calls}
    return bool(examples) and all((e.turn, c.id) in calls for e in examples for c in e.calls)


def _fitting(spec: Spec, examples: Sequence[Example]) -> int:
    return len([example for example in examples if match(spec, example.calls) is not None])


def _fits_most(spec: Spec, examples: Sequence[Example]) -> bool:
    tried = examples[:_TRIED]
    return bool(tried) and _fitting(spec, tried) >= len(tried) / 2


def _does_all_of(spec: Spec, finding: Finding) -> bool:
    """Return whether the spec gives the finding's examples, and has its normal ends."""
    ours, theirs = (
        {end for step in one.steps for end in step.ends} for one in (spec, finding.spec or spec)
    )
    return ours >= theirs and _fitting(spec, finding.examples) == len(finding.examples)


def _revise(profile: Profile, known: _Known, finding: Finding) -> None:
    """Offer the finding as a next version, if it covers examples that no version does."""
    if known.kata.status is State.REJECTED:
        return
    if any(_does_all_of(version.spec, finding) for version in known.versions):
        return
    has_drifted = known.has_drifted(finding)
    why = "runs by hand no longer fit it" if has_drifted else "history shows more of the routine"
    news = "The kata {name} has a revised version"
    kata = offer(profile, known.kata, Offer(drafted(profile, "mined", finding), news, why))
    if kata and has_drifted:
        with profile.store.write() as db:
            if (kata := find(db, kata.id)).status is State.ACTIVE:
                health.set_aside(db, profile.clock(), kata, "stale", why)
