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
from ..templating.inference.sources import USUALLY
from .findings import Finding, Objection, Reason
from .history import History, TurnSymbols, support
from .identity import schema_tokens
from .inferring import Inference, Routine
from .known import KnownKatas
from .missed import Miss, reported
from .objections import against_routine, is_coherent, unblended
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
        outlines = [outline for outline in outlines if _is_news(outline, new)]
    choice = _Choice(history, rules, known)
    yield from choice.proposals(outlines)
    yield from reported(choice.missed, choice.budget.claims, history, rules, is_whole=new is None)


def _is_news(outline: Outline, new: Set[TurnSymbols]) -> bool:
    fresh = support(match.line for match in outline.matches if match.line in new)
    return fresh >= NEWS * outline.support


def _is_inside(part: MoveSpan, whole: MoveSpan | None) -> bool:
    return whole is not None and whole.holds(part)


@dataclass(frozen=True, slots=True)
class _Candidate:
    """An outline with what it would replace: as it promises, or as its template showed."""

    outline: Outline
    spans: Sequence[MoveSpan]
    schema_tokens: int
    is_proven: bool = False
    routine: Routine | None = None

    @classmethod
    def of(cls, outline: Outline) -> "_Candidate":
        spans = [span_of(match.line, match.positions) for match in outline.matches]
        return cls(outline, spans, _FRAME_TOKENS + _STEP_TOKENS * outline.size)


