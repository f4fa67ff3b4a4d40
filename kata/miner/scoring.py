"""From a routine to a finding: its spec, its examples, its evidence, and any flaw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from ..model.errors import InvalidError
from ..model.history import Baseline, Example, Json
from ..model.run import Status
from ..model.spec import MAX_EXAMPLES, Constant, Rules, Spec
from ..redaction.redact import has_secret, is_masked
from ..templating.codec import spec_from_json, spec_to_json
from ..templating.inference.occurrences import Occurrence, Start
from ..templating.matching import Trace
from ..templating.step_effects import code_problems, understated, with_effects
from .asking import intent
from .findings import Finding, Objection, Reason, step_heads
from .history import History, tokens
from .inferring import Routine
from .naming import named
from .objections import decision
from .safeguards import capped, guarded, with_ends

_ASSUMED_REQUEST_MS = 3000  # a model's delay, where history has none
_OTHERS_READ = 16  # places where the first step came without the rest, which show normal ends
_CLOSING_LOOKS = 2  # that an agent may still make after it has stopped
Traces = Mapping[Start, Trace]


def scored(routine: Routine, history: History, rules: Rules) -> Finding | None:
    """Return the routine as a finding, or None if its spec gives too few of its occurrences."""
    spec = compiled(routine.occurrences, rules)
    traces = {one.start: one.start.follow(spec) for one in routine.occurrences}
    found = {s: one for s, one in traces.items() if one and one.status is Status.OK}
    if len({start.turn.conversation for start in found}) < rules.min_support:
        return None
    others, unfinished = _others(spec, routine, history)
    tried = {**found, **others}
    ends = ((s.turn.conversation, one, _has_stopped(s, one)) for s, one in tried.items())
    spec = with_ends(guarded(spec, list(found.values())), ends, rules.min_support)
    finished = len(found) + routine.share * (len(routine.outline.matches) - len(routine.fitted))
    weighted = [(one, finished / len(found)) for one in found.values()]
    weighted += [(one, unfinished / len(others)) for one in others.values()]
    shares = tuple(_follow_through(spec, index, weighted) for index in range(len(spec.steps)))
    drawback = decision(spec, list(found.values()), list(others.values()))
    finding = finding_of(spec, found, rules)
    return replace(finding, support=routine.support, follow_through=shares, drawback=drawback)


def _others(spec: Spec, routine: Routine, history: History) -> tuple[Traces, float]:
    """Follow the spec from its first step's other places. Return some, and how many there are."""
    firsts = [match.line.symbols[match.first] for match in routine.fitted]
    is_fixed = len({symbol.identity for symbol in firsts}) == 1
    own = {(match.line, at) for match in routine.outline.matches for at in match.positions}
    places = [
        (line, at)
        for line, at in history.places[firsts[0].kind]
        if (line, at) not in own
        and (not is_fixed or line.symbols[at].identity == firsts[0].identity)
    ]
    sample = places[:_OTHERS_READ]
    starts = [start for line, at in sample for start in history.starts(line)[at : at + 1]]
    others = {start: trace for start in starts if (trace := start.follow(spec))}
    return others, len(places) * len(others) / max(1, len(sample))


def compiled(occurrences: Sequence[Occurrence], rules: Rules) -> Spec:
    """Return the occurrences' template as a spec, with its folder, caps, effects and names."""
    spec = _placed(occurrences)
    longest = [
        max(len(one.trace.steps[index]) for one in occurrences) for index in range(len(spec.steps))
    ]
    spec = with_effects(
        replace(spec, steps=tuple(map(capped, spec.steps, longest))), rules.tool_effects
    )
    return named(
        spec, [one.trace.inputs for one in occurrences], intent([*map(_asked, occurrences)])
    )


def _placed(occurrences: Sequence[Occurrence]) -> Spec:
    """Give the template the one folder in which all of it acted, or else always began."""
    spec = occurrences[0].trace.scope.spec
    moves = [move for one in occurrences for move in one.trace.done]
    local = [move for move in moves if move.event.command is not None or "path" in move.call.args]
    for folders in ({m.event.folder for m in local}, {m.call.folder or "." for m in local}):
        if len(folders) == 1 and (folder := folders.pop()).startswith(("/", "~")):
            named_here = ("workdir", Constant(folder))
            steps = (
                replace(step, args=dict(pair for pair in step.args.items() if pair != named_here))
                for step in spec.steps
            )
            return replace(spec, steps=tuple(steps), folder=folder)
    return spec


