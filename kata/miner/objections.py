"""Why calls that recur may still be no routine: too rare, chance, or a decision."""

import math
import re
from collections.abc import Callable, Sequence

from .. import effects
from ..model.history import Call
from ..model.run import Status
from ..model.spec import Concatenation, Constant, Input, Spec, Step
from ..model.text import count
from ..templating.inference.cases import Case, Text, text_of
from ..templating.matching import Trace
from ..templating.rewrite import expressions, uses_result
from ..templating.verbs import acts
from ..templating.views import readable
from .findings import MIN_FIT, Finding, Rules
from .growth import is_tied, shares_data

_SOMETIMES, _OFTEN, _USUALLY = 0.03, 0.15, 0.6
_IN_A_ROW = 0.25
_ENOUGH_TO_TELL = 3
Sequels = Callable[[str], Sequence[tuple[Call, str]]]  # a tool's calls, each with the next tool


def objection(
    finding: Finding,
    cases: Sequence[Case],
    tried: Sequence[Trace],
    calls: int,
    rules: Rules,
    sequels: Sequels,
) -> str | None:
    """`tried` has a trace from every call like the first step; the routine covers `calls` calls."""
    assert finding.spec is not None
    spec = finding.spec
    return (
        _rarity(finding, rules)
        or _decision(spec, tried, sequels)
        or _lack(spec, finding, cases, rules)
        or _stray_loop(spec, tried, calls)
    )


def follow_through(spec: Spec, traces: Sequence[Trace]) -> tuple[float, ...]:
    """Of the times that the steps before it succeeded, how often each step came next."""
    shares = [1.0]
    for index in range(1, len(spec.steps)):
        before = reaching(traces, index)
        is_asked = isinstance(spec.steps[index].each, Input) or spec.steps[index].when
        followed = [t for t in before if len(t.steps) > index and (t.steps[index] or not is_asked)]
        shares.append(len(followed) / max(1, len(before)))
    return tuple(shares)


def _decision(spec: Spec, traces: Sequence[Trace], sequels: Sequels) -> str | None:
    """A step with side effects that followed one answer, and not the others, was a choice."""
    for index, step in enumerate(spec.steps[1:], 1):
        if not acts(step) or uses_result(step):
            continue
        here = [(one.steps[index - 1], len(one.steps) > index) for one in reaching(traces, index)]
        # A step with no arguments shows nothing of why it came, so all of history is asked.
        last = spec.steps[index - 1]
        pairs = () if step.args or acts(last) else sequels(last.tool)
        if line := _cue(here) or _cue([((call,), then == step.tool) for call, then in pairs]):
            cue = f'step {index} said "{line[:60]}"'
            return f"Step {index + 1} is a decision: it came only after {cue}."
    return None


def _cue(seen: Sequence[tuple[Sequence[Call], bool]]) -> str | None:
    """A line in every answer that the step followed, and in at most half of the others."""
    answers: dict[bool, list[set[str]]] = {True: [], False: []}
    for calls, followed in seen:
        said = text_of([readable(call.result) for call in calls])
        answers[followed].append(set(re.split(r"\n| \| ", said)))
    if not answers[True] or len(others := answers[False]) < _ENOUGH_TO_TELL:
        return None
    shared = sorted(set.intersection(*answers[True]) - {""})
    return next((s for s in shared if 2 * sum(s in lines for lines in others) <= len(others)), None)


def reaching(traces: Sequence[Trace], index: int) -> list[Trace]:
    """The traces in which every step before this one succeeded."""
    return [t for t in traces if len(t.steps) - (t.status is Status.FAILED) >= index and t.calls]


def _least_follow_through(spec: Spec, cases: Sequence[Case], index: int) -> float:
    step, before = spec.steps[index], spec.steps[:index]
    least = least_share(step, index, [case for case in cases if case.trace.steps[index]])
    if acts(step) and (not step.args or (any(map(acts, before)) and _is_new_task(spec, index))):
        return max(least, _USUALLY)
    return max(least, _OFTEN) if acts(step) else least


def least_share(step: Step, index: int, cases: Sequence[Case]) -> float:
    """The looser a step's tie, the more regularly it must follow to be more than chance."""
    if not is_tied(cases, index):
        return math.inf
    if _is_frozen_pick(step, index, cases) or (_is_open_command(step) and not uses_result(step)):
        return _USUALLY
    return _SOMETIMES if shares_data(cases, index) else _OFTEN


def _is_frozen_pick(step: Step, index: int, cases: Sequence[Case]) -> bool:
    """Whether a fixed argument is something that the agent mostly found in an earlier result."""
    fixed = [text_of(value.value) for value in step.args.values() if isinstance(value, Constant)]
    found = 0
    for case in cases:
        read = Text(text := text_of([case.trace.scope.result(before) for before in range(index)]))
        found += any(
            len(v) > 2 and read.has(v, len(text)) and not case.context.knew(v) for v in fixed
        )
    return 2 * found >= len(cases)


def _is_new_task(spec: Spec, index: int) -> bool:
    """Whether the step needs inputs of its own."""
    earlier = [part for step in spec.steps[:index] for part in expressions(step)]
    required = [Input(p.name) for p in spec.inputs if p.required]
    return any(e in required and e not in earlier for e in expressions(spec.steps[index]))


def _is_open_command(step: Step) -> bool:
    """A command with values to fill in. A few of these make up any session, in any order."""
    return isinstance(step.args.get(effects.shell_argument(step.tool) or ""), Concatenation)


def _stray_loop(spec: Spec, traces: Sequence[Trace], calls: int) -> str | None:
    if len(spec.steps) > 1:
        return None
    share = calls / sum(bool(one.calls) for one in traces)
    least = _USUALLY if _is_open_command(spec.steps[0]) else _IN_A_ROW
    return None if share >= least else f"Only {share:.0%} of these calls came in a row."


def _rarity(finding: Finding, rules: Rules) -> str | None:
    if finding.support >= rules.min_support:
        return None
    seen = count(finding.support, "conversation")
    return f"It was seen in {seen}, and a proposal needs {rules.min_support}."


def _lack(spec: Spec, finding: Finding, cases: Sequence[Case], rules: Rules) -> str | None:
    for index, share in enumerate(finding.follow_through[1:], 1):
        if share < _least_follow_through(spec, cases, index):
            return (
                f"Step {index + 1} followed the steps before it only {share:.0%} of the time, "
                "and too little ties it to them."
            )
        reached = math.prod(finding.follow_through[: index + 1])
        step = spec.steps[index]
        if acts(step) and reached < (_USUALLY if _is_frozen_pick(step, index, cases) else _OFTEN):
            return (
                f"Step {index + 1} is a decision: it changes things, and came only "
                f"{reached:.0%} of the times that the routine began."
            )
    if finding.fit < MIN_FIT:
        return (
            f"A template built from the other examples gives only {finding.fit:.0%} of them, "
            f"and a proposal needs {MIN_FIT:.0%}."
        )
    if finding.confidence < rules.min_confidence:
        return (
            f"Its confidence is {finding.confidence:.2f}, and a proposal needs "
            f"{rules.min_confidence:g}. It rises with each conversation."
        )
    return None
