"""Plays a job's recorded ticks in time order, by the code that decides live."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from ...events.paged import Paged
from ...events.results import Result
from ...jobs.judge import Judge, Recent, decide
from ...jobs.learning import alarms
from ...jobs.passed import Wake, Why
from ...jobs.reading import Observation, read_tick
from ...jobs.study import MOST_OBSERVATIONS, Study
from ...model.history import Call, Turn
from ...model.run import Action
from ...model.spec import Rules, Spec
from . import observing, proposal
from .plans import TICKS_STUDIED
from .tick_replay import RecordedTick, TickReplay, is_glance

# So many ticks of the model's lie between two looks for a better version. Live, the miner looks
# about every tenth; here the looks grow rarer while they find nothing, to keep a backtest short.
_SHORTEST_WAIT, _LONGEST_WAIT = 10, 200
_LONG_ROW = 50  # of the model's ticks; in a longer one, the rule is learned anew less often


@dataclass(frozen=True, slots=True)
class Rehearsed:
    """One tick. Only what the record bears out is claimed: `steps` replace `calls`."""

    turn: Turn
    steps: tuple[Action, ...] = ()
    calls: tuple[Call, ...] = ()
    reply: str | None = None
    is_missed: bool = False  # the kata would have answered where the model acted or had news
    has_strayed: bool = False  # it would have issued an action that the model did not

    @property
    def saves(self) -> int:
        return self.turn.requests if self.reply else len({call.request for call in self.calls})


@dataclass(slots=True)
class _Version:
    """A version in use, with the ticks that it has taken."""

    spec: Spec
    study: Study
    played: list[Rehearsed] = field(default_factory=list)
    unseen: dict[int, Observation] = field(default_factory=dict)  # of those answered, by place
    in_a_row: int = 0  # of the newest ticks were the model's

    def note(self, observation: Observation) -> None:
        """Take in a tick of the model's. In a long row of them, learn anew only now and then."""
        self.in_a_row += 1
        is_plain = not (observation.acted or observation.failed) and observation.skipped is None
        is_due = self.in_a_row % (1 + self.in_a_row // _LONG_ROW) == 0
        self.study.add([observation], relearn=is_due or not is_plain)

    def marked(self) -> list[Rehearsed]:
        """Return its ticks, with each marked in which it answered for a model that had news."""
        every = [*self.study.observations, *self.unseen.values()]
        every.sort(key=lambda one: one.reading.moment)
        news = set(map(id, alarms(self.study.rule, self.study.job, every)))
        missed = {place for place, one in self.unseen.items() if id(one) in news}
        return [replace(one, is_missed=at in missed) for at, one in enumerate(self.played)]


def rehearsed(
    past: Sequence[RecordedTick], later: Sequence[RecordedTick], rules: Rules, spot_check_every: int
) -> list[tuple[Spec, list[Rehearsed]]]:
    """Return each version that a job would have had, with what it does in the later ticks.

    The ticks are those of one job in one wording. Each new version counts as approved at once.
    """
    history, versions = list(past), list[_Version]()
    handled = next_look = 0  # since the version in use was learned
    for record in later:
        if handled >= next_look:
            if new := _new_version(versions[-1] if versions else None, history, rules):
                versions.append(new)
                handled = 0
            shortest = _SHORTEST_WAIT if versions else 1
            next_look = handled + min(_LONGEST_WAIT, max(shortest, handled // 2))
        if versions:
            record = _play(versions[-1], record, spot_check_every)
        history.append(record)
        if not record.tick.answered:
            handled += 1
    return [(version.spec, version.marked()) for version in versions]


def _new_version(
    old: _Version | None, history: Sequence[RecordedTick], rules: Rules
) -> _Version | None:
    handled = [record for record in history if not record.tick.answered][-MOST_OBSERVATIONS:]
    chosen = {*map(id, history[-TICKS_STUDIED:]), *map(id, handled[-proposal.TICKS_READ :])}
    newest = [record for record in history if id(record) in chosen]
    if old:
        finding = proposal.next_version(old.spec, old.study, newest, rules)
    else:
        found = proposal.first_version(newest, "", rules)
        finding = None if isinstance(found, str) else found
    if not (finding and finding.spec and finding.spec.job_rule):
        return None
    spec = finding.spec
    job = observing.job_of(spec, history[-1].turn.message, [one.turn.at for one in history])
    study = Study(finding.spec.job_rule, job, [], Recent())
    study.add([observing.sample(spec, TickReplay(spec, one)).observation for one in handled])
    return _Version(spec, study)


def _play(version: _Version, record: RecordedTick, spot_check_every: int) -> RecordedTick:
    """Play one tick, and return it as Kata would have recorded it."""
    spec, study = version.spec, version.study
    replay = TickReplay(spec, record)
    observation = observing.sample(spec, replay).observation
    halt = _halt(study.judge, replay, observation)
    outcome: str | Wake | None = None
    if halt is not None:
        replay = TickReplay(replace(spec, steps=spec.steps[:halt]), record)
    elif observation.is_complete:
        is_stale = version.in_a_row >= _LONG_ROW
        if is_stale and isinstance(study.judge.answer(observation.reading), str):
            study.add([])  # nothing is answered on what was learned some ticks ago
        outcome, study.recent = decide(study.judge, observation.reading, spot_check_every)
    version.played.append(_claimed(replay, outcome if isinstance(outcome, str) else None))
    if isinstance(outcome, str):
        version.in_a_row = 0
        version.unseen[len(version.played) - 1] = observation
        calls = tuple({id(move.event.call): move.event.call for move in replay.taken}.values())
        tick = replace(record.tick, reply=outcome, answered=True)
        return RecordedTick(replace(record.turn, calls=calls, tick=tick), record.tool_effects)
    if outcome and outcome.why is Why.SPOT_CHECK:
        study.check(observation)
    else:
        version.note(observation)
    return record


def _halt(judge: Judge, replay: TickReplay, observation: Observation) -> int | None:
    """Return the action before which Kata would have woken the model, if there is one."""
    record = replay.record
    for step in sorted({action.step for action, _ in replay.made} & judge.learned.actions.keys()):
        if step >= observation.reading.results:  # the record lacks an earlier step's result
            return step
        results = observing.results_so_far(replay, step)
        reading = read_tick(judge.rule, record.tick, results, record.turn.moment)
        if judge.before_action(reading, step):
            return step
    return None


def _claimed(replay: TickReplay, reply: str | None) -> Rehearsed:
    """Return the steps that replace the tick's first requests, and the reply if all of them do."""
    turn = replay.record.turn
    if replay.has_strayed or not replay.made:
        return Rehearsed(turn, reply=reply, has_strayed=replay.has_strayed)
    requests = [list(calls) for _, calls in groupby(replay.record.calls, lambda call: call.request)]
    for count in range(len(requests), 0, -1):
        calls = [call for request in requests[:count] for call in request]
        if steps := _replacing(replay, calls):
            pages = (call.pages if isinstance(call, Paged) else [call] for call in calls)
            is_whole = len(steps) == len(replay.made)
            return Rehearsed(turn, steps, tuple(chain(*pages)), reply if is_whole else None)
    return Rehearsed(turn)


def _replacing(replay: TickReplay, calls: Sequence[Call]) -> tuple[Action, ...]:
    """Return the steps among a tick's first calls, if one ends them and the rest are needless."""
    own = set(map(id, calls))
    steps = [(a, moves) for a, moves in replay.exact if all(id(m.event.call) in own for m in moves)]
    made = [move.event for _, moves in steps for move in moves]
    keys = {event.key for event in made}

    def is_needless(call: Call) -> bool:
        moves = replay.record.moves_of_call(call)
        is_made = all(move.event.key in keys for move in moves)
        return is_made or all(map(is_glance, moves)) or Result(call.result).failure is not None

    ends_with_step = any(event.call.request == calls[-1].request for event in made)
    return tuple(a for a, _ in steps) if ends_with_step and all(map(is_needless, calls)) else ()
