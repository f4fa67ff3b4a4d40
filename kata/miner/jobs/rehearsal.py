"""What a job's kata would have done in recorded ticks, by the rules that decide live."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby

from ...events.paged import Paged
from ...events.results import failure
from ...model.history import Call, Turn
from ...model.run import Action
from ...model.spec import Spec
from .evidence import Answer, Evidence, Why
from .retracing import Record, Retrace, is_glance


@dataclass(frozen=True, slots=True)
class Rehearsed:
    """One tick. Only what the record bears out is claimed: `steps` replace `calls`."""

    turn: Turn
    steps: tuple[Action, ...] = ()
    calls: tuple[Call, ...] = ()
    reply: str | None = None
    is_missed: bool = False  # the kata would have answered where the model acted or spoke up
    has_strayed: bool = False  # it would have issued an action that the model did not

    @property
    def saves(self) -> int:
        return self.turn.requests if self.reply else len({call.request for call in self.calls})


def rehearsed(
    spec: Spec, evidence: Evidence, ticks: Iterable[Record], spot_check_every: int, *, are_new: bool
) -> Iterator[Rehearsed]:
    """New ticks that the model would still have handled add to the evidence, as they do live."""
    answerable = 0
    for record in ticks:
        trace, answer = _played(spec, evidence, record)
        answerable += answer.reply is not None
        is_answered = answer.reply and not evidence.is_spot_check(answerable, spot_check_every)
        yield _claimed(trace, evidence, answer if is_answered else Answer())
        if are_new and not is_answered and (sight := Retrace(spec, record).sight()):
            evidence.learn(sight, answer)


def _played(spec: Spec, evidence: Evidence, record: Record) -> tuple[Retrace, Answer]:
    trace, now = Retrace(spec, record), record.turn.moment
    for step in dict.fromkeys(action.step for action, _ in trace.made):
        if evidence.halts(spec, trace.run.steps, step, record.tick.given, now):
            return Retrace(replace(spec, steps=spec.steps[:step]), record), Answer(Why.NEW)
    is_met = all(moves for _, moves in trace.made)
    return trace, evidence.judge(trace.run, record.tick.given, now) if is_met else Answer(Why.NEW)


def _claimed(trace: Retrace, evidence: Evidence, answer: Answer) -> Rehearsed:
    turn, sight = trace.record.turn, answer.reply and trace.sight()
    if trace.has_strayed:
        return Rehearsed(turn, has_strayed=True)
    is_missed = bool(sight and evidence.is_wrong(answer, sight))
    requests = [list(calls) for _, calls in groupby(trace.record.calls, lambda call: call.request)]
    for count in range(len(requests), 0, -1):
        calls = [call for request in requests[:count] for call in request]
        if steps := _replacing(trace, calls):
            reply = answer.reply if len(steps) == len(trace.made) else None
            pages = (call.pages if isinstance(call, Paged) else [call] for call in calls)
            return Rehearsed(turn, steps, tuple(chain(*pages)), reply, is_missed)
    return Rehearsed(turn, is_missed=is_missed)


def _replacing(trace: Retrace, calls: Sequence[Call]) -> tuple[Action, ...]:
    """The steps among a tick's first calls, if they end with one and all others are needless."""
    own = set(map(id, calls))
    steps = [(a, moves) for a, moves in trace.exact if all(id(m.event.call) in own for m in moves)]
    made = [move.event for _, moves in steps for move in moves]
    keys = {event.key for event in made}

    def is_needless(call: Call) -> bool:
        moves = trace.record.moves_of_call(call)
        is_made = all(move.event.key in keys for move in moves)
        return is_made or all(map(is_glance, moves)) or failure(call.result) is not None

    ends_with_step = any(event.call.request == calls[-1].request for event in made)
    return tuple(a for a, _ in steps) if ends_with_step and all(map(is_needless, calls)) else ()
