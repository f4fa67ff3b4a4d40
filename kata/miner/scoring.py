"""From a candidate to a finding: its spec, its occurrences, and what it may still lack."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from statistics import fmean

from .. import effects
from ..model.errors import InvalidError
from ..model.history import Args, Call, Example
from ..model.run import Status
from ..model.spec import Effect, Input, Spec
from ..redaction.redact import has_secret, is_masked
from ..templating.codec import spec_from_json, spec_to_json
from ..templating.inference.cases import NO_SPEC, Case
from ..templating.inference.infer import holdout, infer, left_out, steps_of
from ..templating.inference.steps import Hints
from ..templating.matching import Trace, match, trace
from ..templating.step_effects import code_problems, understated, with_effects
from ..templating.switches import picks
from .examples import examples_of
from .findings import MAX_EXAMPLES, MIN_FIT, Baseline, Finding, Rules, confidence
from .growth import Candidate, shares_data, support
from .identity import signature, step_heads
from .naming import named
from .objections import Sequels, follow_through, objection, reaching
from .safeguards import capped, guarded, with_ends
from .segments import ASSUMED_REQUEST_S, Start

SECRET = "held a secret"


@dataclass(frozen=True, slots=True)
class Scored:
    finding: Finding
    occurrences: Mapping[Start, Trace]
    replaces: Mapping[Start, Trace]  # these, and where its last step would get an empty list
    has_flow: bool  # it loops, or some step shares data with those before it
    worth: float = 0


def score(
    candidate: Candidate, others: Sequence[Start], hints: Hints, rules: Rules, sequels: Sequels
) -> Scored | None:
    """`others` are all calls like the first step. An odd occurrence is set aside, once."""
    scored = _score(candidate.cases, others, hints, rules, sequels)
    if scored is None or not (odd := scored[1]) or scored[0].finding.fit >= MIN_FIT:
        return scored and scored[0]
    usual = {s: case for s, case in candidate.cases.items() if s.turn.conversation not in odd}
    if support(usual) < rules.min_support:
        return scored[0]
    again = _score(
        usual, [s for s in others if s.turn.conversation not in odd], hints, rules, sequels
    )
    return again[0] if again and again[0].finding.held_back is None else scored[0]


def _score(
    grown: Mapping[Start, Case],
    others: Sequence[Start],
    hints: Hints,
    rules: Rules,
    sequels: Sequels,
) -> tuple[Scored, set[str]] | None:
    fresh = [replace(start.case(), memo=case.memo) for start, case in grown.items()]
    groups = [case.trace.steps for case in grown.values()]
    cases = infer(fresh, groups, hints, optional := left_out(groups))
    if cases is None:
        return None
    spec = compiled(cases, rules, _asked(grown, cases))
    starts = sorted({*grown, *others}, key=lambda s: (s.order, -s.at), reverse=True)
    traces = {start: trace(spec, start.calls, start.said) for start in starts}
    found = _occurrences(spec, traces, grown, optional)
    if not found:
        return None
    halts = (
        (
            s.turn.conversation,
            t,
            _only_looks(s.turn.calls[s.at + len(t.calls) :], t.calls[-1], rules),
        )
        for s, t in traces.items()
        if t.calls
    )
    spec = with_ends(guarded(spec, list(found.values())), halts, rules.min_support)
    examples, tried = examples_of(spec, found), list(traces.values())
    fits = holdout(examples)
    finding = Finding(
        signature(spec),
        spec,
        support(found),
        fmean(fits),
        confidence(fmean(fits), support(found)),
        examples,
        baseline(found),
        follow_through(spec, tried),
        saves=0,
        held_back=None,
        heads=tuple(step_heads(spec)),
    )
    calls = sum(len(one.calls) for one in found.values())
    lack = objection(finding, cases, tried, calls, rules, sequels) or flaw(spec, examples, rules)
    odd = {example.conversation for example, fit in zip(examples, fits, strict=True) if not fit}
    has_flow = any(step.each or shares_data(cases, at) for at, step in enumerate(spec.steps))
    replaces = _without_last(spec, traces) | found
    return Scored(replace(finding, held_back=lack), found, replaces, has_flow), odd


def compiled(cases: Sequence[Case], rules: Rules, asked: Sequence[tuple[str, Args]] = ()) -> Spec:
    steps = [
        capped(step, max(len(case.trace.steps[index]) for case in cases))
        for index, step in enumerate(steps_of(cases[0]))
    ]
    spec = with_effects(replace(NO_SPEC, steps=tuple(steps)), rules.tool_effects)
    return named(spec, [case.trace.inputs for case in cases], asked)


def _asked(everywhere: Iterable[Start], cases: Sequence[Case]) -> list[tuple[str, Args]]:
    """One request from each conversation. It is blank unless the routine was its answer."""
    asked: dict[str, tuple[str, Args]] = {}
    for start, case in zip(everywhere, cases, strict=True):
        done, calls = len(case.trace.calls), len(start.turn.calls)
        is_most = 2 * done >= calls == start.at + done
        asked.setdefault(case.conversation, (start.turn.message * is_most, case.trace.inputs))
    return list(asked.values())[:MAX_EXAMPLES]


def _occurrences(
    spec: Spec, traces: Mapping[Start, Trace], grown: Mapping[Start, Case], optional: Set[int]
) -> dict[Start, Trace]:
    """The starts from which the whole routine followed, with inputs that a caller could give."""
    found: dict[Start, Trace] = {}
    used: set[int] = set()
    for start, one in traces.items():
        if one.status is not Status.OK or left_out([one.steps]) - optional or len(one.calls) < 2:
            continue
        if id(start.call) in used or not all(
            p.name in one.inputs for p in spec.inputs if p.required
        ):
            continue
        if start in grown or start.context.shows(dict(one.inputs)):
            found[start] = one
            used.update(map(id, one.calls))
    return found


def _without_last(spec: Spec, traces: Mapping[Start, Trace]) -> dict[Start, Trace]:
    """Where all but the last step were done, if that one picks from a list that may be empty."""
    last, count = spec.steps[-1], len(spec.steps) - 1
    if not isinstance(last.each, Input) or not picks(last):
        return {}
    done = {id(one) for one in reaching(list(traces.values()), count)}
    shorter = {}
    for start, one in traces.items():
        if id(one) in done:
            scope = one.scope.fork(spec, {**one.inputs, last.each.name: []})
            shorter[start] = replace(one, scope=scope, steps=one.steps[:count])
    return shorter


def baseline(found: Mapping[Start, Trace]) -> Baseline:
    costs = []
    for start, one in found.items():
        requests = {call.request: call for call in one.calls}.values()
        waits = (
            c.request_ms / 1000 if c.request_ms is not None else ASSUMED_REQUEST_S for c in requests
        )
        seconds = sum(waits) + sum(call.duration_ms for call in one.calls) / 1000
        is_measured = all(call.tokens is not None for call in requests)
        costs.append((len(requests), sum(map(start.tokens, requests)), seconds, is_measured))
    costs = [cost for cost in costs if cost[3]] or costs
    requests_, tokens, seconds = (fmean(cost[i] for cost in costs) for i in range(3))
    return Baseline(requests_, tokens, seconds, costs[0][3])


def flaw(spec: Spec, examples: Sequence[Example], rules: Rules) -> str | None:
    """Why validation would refuse the spec, if it would."""
    data = spec_to_json(spec)
    for number, step in enumerate(data["steps"], 1):
        given = [dict(call.args) for one in examples for call in one.steps[number - 1]]
        if is_masked([step, given]) or has_secret(step):
            return (
                f"Step {number} {SECRET}, which Kata does not keep. "
                "Edit the kata to read it from the environment, as $NAME."
            )
    if problem := next(code_problems(spec), None):
        return f"A value would become code: {problem}."
    if problem := next(understated(spec, examples, rules.tool_effects), None):
        return f"Its values change what it does: {problem}."
    try:
        spec_from_json(data)
    except InvalidError as error:
        return f"It cannot be written as a kata: {error}"
    if any(match(spec, one.calls) is None for one in examples):
        return "The executor does not repeat every example exactly."
    return None


def _only_looks(rest: Sequence[Call], last: Call, rules: Rules) -> bool:
    """Whether the rest of the turn changed nothing and did not try again."""
    return len(rest) <= 2 and all(
        effects.classify(call.tool, call.args, rules.tool_effects) is Effect.READ
        and (call.tool != last.tool or effects.shell_argument(call.tool))
        for call in rest
    )