class _Choice:
    """A greedy choice: first what pays, by its worth, and then the spec's routines, by length."""

    def __init__(self, history: History, rules: Rules, known: Sequence[Spec]) -> None:
        self._history, self._rules = history, rules
        self._known = KnownKatas(known, history)
        self._inference = Inference(history, rules)
        self._names = {spec.name: spec for spec in known}
        self._queue: list[tuple[_Rank, int, _Candidate]] = []
        self._waiting: dict[TurnSymbols, list[_Candidate]] = defaultdict(list)
        self._taken_up: set[Outline] = set()
        self._order = count()
        self.budget = Budget(history)
        self.missed: list[Miss] = []

    def proposals(self, outlines: Iterable[Outline]) -> Iterator[Finding]:
        for outline in outlines:
            self._consider(outline)
        while self._queue:
            promised, _, candidate = heapq.heappop(self._queue)
            if candidate.outline in self._taken_up:
                continue
            if self._rank(candidate) > promised:
                self._push(candidate)
            elif whole := self._whole_of(candidate):
                self._push(candidate)
                yield from self._take_up(whole, may_wait=False)
            else:
                yield from self._take_up(candidate, may_wait=not candidate.is_proven)

    def _take_up(self, candidate: _Candidate, *, may_wait: bool) -> Iterator[Finding]:
        self._taken_up.add(candidate.outline)
        if not self._is_wanted(candidate):
            self._hold(candidate.outline, self._loss(candidate))
        elif proven := self._proven(candidate):
            if not self._is_wanted(proven):
                self._hold(proven.outline, self._loss(proven))
            elif may_wait and self._has_fallen(proven, candidate):
                self._enqueue(proven)
            elif finding := self._decided(proven):
                yield finding

    def _whole_of(self, part: _Candidate) -> _Candidate | None:
        """Return a longer outline that waits, and outside which this one hardly occurs."""
        need, seen = self._rules.min_support, part.outline.support
        for span in part.spans[:need] if self._is_wanted(part) else ():
            for whole in self._waiting[span.line]:
                if whole.outline in self._taken_up or whole.outline.size <= part.outline.size:
                    continue
                if whole.outline.support > seen - need:
                    around = {own.line: own for own in whole.spans}
                    outside = (s for s in part.spans if not _is_inside(s, around.get(s.line)))
                    if support(span.line for span in outside) < need:
                        return whole
        return None

    def _has_fallen(self, proven: _Candidate, promised: _Candidate) -> bool:
        """Return whether the template keeps so little of the promise that others come first."""
        if not self._pays(proven):
            return self._rank(proven) > self._rank(promised)
        return self.budget.gain(proven.spans)[0] < _KEPT * self.budget.gain(promised.spans)[0]

    def _consider(self, outline: Outline) -> None:
        if not outline.matches:
            return
        first = outline.matches[0].line.symbols[outline.matches[0].first]
        if outline.size == 1 and first.is_general and first.is_detour:
            self._hold(outline, Objection(Reason.HABIT))
        elif outline.support < self._rules.min_support:
            self._hold(outline, Objection(Reason.RARE))
        else:
            self._enqueue(_Candidate.of(outline))

    def _enqueue(self, candidate: _Candidate) -> None:
        self._push(candidate)
        if not candidate.outline.options:
            unloaded = replace(candidate, routine=None)
            for match in candidate.outline.matches:
                self._waiting[match.line].append(unloaded)

    def _push(self, candidate: _Candidate) -> None:
        if not self._pays(candidate):  # it will wait long, so it lets go of what it has loaded
            candidate = replace(candidate, routine=None)
        heapq.heappush(self._queue, (self._rank(candidate), next(self._order), candidate))

    def _hold(self, outline: Outline, objection: Objection) -> None:
        self.missed.append(Miss(outline, objection))

    def _rank(self, candidate: _Candidate) -> _Rank:
        """Order the queue. Neighbours in history come together, and share what is loaded."""
        if self._pays(candidate):
            gain, _ = self.budget.gain(candidate.spans)
            return 0, -self.budget.worth(gain, candidate.schema_tokens)
        outline, newest = candidate.outline, candidate.outline.matches[0]
        return 1, -len(newest.positions), -outline.support, newest.line.turn, newest.first

    def _is_wanted(self, candidate: _Candidate) -> bool:
        return self._pays(candidate) or self._is_plain(candidate)

    def _pays(self, candidate: _Candidate) -> bool:
        if candidate.outline.least_share < 1 - USUALLY:
            return False
        gain, seen = self.budget.gain(candidate.spans)
        is_enough = seen >= self._rules.min_support or self._is_unclaimed(candidate.spans)
        return is_enough and self.budget.covered(gain, candidate.schema_tokens) > 1

    def _is_plain(self, candidate: _Candidate) -> bool:
        """Return whether it is the spec's routine, which is proposed whether or not it pays."""
        plain = (span for span in candidate.spans if span.is_plain)
        if candidate.routine:
            steps = candidate.routine.occurrences[0].steps
            if len(steps) == 1 or any(step.when for step in steps) or not is_coherent(steps):
                return False
        return not candidate.outline.options and self._is_unclaimed(plain)

    def _is_unclaimed(self, spans: Iterable[MoveSpan]) -> bool:
        free = self.budget.claims.unclaimed(spans)
        return support(span.line for span in free) >= self._rules.min_support

    def _loss(self, candidate: _Candidate) -> Objection:
        outline = candidate.outline
        if outline.least_share < 1 - USUALLY:
            return Objection(Reason.DECISION, outline.least_step, outline.least_share)
        if not any(span.saves for span in candidate.spans):
            return Objection(Reason.ONE_REPLY)
        gain, _ = self.budget.gain(candidate.spans)
        return Objection(
            Reason.COST, share=max(0, self.budget.covered(gain, candidate.schema_tokens))
        )

    def _proven(self, candidate: _Candidate) -> _Candidate | None:
        """Infer the candidate's template, and return it with the spans that the template gives."""
        if candidate.routine:
            return candidate
        outline = candidate.outline
        routine = self._inference.routine(outline)
        if isinstance(routine, Objection):
            self._hold(outline, routine)
        elif groups := unblended(routine.occurrences):
            for group in groups:
                self._consider_only(outline, (m for m, o in routine.fitted.items() if o in group))
        elif objection := against_routine(routine.occurrences):
            self._hold(routine.outline, objection)
        else:
            first = routine.occurrences[0]
            size = _FRAME_TOKENS + _STEP_TOKENS * len(first.steps)
            size += _INPUT_TOKENS * len(first.trace.inputs)
            spans = routine.spans(self._known.saved)
            return _Candidate(routine.outline, spans, size, is_proven=True, routine=routine)
        return None

    def _consider_only(self, outline: Outline, matches: Iterable[SequenceMatch]) -> None:
        self._consider(replace(outline, matches=list(matches)))

    def _decided(self, candidate: _Candidate) -> Finding | None:
        """Return the candidate as a proposal or as a known kata's revision, or hold it back."""
        routine, outline = candidate.routine, candidate.outline
        assert routine
        if own := self._known.occurrences_among(routine):
            return self._of_known_kata(candidate, routine, own)
        routine = self._inference.refined(routine)
        found, decision = scored(routine, self._history, self._rules)
        if found is None or found.spec is None:
            self._hold(outline, Objection(Reason.VARIED))
            return None
        candidate = replace(candidate, schema_tokens=schema_tokens(found.spec))
        is_recommended = not decision and self._pays(candidate)
        if not is_recommended and not self._is_plain(candidate):
            self._hold(outline, decision or self._loss(candidate))
            return None
        found = self._with_fit(found, routine)
        if found is None:
            return None
        if found.held_back and found.held_back.reason is not Reason.SECRET:
            self._hold(outline, found.held_back)
            return None
        gain, _ = self.budget.gain(candidate.spans)
        if is_recommended:
            self.budget.spend(gain, candidate.schema_tokens)
        self._claim(candidate, routine)
        return replace(self._named(found), saves=round(gain, 2), is_recommended=is_recommended)

    def _with_fit(self, found: Finding, routine: Routine) -> Finding | None:
        """Add the leave-one-out fit. Return None if it is better tried without its odd examples."""
        assert found.spec
        found = replace(found, fit=holdout.fit(found.spec, found.examples))
        if found.fit < MIN_FIT:
            assert found.spec
            turns = {example.turn for example in found.examples}
            starts = [one.start for one in routine.occurrences if one.start.turn.id in turns]
            odd = holdout.misfits(found.spec, starts, routine.study)
            odd_matches = {match for match, one in routine.fitted.items() if one.start in odd}
            usual = [match for match in routine.outline.matches if match not in odd_matches]
            is_enough = support(m.line for m in usual) >= self._rules.min_support
            if is_enough and 0 < len(odd) < len(starts) / 2:
                self._consider_only(routine.outline, usual)
                return None
            return replace(found, held_back=Objection(Reason.MISFIT, share=found.fit))
        if found.confidence < self._rules.min_confidence:
            return replace(found, held_back=Objection(Reason.UNSURE, share=found.confidence))
        return found

    def _of_known_kata(
        self, candidate: _Candidate, routine: Routine, own: Set[SequenceMatch]
    ) -> Finding | None:
        """Set aside a known kata's occurrences. The first routine to hold them may revise it."""
        others = [match for match in routine.fitted if match not in own]
        if support(match.line for match in others) >= self._rules.min_support:
            if own != routine.fitted.keys():
                self._consider_only(routine.outline, others)
                self._consider_only(routine.outline, (m for m in routine.fitted if m in own))
            return None
        self.budget.claims.add(routine.spans())
        self._consider_leftovers(routine)
        if not (name := self._known.revised_by(routine)):
            return None
        found, _ = scored(routine, self._history, self._rules)
        known = Objection(Reason.KNOWN, about=name)
        return found and replace(found, held_back=found.held_back or known)

    def _claim(self, candidate: _Candidate, routine: Routine) -> None:
        self.budget.claims.add(candidate.spans)
        self._consider_leftovers(routine)

    def _consider_leftovers(self, routine: Routine) -> None:
        """Matches that the template does not give may be another routine with the same steps."""
        if routine.leftovers.support >= self._rules.min_support:
            self._consider(routine.leftovers)

    def _named(self, found: Finding) -> Finding:
        assert found.spec
        spec = distinct(found.spec, self._names)
        self._names[spec.name] = spec
        return replace(found, spec=spec)
