"""A proposal from one example, for an owner who does not want to wait for three."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.errors import InvalidError
from ..model.history import Turn
from ..templating.inference.cases import Case
from ..templating.inference.steps import Hints, Study, advanced, loops, singles
from ..templating.matching import trace
from .examples import example
from .findings import Finding, Rules, confidence
from .growth import Kinds
from .identity import signature, step_heads
from .safeguards import guarded
from .scoring import baseline, compiled, flaw
from .segments import Start, starts

_MAX_SEGMENTS = 20


def learn(turn: Turn, rules: Rules, context: Sequence[Turn] = ()) -> Finding:
    """A proposal from the longest routine in the turn. `context` are the turns before it."""
    earlier = [replace(t, conversation=turn.conversation) for t in context if t.id != turn.id]
    own = [start for start in starts([*earlier, turn]) if start.turn is turn]
    firsts = list({start.end: start for start in reversed(own)}.values())[:_MAX_SEGMENTS]
    followed = [(start, _follow(start, rules)) for start in firsts]
    if not (routines := [pair for pair in followed if len(pair[1].trace.calls) > 1]):
        raise InvalidError(
            "That turn holds no routine: a kata needs two or more successful calls in a row, "
            "with no value that the model wrote after reading a result. Name another turn."
        )
    start, case = max(routines, key=lambda pair: len(pair[1].trace.calls))
    spec = compiled([case], rules)
    one = trace(spec, case.trace.calls, start.said)
    spec, examples = guarded(spec, [one]), (example(start, one),)
    return Finding(
        signature(spec),
        spec,
        support=1,
        fit=1,
        confidence=confidence(1, 1),
        examples=examples,
        baseline=baseline({start: one}),
        follow_through=(1.0,) * len(spec.steps),
        saves=max(0, start.requests(one.calls) - 1),
        held_back=flaw(spec, examples, rules),
        heads=tuple(step_heads(spec)),
    )


def _follow(start: Start, rules: Rules) -> Case:
    """The calls from here on as steps, up to one whose values no caller could have given."""
    case, kinds = start.case(), Kinds()
    while len(case.trace.steps) < rules.max_steps and (block := kinds.block(case.trace.left)):
        study = Study([case], [block], 1, Hints(eager=True))
        steps = (*loops(study), *singles(study))
        if not (after := next(filter(None, (advanced(case, step) for step, _ in steps)), None)):
            break
        case = after
    return case
