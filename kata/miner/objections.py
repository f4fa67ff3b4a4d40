"""Why calls that recur may still be no routine: too rare, chance, or a decision."""

import math
import re
from collections.abc import Sequence

from .. import effects
from ..model.run import Status
from ..model.spec import Concatenation, Effect, Input, Spec, Step
from ..templating.inference.cases import Case, text_of
from ..templating.inference.infer import steps_of
from ..templating.matching import Trace
from ..templating.views import readable
from .findings import MIN_FIT, Finding, Rules
from .growth import is_tied, uses_result

_SOMETIMES, _OFTEN, _USUALLY = 0.05, 0.15, 0.6
_IN_A_ROW = 0.25
_ENOUGH_TO_TELL = 3


def objection(
    finding: Finding, cases: Sequence[Case], tried: Sequence[Trace], calls: int, rules: Rules
) -> str | None:
    """`tried` has a trace from every call like the first step; the routine covers `calls` calls."""
    assert finding.spec is not None
    spec = finding.spec
    return _lack(finding, cases, rules) or _stray_loop(spec, tried, calls) or _decision(spec, tried)


def follow_through(spec: Spec, traces: Sequence[Trace]) -> tuple[float, ...]:
    """Of the times that the steps before it succeeded, how often each step came next."""
    shares = [1.0]
    for index in range(1, len(spec.steps)):
        before = reaching(traces, index)
        is_asked = isinstance(spec.steps[index].each, Input)
        followed = [t for t in before if len(t.steps) > index and (t.steps[index] or not is_asked)]
        shares.append(len(followed) / max(1, len(before)))
    return tuple(shares)


def _decision(spec: Spec, traces: Sequence[Trace]) -> str | None:
    """A step with side effects that followed one answer, and not the others, was a choice."""
    for index, step in enumerate(spec.steps[1:], 1):
        if step.effect is Effect.READ or uses_result(step):
            continue
        answers: dict[bool, list[set[str]]] = {True: [], False: []}
        for one in reaching(traces, index):
            said = text_of([readable(call.result) for call in one.steps[index - 1]])
            answers[len(one.steps) > index].append(set(re.split(r"\n| \| ", said)))
        if not answers[True] or len(answers[False]) < _ENOUGH_TO_TELL:
            continue
        for line in sorted(set.intersection(*answers[True])):
            if 2 * sum(line in lines for lines in answers[False]) <= len(answers[False]):
                cue = f'step {index} said "{line[:60]}"'
                return f"Step {index + 1} is a decision: it came only after {cue}."
    return None


def reaching(traces: Sequence[Trace], index: int) -> list[Trace]:
    """The traces in which every step before this one succeeded."""
    return [t for t in traces if len(t.steps) - (t.status is Status.FAILED) >= index and t.calls]


def _least_follow_through(cases: Sequence[Case], index: int) -> float:
    """The looser a step's tie, the more regularly it must follow to be more than chance."""
    step = steps_of(cases[0])[index]
    if uses_result(step):
        return _SOMETIMES
    if not is_tied(cases, index):
        return math.inf
    return _USUALLY if _is_open_command(step) else _OFTEN


def _is_open_command(step: Step) -> bool:
    """A command with values to fill in. A few of these make up any session, in any order."""
    return isinstance(step.args.get(effects.shell_argument(step.tool) or ""), Concatenation)


def _stray_loop(spec: Spec, traces: Sequence[Trace], calls: int) -> str | None:
    if len(spec.steps) > 1:
        return None
    share = calls / sum(bool(one.calls) for one in traces)
    least = _USUALLY if _is_open_command(spec.steps[0]) else _IN_A_ROW
    return None if share >= least else f"Only {share:.0%} of these calls came in a row."


def _lack(finding: Finding, cases: Sequence[Case], rules: Rules) -> str | None:
    if finding.support < rules.min_support:
        seen = f"{finding.support} conversation{'s' * (finding.support != 1)}"
        return f"It was seen in {seen}, and a proposal needs {rules.min_support}."
    for index, share in enumerate(finding.follow_through[1:], 1):
        if share < _least_follow_through(cases, index):
            return (
                f"Step {index + 1} followed the steps before it only {share:.0%} of the time, "
                "and too little ties it to them."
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
