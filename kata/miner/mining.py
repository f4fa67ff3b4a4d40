"""The miner, top to bottom: grow candidates, score the promising ones, and rank what is left."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

from ..model.history import Turn
from ..model.spec import Constant, Expression, Input, Spec
from ..templating.inference.cases import NO_SPEC
from ..templating.matching import Trace
from ..templating.rewrite import expressions
from .findings import MIN_FIT, Finding, Rules
from .growth import Candidate
from .identity import schema_tokens, signature
from .ranking import Gain, Hit, Schedule, hits_of
from .scoring import SECRET, Scored
from .segments import Start
from .survey import Survey
from .titles import other_names

# How `held_back` starts where a routine lacks nothing, but is a kata already.
COVERED = "It has the same steps as"
FRAGMENT = "It only occurs inside a longer routine."  # not shown, but it withdraws what was
_OVERLAPS = "It overlaps {}, and saves too little beyond it."
_STEADY = 0.75  # follow-through
MAX_SCORED = 60  # of promising candidates, and as many of the others
MAX_HELD_BACK = 20
_SMALLEST_SCHEMA_TOKENS = 50


def mine(turns: Iterable[Turn], rules: Rules, covered: Sequence[Spec] = ()) -> list[Finding]:
    """Proposals, best first, then routines that are held back. `covered` are katas decided on."""
    survey = Survey(list(turns), rules)
    candidates, unrelated = survey.candidates()
    choice = _Choice(survey, covered)
    choice.rank(choice.set_aside_covered(candidates))
    return [*_with_distinct_names(choice.proposed(), covered), *choice.held_back(), *unrelated]


class _Choice:
    """A greedy choice. A candidate is scored only once nothing else promises more."""

    def __init__(self, survey: Survey, covered: Sequence[Spec]) -> None:
        self._survey, self._schedule = survey, Schedule()
        self._covered = [(spec, survey.done_by_hand(spec)) for spec in covered]
        self._held: list[Scored] = []
        self._chosen: list[Scored] = []
        self._known: list[Scored] = []
        self._asked: Counter[bool] = Counter()
        for spec, done in self._covered:
            self._schedule.add(hits_of(done, spec.name))

    def set_aside_covered(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """A decided kata is reported as history now shows it, which may be a revision of it."""
        names = {
            id(c): signature(replace(NO_SPEC, steps=c.steps)) for c in candidates if self._covered
        }
        rest = {id(candidate): candidate for candidate in candidates}
        apart: list[Candidate] = []
        for spec, done in self._covered:
            name = signature(spec)
            alike = [candidate for key, candidate in rest.items() if names[key] == name]
            same = [rest.pop(id(c)) for c in alike if done.keys() & c.cases]
            if not same:
                continue
            widest = max(same, key=lambda candidate: (len(candidate.cases), len(candidate.steps)))
            others = [c for c in alike if id(c) in rest and c.cases.keys() & widest.cases]
            left = widest.at(widest.cases.keys() - done.keys())
            if any(self._is_another(candidate, done) for candidate in (left, *others)):
                apart += [left] * (not others)
                same = [widest := widest.at(done)]
            for candidate in same:
                self._schedule.add(_promise(candidate, spec.name))
            if scored := self._survey.score(widest):
                lack = scored.finding.held_back or f"{COVERED} {spec.name}."
                self._known.append(_with(scored, held_back=lack))
        return [*rest.values(), *apart]

    def _is_another(self, candidate: Candidate, done: Mapping[Start, Trace]) -> bool:
        """Whether it is a routine in its own right, with constants that are not the kata's."""
        scored = candidate.support >= self._survey.rules.min_support and self._survey.score(
            candidate
        )
        return bool(
            scored and not scored.finding.held_back and not done.keys() & scored.occurrences
        )

    def rank(self, candidates: Sequence[Candidate]) -> None:
        """A fragment waits for a sound whole to be decided, and mostly adds nothing by then."""
        wholes = _wholes(candidates)
        heap: list[tuple[float, int, Candidate | Scored, list[Hit]]] = []

        def push(place: int, entry: Candidate | Scored, hits: list[Hit]) -> None:
            heapq.heappush(heap, (-self._worth(entry, hits), place, entry, hits))

        def release(whole: int | None) -> None:
            for place in wholes.pop(whole, ()):
                push(place, candidates[place], _promise(candidates[place]))

        release(None)
        while heap:
            promised, place, entry, hits = heapq.heappop(heap)
            if self._worth(entry, hits) < -promised:
                push(place, entry, hits)
            elif isinstance(entry, Scored):
                self._decide(entry, hits)
                release(place)
            elif self._is_worth_scoring(entry, hits):
                scored = self._survey.score(entry)
                if scored and scored.finding.spec:
                    push(place, scored, hits_of(scored.replaces, scored.finding.spec.name))
                if not scored or len(scored.replaces) < MIN_FIT * len(entry.reach):
                    release(place)

    def proposed(self) -> list[Finding]:
        best_first = sorted(self._chosen, key=lambda scored: -scored.worth)
        return [replace(scored.finding, saves=round(scored.worth, 2)) for scored in best_first]

    def held_back(self) -> list[Finding]:
        """One finding for each signature."""
        kept = [scored.finding for scored in self._known]
        everyone = (*self._known, *self._chosen, *self._held)
        taken = {finding.signature for finding in (*kept, *self.proposed())}
        parts = {id(s) for s in self._held if any(_contains(other, s) for other in everyone)}
        for scored in sorted(self._held, key=lambda scored: id(scored) in parts):
            if (found := scored.finding).signature not in taken:
                taken.add(found.signature)
                kept.append(replace(found, held_back=FRAGMENT) if id(scored) in parts else found)
        return kept

    def _worth(self, entry: Candidate | Scored, hits: Sequence[Hit]) -> float:
        """Requests saved beyond those chosen, less what the schema adds to every request."""
        return self._schedule.gain(hits).expected - self._cost(entry)

    def _cost(self, entry: Candidate | Scored) -> float:
        spec = entry.finding.spec if isinstance(entry, Scored) else None
        tokens = schema_tokens(spec) if spec else _SMALLEST_SCHEMA_TOKENS
        return tokens * self._survey.requests_per_schema_token

    def _is_worth_scoring(self, candidate: Candidate, hits: Sequence[Hit]) -> bool:
        adds = self._schedule.gain(hits).conversations >= self._survey.rules.min_support
        if not adds and len(self._held) >= MAX_HELD_BACK:
            return False
        self._asked[group := self._survey.is_promising(candidate)] += 1
        return self._asked[group] <= MAX_SCORED * self._survey.rules.effort

    def _decide(self, scored: Scored, hits: Sequence[Hit]) -> None:
        gain = self._schedule.gain(hits)
        lack = (
            scored.finding.held_back
            or self._overlap(scored, gain, hits)
            or self._loss(scored, gain)
        )
        scored = replace(_with(scored, held_back=lack), worth=gain.expected)
        if lack is None or SECRET in lack:
            self._schedule.add(hits)  # its fragments are no better than it is
        if lack:
            self._held.append(scored)
        else:
            self._choose(scored, hits)

    def _choose(self, scored: Scored, hits: Sequence[Hit]) -> None:
        """Steady routines take the place of one chosen before them that now adds too little."""
        for place, other in enumerate(self._chosen if _is_steady(scored) else ()):
            steady = Schedule()
            for one in (scored, *filter(_is_steady, self._chosen[place + 1 :])):
                steady.add(hits_of(one.replaces))
            if steady.gain(hits_of(other.replaces)).conversations < self._survey.rules.min_support:
                self._chosen[place] = replace(scored, worth=scored.worth + other.worth)
                self._held.append(_with(other, held_back=_OVERLAPS.format(hits[0].kata)))
                return
        self._chosen.append(scored)

    def _overlap(self, scored: Scored, gain: Gain, hits: Sequence[Hit]) -> str | None:
        twin = next((o.finding.spec for o in self._chosen if _is_variant(scored, o)), None)
        if twin is None and gain.conversations >= self._survey.rules.min_support:
            return None
        if rival := twin.name if twin else self._schedule.rival(hits):
            return _OVERLAPS.format(rival)
        return "It would save too few requests: the agent makes these calls in one reply."

    def _loss(self, scored: Scored, gain: Gain) -> str | None:
        """Steps that only habit joins, and loosely, must at least pay for their schema."""
        if scored.has_flow or _is_steady(scored) or gain.requests > self._cost(scored):
            return None
        return "Its steps often come apart, and its schema would cost more than it saves."