def _asked(one: Occurrence) -> tuple[str, Json]:
    """Return the request and its values. It is blank if the routine was only part of the answer."""
    rest = [m for m in one.start.turn_moves if m.may_be_step and m not in one.trace.done]
    is_whole = all(move.is_detour for move in rest) and len(rest) <= len(one.trace.done)
    return one.start.turn.message if is_whole else "", dict(one.trace.inputs)


def _has_stopped(start: Start, one: Trace) -> bool:
    """Return whether the rest of the turn changed nothing and did not try again."""
    last = one.taken[-1]
    rest = [m for m in start.turn_moves[last.at + 1 :] if m.event.call is not last.event.call]
    return len(rest) <= _CLOSING_LOOKS and all(
        m.event.is_lookup and m.kind != last.kind for m in rest
    )


def _follow_through(spec: Spec, index: int, tried: Sequence[tuple[Trace, float]]) -> float:
    """Return how often a step came next, of the times that the steps before it succeeded."""
    step, before, followed = spec.steps[index], 0.0, 0.0
    may_be_empty = not step.when and not (step.each and step.each.input_name)
    for trace, weight in tried:
        has_failed_before = len(trace.steps) == index and trace.status is Status.FAILED
        if len(trace.steps) >= index and not has_failed_before:
            before += weight
            if len(trace.steps) > index and (trace.steps[index] or may_be_empty):
                followed += weight
    return round(followed / before, 4) if before else 0


def finding_of(spec: Spec, found: Traces, rules: Rules) -> Finding:
    """Return a finding whose support is these occurrences', and whose fit is taken as whole."""
    examples = tuple(
        Example(s.turn.conversation, s.turn.id, s.turn.message, dict(one.inputs), one.steps)
        for s, one in _examples(spec, found).items()
    )
    heads, flaw = tuple(step_heads(spec)), _flaw(spec, examples, rules)
    support = len({start.turn.conversation for start in found})
    return Finding(heads, support, flaw, 1, spec, examples, _baseline(found))


def _examples(spec: Spec, found: Traces) -> Traces:
    """Choose one that shows each step, a loop with several calls, then the newest conversations."""
    telling: list[Start] = []
    for index, step in enumerate(spec.steps):
        fewest = 2 if step.each else 1
        telling += [start for start in found if len(found[start].steps[index]) >= fewest][:1]
    chosen: dict[str, Start] = {}
    for start in (*telling, *found):
        if len(chosen) < MAX_EXAMPLES:
            chosen.setdefault(start.turn.conversation, start)
    return {start: one for start, one in found.items() if start in chosen.values()}


def _baseline(found: Traces) -> Baseline:
    """Return the mean cost by hand, of the measured occurrences if there are any."""
    costs = [_cost(start, one) for start, one in found.items()]
    costs = [cost for cost in costs if cost.measured] or costs
    return Baseline(
        fmean(cost.requests for cost in costs),
        fmean(cost.tokens for cost in costs),
        fmean(cost.seconds for cost in costs),
        costs[0].measured,
    )


def _cost(start: Start, one: Trace) -> Baseline:
    requests = {move.call.request: move for move in one.taken}.values()
    waited = sum(move.call.request_ms or _ASSUMED_REQUEST_MS for move in requests)
    worked = sum({move.call.id: move.call.duration_ms for move in one.taken}.values())
    prompts = sum(tokens(replace(start, first=move)) for move in requests)
    is_measured = all(move.call.tokens is not None for move in requests)
    return Baseline(len(requests), prompts, (waited + worked) / 1000, is_measured)


def _flaw(spec: Spec, examples: Sequence[Example], rules: Rules) -> Objection | None:
    """Object to a secret, and to a spec that takes code or could not be read back."""
    data = spec_to_json(spec)
    for number, step in enumerate(data["steps"], 1):
        given = [dict(call.args) for one in examples for call in one.steps[number - 1]]
        if is_masked([step, given]) or has_secret(step):
            return Objection(Reason.SECRET, number)
    problems = [*code_problems(spec), *understated(spec, examples, rules.tool_effects)]
    try:
        spec_from_json(data)
    except InvalidError as error:
        problems.append(str(error))
    return Objection(Reason.UNSOUND, about=problems[0]) if problems else None
