"""From occurrences to a finding: its spec, its examples, its evidence, and any flaw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ..model.errors import InvalidError
from ..model.history import Example, Json
from ..model.run import Status
from ..model.spec import Constant, Input, Spec
from ..model.thresholds import MAX_EXAMPLES, Rules
from ..redaction.redact import has_secret, is_masked
from ..templating.codec import spec_from_json, spec_to_json
from ..templating.inference.cases import Case, Start
from ..templating.inference.slots import Study
from ..templating.inference.steps import infer
from ..templating.matching import Trace
from ..templating.moves import moves_of
from ..templating.step_effects import code_problems, understated, with_effects
from ..validator import rerun
from .asking import intent
from .findings import Baseline, Finding, Objection, Reason
from .identity import step_heads
from .naming import named
from .objections import fit_of
from .safeguards import capped, guarded, with_ends
from .segments import History, support, tokens
from .sequences import sampled

ASSUMED_REQUEST_S = 3.0  # a model's delay, where history has none
Occurrences = Mapping[Start, Trace]


@dataclass(frozen=True, slots=True)
class Scored:
    spec: Spec
    finding: Finding
    occurrences: Occurrences


def scored(cases: Sequence[Case], history: History, rules: Rules) -> Scored | None:
    """The search inferred each step among more occurrences, so these are looked at alone."""
    takers = ([c for c in cases if c.trace.moves[at]] for at in range(len(cases[0].steps)))
    own = {case.start: case.trace.moves for some in takers for case in sampled(some)}
    again = [cases, *infer(own, Study(len(own), history.varied))][-1]
    spec = compiled(again if len(again[0].steps) == len(cases[0].steps) else cases, rules)
    tried = history.traces(spec, history.by_kind[cases[0].start.first.kind])
    starts = {case.start for case in cases}
    found = {
        start: one
        for start, one in tried.items()
        if one.status is Status.OK and len(one.done) > 1
        if start in starts or (not start.is_mid_loop and start.context.shows(dict(one.inputs)))
    }
    if support(found) < rules.min_support:
        return None
    ends = ((s.turn.conversation, one, _stopped(s, one)) for s, one in tried.items())
    spec = with_ends(guarded(spec, list(found.values())), ends, rules.min_support)
    finding = finding_of(spec, found, fit_of(cases), rules)
    shares = _follow_through(spec, list(tried.values()))
    return Scored(spec, replace(finding, follow_through=shares), found)


def compiled(cases: Sequence[Case], rules: Rules) -> Spec:
    spec = _placed(cases)
    longest = [max(len(c.trace.steps[index]) for c in cases) for index in range(len(spec.steps))]
    spec = with_effects(
        replace(spec, steps=tuple(map(capped, spec.steps, longest))), rules.tool_effects
    )
    return named(
        spec, [case.trace.inputs for case in cases], intent([*map(_asked, sampled(cases))])
    )


def _placed(cases: Sequence[Case]) -> Spec:
    """The template with the one folder in which all of it acted, or else always began."""
    spec, moves = cases[0].trace.scope.spec, [m for case in cases for m in case.trace.done]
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


def _asked(case: Case) -> tuple[str, Json]:
    """The request, with its values. It is blank if the routine was only a part of the answer."""
    rest = [m for m in case.start.stretch if m.may_be_step and m not in case.trace.done]
    is_whole = all(move.is_detour for move in rest) and len(rest) <= len(case.trace.done)
    return case.start.turn.message * is_whole, dict(case.trace.inputs)


def _stopped(start: Start, one: Trace) -> bool:
    """Whether the rest of the turn changed nothing and did not try again."""
    last = one.taken[-1]
    rest = [m for m in start.stretch[last.at + 1 :] if m.event.call is not last.event.call]
    return len(rest) <= 2 and all(m.event.is_lookup and m.kind != last.kind for m in rest)


def _follow_through(spec: Spec, tried: Sequence[Trace]) -> tuple[float, ...]:
    """Of the times that the steps before it succeeded, how often each step came next."""
    shares = []
    for index, step in enumerate(spec.steps):
        before = [t for t in tried if len(t.steps) - (t.status is Status.FAILED) >= index]
        is_asked = isinstance(step.each, Input) or step.when
        followed = [t for t in before if len(t.steps) > index and (t.steps[index] or not is_asked)]
        shares.append(len(followed) / max(1, len(before)))
    return tuple(shares)


def finding_of(spec: Spec, found: Occurrences, fit: float, rules: Rules) -> Finding:
    examples = tuple(
        Example(s.turn.conversation, s.turn.id, s.turn.message, dict(one.inputs), one.steps)
        for s, one in _examples(spec, found).items()
    )
    heads, flaw = tuple(step_heads(spec)), _flaw(spec, examples, rules)
    return Finding(heads, support(found), flaw, fit, spec, examples, _baseline(found))


def _examples(spec: Spec, found: Occurrences) -> Occurrences:
    """One from each of the newest conversations, after some in which each step did most."""
    telling = (
        start
        for index, step in enumerate(spec.steps)
        for start in [s for s in found if len(found[s].steps[index]) > bool(step.each)][:1]
    )
    chosen: dict[str, Start] = {}
    for start in (*telling, *found):
        if len(chosen) < MAX_EXAMPLES:
            chosen.setdefault(start.turn.conversation, start)
    return {start: one for start, one in found.items() if start in chosen.values()}


def _baseline(found: Occurrences) -> Baseline:
    costs = []
    for start, one in found.items():
        requests = {move.call.request: move for move in one.taken}.values()
        waits = (move.call.request_ms or 1000 * ASSUMED_REQUEST_S for move in requests)
        took = {move.call.id: move.call.duration_ms for move in one.taken}.values()
        size = sum(tokens(replace(start, first=move)) for move in requests)
        is_measured = all(move.call.tokens is not None for move in requests)
        costs.append((len(requests), size, (sum(waits) + sum(took)) / 1000, is_measured))
    costs = [cost for cost in costs if cost[3]] or costs
    count, prompts, seconds = (fmean(cost[i] for cost in costs) for i in range(3))
    return Baseline(count, prompts, seconds, costs[0][3])


def _is_repeated(spec: Spec, example: Example) -> bool:
    run, left = rerun(spec, example.inputs, moves_of(example.calls, {}, pauses=False))
    return run.succeeded and not left


def _flaw(spec: Spec, examples: Sequence[Example], rules: Rules) -> Objection | None:
    """Why validation would refuse the spec, if it would."""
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
    if not problems and not all(_is_repeated(spec, one) for one in examples):
        problems.append("the executor does not repeat every example")
    return Objection(Reason.UNSOUND, about=problems[0]) if problems else None