def _with(scored: Scored, **changes: Any) -> Scored:
    return replace(scored, finding=replace(scored.finding, **changes))


def _is_steady(scored: Scored) -> bool:
    return min(scored.finding.follow_through) >= _STEADY


def _is_variant(one: Scored, other: Scored) -> bool:
    """One signature may hold several routines, told apart by what they fix or refer to."""
    if one.finding.signature != other.finding.signature:
        return False
    assert one.finding.spec and other.finding.spec
    always = ([s for s in x.steps if not s.when] for x in (one.finding.spec, other.finding.spec))
    steps = zip(*always, strict=True)
    pairs = [([*expressions(a)], [*expressions(b)]) for a, b in steps if a.args != b.args]
    if not one.occurrences.keys() & other.occurrences and any(starmap(_fix_otherwise, pairs)):
        return False
    return all(any(isinstance(part, Input) for part in (*a, *b)) for a, b in pairs)


def _fix_otherwise(ours: list[Expression], theirs: list[Expression]) -> bool:
    fixed = [sorted(repr(e) for e in own if isinstance(e, Constant)) for own in (ours, theirs)]
    return len(fixed[0]) == len(fixed[1]) and fixed[0] != fixed[1]


def _wholes(candidates: Sequence[Candidate]) -> dict[int | None, list[int]]:
    """Each candidate, under the largest of which it is only a part or a special case, or None."""
    calls = [{id(x) for case in c.reach.values() for x in case.trace.calls} for c in candidates]
    reach = [len(candidate.reach) for candidate in candidates]
    holding: dict[int, list[int]] = defaultdict(list)
    for index in sorted(range(len(candidates)), key=lambda index: -len(calls[index])):
        for call in calls[index]:
            holding[call].append(index)
    wholes: dict[int | None, list[int]] = defaultdict(list)
    for part, own in enumerate(calls):
        larger = (index for index in holding[min(own)] if own < calls[index])
        alike = (
            i for i in larger if reach[i] == reach[part] or candidates[i].extends(candidates[part])
        )
        wholes[next(alike, None)].append(part)
    return wholes


def _promise(candidate: Candidate, name: str = "") -> list[Hit]:
    return hits_of({start: case.trace for start, case in candidate.reach.items()}, name)


def _contains(whole: Scored, part: Scored) -> bool:
    """Whether `part` only ever occurred inside the longer `whole`."""
    calls, own = (
        {id(c) for one in s.occurrences.values() for c in one.calls} for s in (whole, part)
    )
    return own < calls


def _with_distinct_names(findings: Sequence[Finding], covered: Sequence[Spec]) -> Iterator[Finding]:
    taken = {spec.name: spec for spec in covered}
    for finding in findings:
        spec = finding.spec
        assert spec is not None
        if rival := taken.get(spec.name):
            spec = replace(spec, name=next(n for n in other_names(spec, rival) if n not in taken))
        taken[spec.name] = spec
        yield replace(finding, spec=spec)
