"""Looking over a history for the routines that recur in it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from ..model.history import Call, Turn
from ..model.run import Status
from ..model.spec import Spec
from ..templating.inference.columns import key_of
from ..templating.inference.steps import Hints
from ..templating.matching import Trace, trace
from ..templating.rewrite import uses_result
from .findings import Baseline, Finding, Rules
from .growth import MAX_CASES, Candidate, Kinds, Limits, Opening, grow, openings, support
from .identity import Head, digest, head, step_heads
from .options import with_options
from .scoring import Scored, score
from .segments import ASSUMED_PROMPT_TOKENS, Start, count_requests, starts

MAX_STARTS = 500  # of a first step, that a spec is tried on
MAX_RARE_OPENINGS = 8  # followed up only to say why they are not proposed
MAX_WORK = 20_000  # occurrences studied while growing, shared among the openings
_VALUE_CHARS = 200


class Survey:
    """The history of one mining run, indexed."""

    def __init__(self, turns: Sequence[Turn], rules: Rules) -> None:
        self.rules, self.starts, self.kinds = rules, starts(turns), Kinds()
        self.heads = {id(s.call): head(s.call.tool, s.call.args) for s in self.starts}
        self.like: dict[Head, list[Start]] = defaultdict(list)
        for start in self.starts:
            self.like[self.heads[id(start.call)]].append(start)
        self._regular: set[int] = set()
        self.hints = Hints(_varied(self.starts))
        measured = [s.call.tokens for s in self.starts if s.call.tokens]
        tokens = fmean(measured) if measured else ASSUMED_PROMPT_TOKENS
        self.requests_per_schema_token = count_requests(turns)[1] / tokens

    def candidates(self) -> tuple[list[Candidate], list[Finding]]:
        """Every routine that recurs, and the commonest pairs of calls that make none."""
        pairs, enough = openings(self.starts, self.heads, self.kinds), self.rules.min_support
        pairs = pairs[: sum(pair.support >= enough for pair in pairs) + MAX_RARE_OPENINGS]
        found: list[Candidate] = []
        unrelated: dict[str, Finding] = {}
        for pair, work in zip(pairs, self._shares([pair.starts for pair in pairs]), strict=True):
            limits = Limits(min(enough, pair.support), self.rules.max_steps, work)
            found += (grown := list(grow(pair.starts, self.kinds, self.hints, limits)))
            self._regular.update(map(id, grown if pair.is_regular else ()))
            if not grown and limits.need == enough and len(unrelated) < MAX_RARE_OPENINGS:
                finding = self._unrelated(pair.starts)
                unrelated.setdefault(finding.signature, finding)
        return [*found, *self._with_options(pairs)], list(unrelated.values())

    def _with_options(self, pairs: Sequence[Opening]) -> Iterator[Candidate]:
        enough = self.rules.min_support
        firsts = (pair.starts[0].call for pair in pairs if pair.support >= enough)
        groups = list(map(self._alike, {self.kinds(call): call for call in firsts}.values()))
        for alike, work in zip(groups, self._shares(groups), strict=True):
            limits = Limits(enough, self.rules.max_steps, work)
            yield from with_options(alike, self.kinds, self.hints, limits)

    def _shares(self, groups: Sequence[Sequence[Start]]) -> list[int]:
        """The work allowed for each group of occurrences, by its size."""
        total = sum(sizes := [min(len(group), MAX_CASES) for group in groups])
        return [self.rules.effort * MAX_WORK * size // total for size in sizes]

    def _alike(self, first: Call) -> list[Start]:
        like = self.like[self.heads[id(first)]][:MAX_STARTS]
        return [start for start in like if self.kinds(start.call) == self.kinds(first)]

    def is_promising(self, candidate: Candidate) -> bool:
        return id(candidate) in self._regular or any(map(uses_result, candidate.steps))

    def done_by_hand(self, spec: Spec) -> dict[Start, Trace]:
        like = self.like[step_heads(spec)[0]][: 4 * MAX_STARTS]
        traces = ((start, trace(spec, start.calls, loose=True)) for start in like)
        return {start: one for start, one in traces if one.status is Status.OK}

    def score(self, candidate: Candidate) -> Scored | None:
        others = self._alike(next(iter(candidate.cases)).call)
        return score(candidate, others, self.hints, self.rules, self._sequels)

    def _sequels(self, tool: str) -> list[tuple[Call, str]]:
        like = self.like[tool,][:MAX_STARTS]
        return [(s.call, "".join(call.tool for call in s.calls[1:2])) for s in like]

    def _unrelated(self, pair: Sequence[Start]) -> Finding:
        heads = tuple(self.heads[id(call)] for call in pair[0].calls[:2])
        lack = (
            "The second call is not tied to the first: its arguments are unrelated, "
            "or the model wrote them after reading the first result."
        )
        cost = Baseline(2, 0, 0, False)
        return Finding(digest(heads), None, support(pair), 0, 0, (), cost, (), 0, lack, heads)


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
