"""The miner, top to bottom: grow candidates, score the promising ones, and rank what is left."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from statistics import fmean

from ..errors import InvalidError
from ..model.history import Turn
from ..model.run import Status
from ..model.spec import Spec
from ..templating.inference.cases import NO_SPEC, Case
from ..templating.inference.columns import key_of
from ..templating.inference.steps import Hints, Study, advanced, loops, singles
from ..templating.matching import trace
from .findings import MIN_FIT, Baseline, Finding, Rules, confidence
from .growth import Candidate, Kinds, grow, openings, support
from .identity import Head, digest, head, schema_tokens, signature, step_heads
from .ranking import Hit, Schedule, hits_of
from .safeguards import guarded
from .scoring import SECRET, Scored, baseline, compiled, example, flaw, score
from .segments import ASSUMED_PROMPT_TOKENS, Start, count_requests, starts

# How `held_back` starts where a routine lacks nothing, but is a kata already.
COVERED = "It has the same steps as"
MAX_SCORED = 150
MAX_STARTS = 500  # of a first step, that a spec is tried on
MAX_HELD_BACK = 20
MAX_RARE_OPENINGS = 8
_SMALLEST_SCHEMA_TOKENS = 50
_VALUE_CHARS = 200


def mine(turns: Iterable[Turn], rules: Rules, covered: Sequence[Spec] = ()) -> list[Finding]:
    """Proposals, best first, then routines that are held back. `covered` are katas decided on."""
    history = _History(list(turns), rules)
    candidates, unrelated = history.candidates()
    choice = _Choice(history, covered)
    choice.rank(choice.set_aside_covered(candidates))
    return [*_with_distinct_names(choice.proposed, covered), *choice.held_back(), *unrelated]


class _History:
    def __init__(self, turns: Sequence[Turn], rules: Rules) -> None:
        self.rules, self.starts, self.kinds = rules, starts(turns), Kinds()
        self.heads = {id(s.call): head(s.call.tool, s.call.args) for s in self.starts}
        self.like: dict[Head, list[Start]] = defaultdict(list)
        for start in self.starts:
            self.like[self.heads[id(start.call)]].append(start)
        self.hints = Hints(_varied(self.starts))
        measured = [s.call.tokens for s in self.starts if s.call.tokens]
        tokens = fmean(measured) if measured else ASSUMED_PROMPT_TOKENS
        self.requests_per_schema_token = count_requests(turns)[1] / tokens

    def candidates(self) -> tuple[list[Candidate], list[Finding]]:
        """Every routine that recurs, and the commonest pairs of calls that make none."""
        kinds, rules = self.kinds, self.rules
        pairs = openings(self.starts, self.heads, kinds)
        common = [pair for pair in pairs if support(pair) >= rules.min_support]
        found, unrelated = [], []
        for pair in pairs[: len(common) + MAX_RARE_OPENINGS]:
            need = min(rules.min_support, support(pair))
            found += (grown := list(grow(pair, kinds, self.hints, need, rules.max_steps)))
            if not grown and need == rules.min_support:
                unrelated.append(self._unrelated(pair))
        return found, list(
            {one.signature: one for one in unrelated[MAX_RARE_OPENINGS - 1 :: -1]}.values()
        )[::-1]

    def score(self, candidate: Candidate) -> Scored | None:
        first = next(iter(candidate.cases)).call
        like = self.like[self.heads[id(first)]][:MAX_STARTS]
        others = [start for start in like if self.kinds(start.call) == self.kinds(first)]
        return score(candidate, others, self.hints, self.rules)

    def _unrelated(self, pair: Sequence[Start]) -> Finding:
        calls = pair[0].calls[:2]
        lack = (
            "The second call is not tied to the first: its arguments are unrelated, "
            "or the model wrote them after reading the first result."
        )
        name, tools = digest(self.heads[id(c)] for c in calls), tuple(c.tool for c in calls)
        return Finding(
            name, None, support(pair), 0, 0, (), Baseline(2, 0, 0, False), (), 0, lack, tools
        )


class _Choice:
    """A greedy choice. A candidate is scored only once nothing else promises more."""

    def __init__(self, history: _History, covered: Sequence[Spec]) -> None:
        self._history, self._schedule = history, Schedule()
        self._covered = {signature(spec): spec for spec in covered}
        self._held: list[Scored] = []
        self._chosen: list[Scored] = []
        self.proposed: list[Finding] = []
        for spec in covered:
            like = history.like[step_heads(spec)[0]][: 4 * MAX_STARTS]
            traces = {start: trace(spec, start.calls, loose=True) for start in like}
            done = {start: one for start, one in traces.items() if one.status is Status.OK}
            self._schedule.add(hits_of(done, spec.name))

    def set_aside_covered(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """A decided kata is reported as it is now done, which may be a revision of it."""
        rest: list[Candidate] = []
        same: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            name = signature(replace(NO_SPEC, steps=candidate.steps)) if self._covered else ""
            (same[name] if name in self._covered else rest).append(candidate)
        for name, variants in same.items():
            newest = max(variants, key=lambda c: (next(iter(c.cases)).order, len(c.cases)))
            for candidate in variants:
                self._schedule.add(_promise(candidate, self._covered[name].name))
            if scored := self._history.score(newest):
                self._hold(scored, self._lack(scored, 0))
        return rest

    def rank(self, candidates: Sequence[Candidate]) -> None:
        """A fragment waits for a sound whole to be decided, and mostly adds nothing by then."""
        budget, wholes = MAX_SCORED, _wholes(candidates)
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
            elif budget and self._is_worth_scoring(entry, hits):
                budget -= 1
                scored = self._history.score(entry)
                if scored and scored.finding.spec:
                    push(place, scored, hits_of(scored.replaces, scored.finding.spec.name))
                if not scored or len(scored.replaces) < MIN_FIT * len(entry.reach):
                    release(place)

    def held_back(self) -> list[Finding]:
        """One finding for each signature, without the fragments of longer ones."""
        taken = {finding.signature for finding in self.proposed}
        kept = []
        for scored in self._held:
            is_fragment = any(_contains(other, scored) for other in (*self._chosen, *self._held))
            name = scored.finding.signature
            if name not in taken and (name in self._covered or not is_fragment):
                taken.add(name)
                kept.append(scored.finding)
        return kept

    def _worth(self, entry: Candidate | Scored, hits: Sequence[Hit]) -> float:
        """Requests saved beyond those chosen, less what the schema adds to every request."""
        spec = entry.finding.spec if isinstance(entry, Scored) else None
        tokens = schema_tokens(spec) if spec else _SMALLEST_SCHEMA_TOKENS
        return self._schedule.gain(hits).expected - tokens * self._history.requests_per_schema_token

    def _is_worth_scoring(self, candidate: Candidate, hits: Sequence[Hit]) -> bool:
        adds = self._schedule.gain(hits).conversations >= self._history.rules.min_support
        return adds or len(self._held) < MAX_HELD_BACK

    def _decide(self, scored: Scored, hits: Sequence[Hit]) -> None:
        gain = self._schedule.gain(hits)
        scored = replace(scored, finding=replace(scored.finding, saves=gain.requests))
        lack = self._lack(scored, gain.conversations, hits)
        if lack is None or SECRET in lack or scored.finding.signature in self._covered:
            self._schedule.add(hits)  # its fragments are no better than it is
        if lack is None:
            self._chosen.append(scored)
            self.proposed.append(scored.finding)
        else:
            self._hold(scored, lack)

    def _hold(self, scored: Scored, lack: str | None) -> None:
        self._held.append(replace(scored, finding=replace(scored.finding, held_back=lack)))

    def _lack(self, scored: Scored, conversations: int, hits: Sequence[Hit] = ()) -> str | None:
        finding = scored.finding
        same = {f.signature: f.spec for f in self.proposed} | self._covered
        if finding.held_back:
            return finding.held_back
        if twin := same.get(finding.signature):
            return f"{COVERED} {twin.name}."
        if conversations >= self._history.rules.min_support:
            return None
        if rival := self._schedule.rival(hits):
            return f"It overlaps {rival}, and saves too little beyond it."
        return "It would save too few requests: the agent makes these calls in one reply."


def _varied(everywhere: Sequence[Start]) -> dict[str, set[str]]:
    """By argument name, the short values that some tool was given among others."""
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for start in everywhere:
        for name, value in start.call.args.items():
            values[start.call.tool, name].add(key_of(value)[:_VALUE_CHARS])
    varied: dict[str, set[str]] = defaultdict(set)
    for (_, name), seen in values.items():
        varied[name] |= seen if len(seen) > 1 else set()
    return varied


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
    taken = {spec.name for spec in covered}
    for finding in findings:
        assert finding.spec is not None
        choices = (f"{finding.spec.name}_{number}" for number in count(2))
        name = finding.spec.name
        taken.add(name := next(c for c in choices if c not in taken) if name in taken else name)
        yield replace(finding, spec=replace(finding.spec, name=name))


def learn(turn: Turn, rules: Rules, context: Sequence[Turn] = ()) -> Finding:
    """A proposal from the longest routine in one turn. `context` are the turns before it."""
    earlier = [replace(t, conversation=turn.conversation) for t in context if t.id != turn.id]
    own = [start for start in starts([*earlier, turn]) if start.turn is turn]
    firsts = [s for s in own if not any(o.at == s.at - 1 and o.end == s.end for o in own)]
    followed = [(start, _follow_one(start, rules)) for start in firsts[:MAX_HELD_BACK]]
    if not (routines := [pair for pair in followed if len(pair[1].trace.calls) > 1]):
        raise InvalidError(
            "That turn holds no routine: a kata needs two or more successful calls in a row, "
            "with no value that the model wrote after reading a result. Name another turn."
        )
    start, case = max(routines, key=lambda pair: len(pair[1].trace.calls))
    spec = compiled([case], rules)
    one = trace(spec, case.trace.calls, start.said)
    spec, examples = guarded(spec, [one]), (example(start, one),)
    shares, cost = (1.0,) * len(spec.steps), baseline({start: one})
    saves, lack = max(0, start.requests(one.calls) - 1), flaw(spec, examples, rules)
    return Finding(
        signature(spec),
        spec,
        1,
        1,
        confidence(1, 1),
        examples,
        cost,
        shares,
        saves,
        lack,
        spec.tools,
    )


def _follow_one(start: Start, rules: Rules) -> Case:
    """The calls from here on as steps, up to one whose values no caller could have given."""
    case, kinds = start.case(), Kinds()
    while len(case.trace.steps) < rules.max_steps and (block := kinds.block(case.trace.left)):
        study = Study([case], [block], 1, Hints(eager=True))
        steps = (*loops(study), *singles(study))
        after = next(filter(None, (advanced(case, step) for step, _ in steps)), None)
        if after is None:
            break
        case = after
    return case
