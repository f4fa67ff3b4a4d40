"""A proposal that the owner asks for: from one turn, or of a routine that was held back."""

from collections.abc import Sequence
from dataclasses import replace

from ..events.moves import within_reach
from ..model.errors import InvalidError
from ..model.history import Place, Turn, leaves
from ..model.spec import Rules
from ..templating.inference.occurrences import Occurrence, Start
from ..templating.inference.slots import InferenceContext
from ..templating.inference.steps import templates, values_of
from ..templating.matching import run_of
from ..templating.rewrite import expressions
from .findings import Finding, Objection
from .history import Conversation, History
from .inferring import inferred
from .safeguards import guarded
from .scoring import compiled, finding_of
from .search import Outline, SequenceMatch

_STARTS = 24  # moves of a turn at which its routine may begin
_FEWEST = 2  # calls that make a routine, and conversations that can suggest a template


def learn(turn: Turn, rules: Rules, context: Sequence[Turn] = ()) -> Finding:
    """Propose the longest routine in the turn. `context` are the turns before it."""
    turn = replace(turn, tick=None)
    earlier = [replace(t, conversation=turn.conversation) for t in context if t.id != turn.id]
    starts = Conversation([*earlier, turn], rules.tool_effects).starts(turn)
    tried = [_followed(start, rules) for start in starts[:_STARTS] if start.first.may_be_step]
    longest = max(tried, key=lambda one: len(one.trace.calls), default=None)
    if not longest or len(longest.trace.calls) < _FEWEST:
        raise InvalidError(
            "That turn holds no routine: a kata needs two or more successful calls, "
            "with no value that the model wrote after reading a result. Name another turn."
        )
    return _finding([longest], rules)


def at_places(history: History, places: Sequence[Place], rules: Rules) -> Finding | None:
    """Propose the routine that occurred at these places, if a template gives two of them."""
    lines = {line.turn: line for line in history.lines}
    matches = [SequenceMatch(lines[turn], steps) for turn, steps in places if turn in lines]
    matches = [match for match in matches if match.positions[-1] < len(match.line.symbols)]
    if not matches:
        return None
    outline = Outline(matches)
    need = replace(rules, min_support=min(_FEWEST, outline.support))
    routine = inferred(outline, history, need, needs_ties=False)
    return None if isinstance(routine, Objection) else _finding(routine.occurrences, rules)


def _finding(occurrences: Sequence[Occurrence], rules: Rules) -> Finding:
    """Return the occurrences as a finding, with no test of support or fit."""
    spec = compiled(occurrences, rules)
    traces = {one.start: one.start.follow(spec) or one.trace for one in occurrences}
    found = finding_of(guarded(spec, list(traces.values())), traces, rules)
    return replace(found, follow_through=(1.0,) * len(spec.steps))


def _followed(start: Start, rules: Rules) -> Occurrence:
    """Take the moves from here on as steps, up to one whose values no caller could have given."""
    one = start.occurrence()
    while len(one.steps) < rules.max_steps:
        ahead = within_reach(one.trace.left, one.trace.last)
        if not (move := next((m for m in ahead if m.may_be_step and m.at > one.trace.last), None)):
            break
        steps = templates({one: run_of(move, one.trace)}, InferenceContext(1, is_one_example=True))
        afters = filter(None, map(one.after, steps))
        if not (after := max(afters, key=lambda after: len(after.trace.done), default=None)):
            break
        if _freezes_a_summary(one, after):
            break
        one = after
    return one


def _freezes_a_summary(before: Occurrence, after: Occurrence) -> bool:
    """Say whether the step fixes a phrase that the model wrote after reading a result."""
    fixed = [e.literal for e in expressions(after.steps[-1]) if e.is_constant]
    text = "\n".join(map(str, leaves(fixed)))
    phrases = ((str(v), move) for move in after.trace.moves[-1] for v in values_of(move))
    return any(" " in v and v in text and not before.can_supply(v, m) for v, m in phrases)
