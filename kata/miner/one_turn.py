"""A proposal from one example, for an owner who does not want to wait for three."""

from collections.abc import Sequence
from dataclasses import replace

from ..model.errors import InvalidError
from ..model.history import Turn
from ..model.spec import Constant
from ..model.thresholds import Rules
from ..templating.following import leaves
from ..templating.inference.cases import Case, Start
from ..templating.inference.slots import Study
from ..templating.inference.steps import templates, values_of
from ..templating.matching import run_of
from ..templating.moves import within_reach
from ..templating.rewrite import expressions
from .findings import Finding
from .ranking import hit_of
from .safeguards import guarded
from .scoring import compiled, finding_of
from .segments import History
from .sequences import SAMPLE


def learn(turn: Turn, rules: Rules, context: Sequence[Turn] = ()) -> Finding:
    """A proposal from the longest routine in the turn. `context` are the turns before it."""
    turn = replace(turn, tick=None)
    earlier = [replace(t, conversation=turn.conversation) for t in context if t.id != turn.id]
    history = History([*earlier, turn], rules.tool_effects)
    own = sorted((s for s in history.starts if s.turn is turn), key=lambda start: start.first.at)
    cases = [_followed(start, rules) for start in own[:SAMPLE] if start.first.may_be_step]
    case = max(cases, key=lambda case: len(case.trace.calls), default=None)
    if not case or len(case.trace.calls) < 2:
        raise InvalidError(
            "That turn holds no routine: a kata needs two or more successful calls, "
            "with no value that the model wrote after reading a result. Name another turn."
        )
    spec = compiled([case], rules)
    one = case.start.follow(spec) or case.trace
    found = finding_of(guarded(spec, [one]), {case.start: one}, 1, rules)
    return replace(
        found, follow_through=(1.0,) * len(spec.steps), saves=hit_of(case.start, one).saves
    )


def _followed(start: Start, rules: Rules) -> Case:
    """The moves from here on as steps, up to one whose values no caller could have given."""
    case = start.case()
    while len(case.steps) < rules.max_steps:
        ahead = within_reach(case.trace.left, case.trace.last)
        if not (move := next((m for m in ahead if m.may_be_step and m.at > case.trace.last), None)):
            break
        steps = templates({case: run_of(move, case.trace)}, Study(1, eager=True))
        afters = filter(None, map(case.after, steps))
        if not (after := max(afters, key=lambda after: len(after.trace.done), default=None)):
            break
        if _freezes_a_summary(case, after):
            break
        case = after
    return case


def _freezes_a_summary(before: Case, after: Case) -> bool:
    """With one example, a phrase that the model wrote from a result looks like a constant."""
    fixed = [e.value for e in expressions(after.steps[-1]) if isinstance(e, Constant)]
    text = "\n".join(map(str, leaves(fixed)))
    phrases = ((str(v), move) for move in after.trace.moves[-1] for v in values_of(move))
    return any(" " in v and v in text and not before.can_supply(v, m) for v, m in phrases)
