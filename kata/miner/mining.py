"""The miner, top to bottom: search the symbols, infer a template, object, and rank.

The outlines that promise most are inferred first, and each routine claims its moves. So an outline
that only repeats a part of a better one is never inferred at all.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count

from ..model.history import Turn
from ..model.spec import MIN_FIT, NEWS, Rules, Spec
from ..templating.inference import holdout
from ..templating.inputs import schema_tokens
from .findings import Finding, Objection, Reason
from .history import History, TurnSymbols, support
from .inferring import Routine, inferred
from .known import KnownKatas
from .missed import Miss, reported
from .objections import against_outline, against_routine, is_coherent, unblended
from .ranking import Budget, MoveSpan, span_of
from .scoring import scored
from .search import Outline, SequenceMatch, search
from .titles import distinct

_KEPT = 0.6  # of its promise; a routine that keeps so much is not compared with its rivals
# The fewest tokens that a schema can take: for its frame, each step and each input.
_FRAME_TOKENS, _STEP_TOKENS, _INPUT_TOKENS = 40, 5, 20
_Rank = tuple[object, ...]


def mine(turns: Iterable[Turn], rules: Rules, known: Sequence[Spec] = ()) -> list[Finding]:
    """Return the findings in turns that are in memory."""
    return list(findings(History.of(turns, rules.tool_effects), rules, known))


def recurring(turns: Iterable[Turn], rules: Rules) -> list[Finding]:
    """Return the proposals, the longest first."""
    found = [finding for finding in mine(turns, rules) if not finding.held_back]
    return sorted(found, key=lambda finding: -len(finding.heads))


def findings(
    history: History, rules: Rules, known: Sequence[Spec] = (), new: Set[TurnSymbols] | None = None
) -> Iterator[Finding]:
    """Yield the proposals, recommended ones first, and then the routines that are held back.

    `known` are the katas that need no proposing. With `new`, only the routines that those lines
    add much to are looked at.
    """
    if not history.places:
        return
    outlines = search(history, rules, new)
    if new is not None:
        outlines = [one for one in outlines if _new_support(one, new) >= NEWS * one.support]
    choice = _Choice(history, rules, known)
    yield from choice.proposals(outlines)
    yield from reported(choice.missed, choice.budget.claims, history, rules, is_whole=new is None)


def _new_support(outline: Outline, new: Set[TurnSymbols]) -> int:
    return support(match.line for match in outline.matches if match.line in new)


@dataclass(frozen=True, slots=True)
class _Candidate:
    """An outline with what it would replace: as it promises, or as its template showed."""

    outline: Outline
    spans: Sequence[MoveSpan]
    schema_tokens: int
    is_inferred: bool = False
    routine: Routine | None = None  # dropped while it waits, to free the loaded calls


def _fewest_tokens(steps: int, inputs: int = 0) -> int:
    return _FRAME_TOKENS + _STEP_TOKENS * steps + _INPUT_TOKENS * inputs


class _Choice:
    """A greedy choice: first what pays, by its worth, and then the spec's routines, by length.

    Each choice lowers the worth of the candidates that overlap it. So a candidate is ranked again
    when it reaches the head of the queue, and goes back if it has fallen.
    """

    def __init__(self, history: History, rules: Rules, known: Sequence[Spec]) -> None:
        self._history, self._rules = history, rules
        self._known = KnownKatas(known, history)
        self._names = {spec.name: spec for spec in known}
        self._queue: list[tuple[_Rank, int, _Candidate]] = []
        self._waiting: dict[TurnSymbols, list[_Candidate]] = defaultdict(list)  # by their turns
        self._taken_up: set[Outline] = set()
        self._order = count()
        self.budget = Budget(history)
        self.missed: list[Miss] = []

    def proposals(self, outlines: Iterable[Outline]) -> Iterator[Finding]:
        for outline in outlines:
            self._consider(outline)
        while self._queue:
            old_rank, _, candidate = heapq.heappop(self._queue)
            if candidate.outline in self._taken_up:
                continue
            if self._rank(candidate) > old_rank:
                self._push(candidate)
            elif whole := self._whole_of(candidate):
                self._push(candidate)
                yield from self._take_up(whole, may_wait=False)
            else:
                yield from self._take_up(candidate, may_wait=not candidate.is_inferred)

    def _take_up(self, candidate: _Candidate, *, may_wait: bool) -> Iterator[Finding]:
        """Infer the candidate's template, and then propose it, hold it back or let it wait."""
        self._taken_up.add(candidate.outline)
        if not self._is_wanted(candidate):
            self._hold(candidate.outline, self._loss(candidate))
        elif proven := self._with_routine(candidate):
            if not self._is_wanted(proven):
                self._hold(proven.outline, self._loss(proven))
            elif may_wait and self._has_fallen(proven, candidate):
                self._enqueue(proven)
            elif finding := self._decided(proven):
                yield finding

    def _whole_of(self, part: _Candidate) -> _Candidate | None:
        """Return a longer candidate that waits, and outside which this one does not recur.

        The whole goes first. Otherwise one odd conversation would make its part a proposal too.
        """
        need, size, seen = self._rules.min_support, part.outline.size, part.outline.support
        if not self._is_wanted(part):
            return None
        for whole in (one for span in part.spans[:need] for one in self._waiting[span.line]):
            is_rival = whole.outline.size > size and whole.outline.support > seen - need
            if is_rival and whole.outline not in self._taken_up:
                around = {span.line: span for span in whole.spans}
                outside = (
                    s for s in part.spans if s.line not in around or not around[s.line].holds(s)
                )
                if not self._recurs(outside):
                    return whole
        return None

    def _consider(self, outline: Outline) -> None:
        """Queue the outline, unless its symbols alone show that it is no routine."""
        if not outline.matches:
            return
        first = outline.matches[0].line.symbols[outline.matches[0].first]
        if outline.size == 1 and first.is_general and first.is_detour:
            self._hold(outline, Objection(Reason.HABIT))
        elif outline.support < self._rules.min_support:
            self._hold(outline, Objection(Reason.RARE))
        else:
            spans = [span_of(match.line, match.positions) for match in outline.matches]
            self._enqueue(_Candidate(outline, spans, _fewest_tokens(outline.size)))

    def _consider_only(self, outline: Outline, matches: Iterable[SequenceMatch]) -> None:
        self._consider(replace(outline, matches=list(matches)))

    def _enqueue(self, candidate: _Candidate) -> None:
        self._push(candidate)
        if not candidate.outline.options:
            unloaded = replace(candidate, routine=None)
            for match in candidate.outline.matches:
                self._waiting[match.line].append(unloaded)

    def _push(self, candidate: _Candidate) -> None:
        if not self._pays(candidate):  # it will wait long
            candidate = replace(candidate, routine=None)
        heapq.heappush(self._queue, (self._rank(candidate), next(self._order), candidate))

    def _hold(self, outline: Outline, objection: Objection) -> None:
        self.missed.append(Miss(outline, objection))

    def _rank(self, candidate: _Candidate) -> _Rank:
        """Order the queue. Neighbours in history come together, and share what is loaded."""
        if self._pays(candidate):
            return 0, -self.budget.worth(self._gain(candidate), candidate.schema_tokens)
        outline, newest = candidate.outline, candidate.outline.matches[0]
        return 1, -len(newest.positions), -outline.support, newest.line.turn, newest.first

    def _gain(self, candidate: _Candidate) -> float:
        return self.budget.gain(candidate.spans).requests

    def _has_fallen(self, proven: _Candidate, promised: _Candidate) -> bool:
        """Return whether the template keeps so little of the promise that others come first."""
        if not self._pays(proven):
            return self._rank(proven) > self._rank(promised)
        return self._gain(proven) < _KEPT * self._gain(promised)

    def _is_wanted(self, candidate: _Candidate) -> bool:
        return self._pays(candidate) or self._is_plain(candidate)

    def _pays(self, candidate: _Candidate) -> bool:
        if candidate.outline.holds_a_decision:
            return False
        gain = self.budget.gain(candidate.spans)
        recurs = gain.support >= self._rules.min_support or self._is_unclaimed(candidate.spans)
        return recurs and self.budget.covered(gain.requests, candidate.schema_tokens) > 1

    def _is_plain(self, candidate: _Candidate) -> bool:
        """Return whether it is the spec's routine, which is proposed whether or not it pays."""
        if candidate.routine and not is_coherent(candidate.routine.occurrences[0].steps):
            return False
        plain = (span for span in candidate.spans if span.is_plain)
        return not candidate.outline.options and self._is_unclaimed(plain)

    def _is_unclaimed(self, spans: Iterable[MoveSpan]) -> bool:
        return self._recurs(self.budget.claims.unclaimed(spans))

    def _recurs(self, places: Iterable[MoveSpan | SequenceMatch]) -> bool:
        return support(place.line for place in places) >= self._rules.min_support

    def _loss(self, candidate: _Candidate) -> Objection:
        """Return why the candidate does not pay."""
        outline = candidate.outline
        if outline.holds_a_decision:
            return Objection(Reason.DECISION, outline.least_step, outline.least_share)
        if not any(span.saves for span in candidate.spans):
            return Objection(Reason.ONE_REPLY)
        covered = self.budget.covered(self._gain(candidate), candidate.schema_tokens)
        return Objection(Reason.COST, share=max(0, covered))

    def _with_routine(self, candidate: _Candidate) -> _Candidate | None:
        """Return the candidate with its template and the spans that this gives, or hold it back."""
        if candidate.routine:
            return candidate
        outline = candidate.outline
        part = None if self._pays(candidate) else against_outline(outline, self._history)
        routine = part or inferred(outline, self._history, self._rules)
        if isinstance(routine, Objection):
            self._hold(outline, routine)
        elif groups := unblended(routine.occurrences):
            for group in groups:
                self._consider_only(outline, (m for m, o in routine.fitted.items() if o in group))
        elif objection := against_routine(routine.occurrences):
            self._hold(routine.outline, objection)
        else:
            first = routine.occurrences[0]
            tokens = _fewest_tokens(len(first.steps), len(first.trace.inputs))
            spans = routine.spans(self._known.saved)
            return _Candidate(routine.outline, spans, tokens, is_inferred=True, routine=routine)
        return None

    def _decided(self, candidate: _Candidate) -> Finding | None:
        """Return the candidate as a proposal or as a known kata's revision, or hold it back."""
        routine = candidate.routine
        assert routine
        if own := self._known.occurrences_among(routine):
            return self._of_known_kata(routine, own)
        found = scored(routine, self._history, self._rules)
        if found is None or found.spec is None:
            self._hold(routine.outline, Objection(Reason.VARIED))
            return None
        spec = distinct(found.spec, self._names)
        candidate = replace(candidate, schema_tokens=schema_tokens(found.spec))
        if not found.drawback and not self._pays(candidate):
            found = replace(found, drawback=self._loss(candidate))
        if found.drawback and not self._is_plain(candidate):
            self._hold(routine.outline, found.drawback)
            return None
        found = replace(found, fit=holdout.fit(spec, found.examples))
        if not self._passes(found, routine):
            return None
        gain = self._gain(candidate)
        if found.is_recommended:
            self.budget.spend(gain, candidate.schema_tokens)
        self._claim(candidate.spans, routine)
        self._names[spec.name] = spec
        return replace(found, spec=spec, saves=round(gain, 2))

    def _passes(self, found: Finding, routine: Routine) -> bool:
        """Return whether the finding is sure enough. If not, retry a part of it or hold it back."""
        if found.fit < MIN_FIT:
            if self._recurs(usual := _without_odd_matches(found, routine)):
                self._consider_only(routine.outline, usual)
            else:
                self._hold(routine.outline, Objection(Reason.MISFIT, share=found.fit))
        elif found.confidence < self._rules.min_confidence:
            self._hold(routine.outline, Objection(Reason.UNSURE, share=found.confidence))
        elif found.held_back and found.held_back.reason is not Reason.SECRET:
            self._hold(routine.outline, found.held_back)
        else:
            return True
        return False

    def _of_known_kata(self, routine: Routine, own: Set[SequenceMatch]) -> Finding | None:
        """Set aside a known kata's occurrences. The first routine to hold them may revise it."""
        others = [match for match in routine.fitted if match not in own]
        if self._recurs(others):
            self._consider_only(routine.outline, others)
            self._consider_only(routine.outline, (m for m in routine.fitted if m in own))
            return None
        self._claim(routine.spans(), routine)
        if not (name := self._known.revised_by(routine)):
            return None
        found = scored(routine, self._history, self._rules)
        known = Objection(Reason.KNOWN, about=name)
        return found and replace(found, held_back=found.held_back or known)

    def _claim(self, spans: Iterable[MoveSpan], routine: Routine) -> None:
        """Claim the spans. Matches that the template does not give may be another routine."""
        self.budget.claims.add(spans)
        if self._recurs(routine.leftovers.matches):
            self._consider(routine.leftovers)


def _without_odd_matches(found: Finding, routine: Routine) -> list[SequenceMatch]:
    """Return the matches without the few that spoil the fit, or nothing if half of them do."""
    assert found.spec
    turns = {example.turn for example in found.examples}
    starts = [one.start for one in routine.occurrences if one.start.turn.id in turns]
    odd = holdout.misfits(found.spec, starts)
    if not 0 < len(odd) < len(starts) / 2:
        return []
    odd_matches = {match for match, one in routine.fitted.items() if one.start in odd}
    return [match for match in routine.outline.matches if match not in odd_matches]
