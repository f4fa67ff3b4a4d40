"""The miner, top to bottom: search, object, keep whole routines, and choose by tokens saved."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..model.history import Turn
from ..model.spec import Spec
from ..model.thresholds import MIN_FIT, Rules
from ..templating.inference.cases import Case, Start
from ..templating.matching import Trace
from ..templating.moves import Move
from ..templating.switches import picks
from .asking import Found, with_requests
from .findings import Finding, Objection, Reason
from .identity import head_of, schema_tokens, step_heads
from .objections import against_routine, fit_of, odd_ones
from .ranking import Hit, Ledger, hit_of, hits_of
from .scoring import Scored, scored
from .segments import History
from .sequences import Candidate, conversations, search
from .titles import distinct


def mine(
    turns: Iterable[Turn], rules: Rules, known: Sequence[Spec] = (), other_requests: int = 0
) -> list[Finding]:
    """Proposals, best first, and then the routines that are held back.

    `known` are the katas that need no proposing. `other_requests` also carry every schema.
    """
    history = History(turns, rules.tool_effects)
    if not history.starts:
        return []
    candidates = [_judged(candidate, rules) for candidate in search(history, rules)]
    choice = _Choice(history, rules, Ledger(history, other_requests))
    for spec in known:
        candidates = choice.set_aside(spec, candidates)
    wholes = list(_without_parts(candidates, rules.min_support))
    choice.choose([candidate for candidate in wholes if not candidate.objection])
    held = [*choice.held, *((_missed(one), _starts(one)) for one in wholes if one.objection)]
    return with_requests(choice.proposed(known), held, history, rules)


def recurring(turns: Iterable[Turn], rules: Rules) -> Iterator[Finding]:
    """Every sound routine, the longest first, whether or not a tool for it would pay."""
    history = History(turns, rules.tool_effects)
    sound = (one.cases for one in search(history, rules) if not one.objection)
    for cases in sorted(sound, key=lambda cases: -len(cases[0].steps)):
        found = scored(cases, history, rules)
        if found and not found.finding.held_back and found.finding.fit >= MIN_FIT:
            yield found.finding


def _judged(candidate: Candidate, rules: Rules) -> Candidate:
    """An odd occurrence is set aside where the others are enough."""
    if candidate.objection:
        return candidate
    objection = against_routine(candidate.cases, rules)
    if objection and objection.reason is Reason.MISFIT:
        odd = odd_ones(candidate.cases)
        if not against_routine(usual := [c for c in candidate.cases if c not in odd], rules):
            return Candidate(usual)
    return Candidate(candidate.cases, objection)


def _without_parts(candidates: Sequence[Candidate], need: int) -> Iterator[Candidate]:
    """Leave out each that hardly occurs but inside a longer one, or inside ones that act more."""
    holding: dict[Move, list[tuple[int, frozenset[Move]]]] = defaultdict(list)
    for index, candidate in enumerate(candidates):
        for case in () if candidate.ahead else candidate.cases:
            for move in case.trace.done:
                holding[move].append((index, case.trace.done))
    for part in candidates:
        inside: dict[int | None, set[Case]] = defaultdict(set)
        for case in part.cases:
            for index, moves in holding[case.start.first]:
                if case.trace.done < moves and (part.objection or not candidates[index].objection):
                    acts_more = not all(move.is_detour for move in moves - case.trace.done)
                    inside[None if acts_more else index].add(case)
        outside = (set(part.cases) - cases for cases in inside.values())
        if part.ahead or all(conversations(cases) >= min(need, part.support) for cases in outside):
            yield part


def _size(entry: Candidate | Scored) -> int:
    """The tokens of its schema, or before it has one, the fewest that those can be."""
    if isinstance(entry, Scored):
        return schema_tokens(entry.spec)
    case = entry.cases[0]
    frame, step, parameter = 40, 5, 20
    return frame + step * len(case.steps) + parameter * len(case.trace.inputs)


def _starts(candidate: Candidate) -> list[Start]:
    return [case.start for case in candidate.cases]


def _missed(candidate: Candidate) -> Finding:
    heads = step_heads(spec := candidate.cases[0].trace.scope.spec)
    heads += [head_of(move.call.tool, move.call.args) for move in [candidate.ahead] if move]
    fit = fit_of(candidate.cases)
    return Finding(tuple(heads), candidate.support, candidate.objection, fit, spec)


def _essence(one: Trace) -> frozenset[Move]:
    """What makes two occurrences one routine: their actions, or else the lookups always made."""
    steps = zip(one.scope.spec.steps, one.moves, strict=False)
    always = (move for step, moves in steps if not step.when and not picks(step) for move in moves)
    return frozenset(move for move in one.done if not move.is_detour) or frozenset(always)


class _Choice:
    """A greedy choice. A candidate becomes a spec only once nothing else promises more."""

    def __init__(self, history: History, rules: Rules, ledger: Ledger) -> None:
        self._history, self._rules, self._ledger = history, rules, ledger
        self._known: dict[frozenset[Move], str] = {}
        self._chosen: list[Scored] = []
        self.held: list[tuple[Finding, Sequence[Start]]] = []

    def set_aside(self, spec: Spec, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The candidates without a kata's occurrences. The widest of those may be its revision."""
        done = {s: one for s, one in self._history.traces(spec).items() if one.succeeded}
        self._ledger.add(hits_of(done, spec.name))
        same = {essence for one in done.values() for essence in (_essence(one), one.done)}
        self._known |= dict.fromkeys(same, spec.name)
        inside = {move for one in done.values() for move in one.done}
        rest, alike = [], []
        for one in candidates:
            own = [case for case in one.cases if {_essence(case.trace), case.trace.done} & same]
            others = [c for c in one.cases if c not in own and not c.trace.done <= inside]
            if len(others) == len(one.cases):
                rest.append(one)
            elif conversations(others) >= self._rules.min_support:
                rest.append(replace(one, cases=others))
            if own and not one.objection:
                alike.append(own if conversations(others) >= self._rules.min_support else one.cases)
        widest = max(alike, key=lambda cases: sum(len(c.trace.done) for c in cases), default=())
        if found := widest and scored(widest, self._history, self._rules):
            self._hold(found, found.finding.held_back or Objection(Reason.KNOWN, about=spec.name))
        self.held.append((Finding((), 0, Objection(Reason.KNOWN)), list(done)))
        return rest

    def choose(self, candidates: Sequence[Candidate]) -> None:
        queue: list[tuple[float, int, Candidate | Scored, Sequence[Hit]]] = []
        for place, one in enumerate(candidates):
            hits = [hit_of(case.start, case.trace) for case in one.cases]
            heapq.heappush(queue, (-self._worth(one, hits), place, one, hits))
        while queue:
            promised, place, entry, own = heapq.heappop(queue)
            if (worth := self._worth(entry, own)) < -promised:
                heapq.heappush(queue, (-worth, place, entry, own))
            elif isinstance(entry, Scored):
                self._decide(entry, own)
            elif objection := self._loss(entry, own):
                self.held.append((_missed(replace(entry, objection=objection)), _starts(entry)))
            elif found := scored(entry.cases, self._history, self._rules):
                own = hits_of(found.occurrences, found.spec.name)
                heapq.heappush(queue, (-self._worth(found, own), place, found, own))

    def proposed(self, known: Sequence[Spec]) -> Found:
        taken, found = list(known), []
        for one in self._chosen:
            taken.append(distinct(one.spec, taken))
            found.append((replace(one.finding, spec=taken[-1]), list(one.occurrences)))
        return found

    def _worth(self, entry: Candidate | Scored, hits: Sequence[Hit]) -> float:
        return self._ledger.priced(self._ledger.gain(hits)[0]) - self._ledger.cost(_size(entry))

    def _loss(self, entry: Candidate | Scored, hits: Sequence[Hit]) -> Objection | None:
        gain, seen = self._ledger.gain(hits)
        if seen < self._rules.min_support and self._ledger.has_rival(hits):
            return Objection(Reason.OVERLAP if seen else Reason.KNOWN)
        if not seen:
            return Objection(Reason.ONE_REPLY)
        share = self._ledger.covered(gain, _size(entry))
        return Objection(Reason.COST, share=share) if share <= 1 else None

    def _decide(self, one: Scored, hits: Sequence[Hit]) -> None:
        objection = self._same_as(one.occurrences) or self._loss(one, hits)
        if objection := objection or one.finding.held_back:
            self._hold(one, objection)
        else:
            saves = round(self._ledger.gain(hits)[0], 2)
            self._chosen.append(replace(one, finding=replace(one.finding, saves=saves)))
        if not objection or objection.reason is Reason.SECRET:
            self._ledger.add(hits, _size(one))

    def _same_as(self, occurrences: Mapping[Start, Trace]) -> Objection | None:
        """A spec that does most of what a known kata does is that kata, made more general."""
        names = Counter(self._known.get(_essence(one)) for one in occurrences.values())
        name = next((n for n, times in names.items() if n and 2 * times >= len(occurrences)), None)
        return Objection(Reason.KNOWN, about=name) if name else None

    def _hold(self, one: Scored, objection: Objection) -> None:
        self.held.append((replace(one.finding, held_back=objection), list(one.occurrences)))
