"""A job's plan: the steps that its ticks make before the model has to think."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import fmean

from ... import effects
from ...events.days import Dated, dated
from ...events.faults import idle_words
from ...events.manner import plainest
from ...events.moves import Move, is_compilable
from ...events.reading import events_of
from ...events.results import Result
from ...jobs import times
from ...jobs.values import read_line
from ...model.history import Call, Json
from ...model.run import Status, StopError
from ...model.spec import MAX_EXAMPLES, Concatenation, Constant, Day, Expression, Rules, Spec, Step
from ...redaction.capture import digest
from ...redaction.redact import is_masked
from ...replay import call_of
from ...templating.codec import MAX_STEPS
from ...templating.inference.steps import unattended
from ...templating.kinds import Scope
from ...templating.rendering import render
from ...templating.rewrite import days_back, references
from ...templating.step_effects import with_effects
from ..safeguards import capped, failure_end, with_ends
from .tick_replay import RecordedTick, TickReplay, acts, is_glance, is_set_up, program

TICKS_STUDIED = 40  # the newest
USUAL = 0.8  # of ticks make a lookup that is a step. One too many costs little.
SURE = 0.9  # of ticks make an action that is a step, and nothing explains the others
_FAILED = "stands for the failure "  # begins the result that the search takes in its place
_MOST_TRIED = 12  # different calls, for one step
_MOST_INFERRED = 2  # kinds of call whose values are sought in results, for one step
_SHORT_S, _LONGEST_S = 60, 600  # timeouts: what a step gets anyway, and the most that Hermes takes


@dataclass(frozen=True, slots=True)
class Plan:
    steps: tuple[Step, ...] = ()
    replays: Sequence[TickReplay] = ()  # of the ticks that made every step
    follow_through: tuple[float, ...] = ()

    @property
    def spec(self) -> Spec:
        return Spec("", "", (), self.steps)


@dataclass(frozen=True, slots=True)
class _Trial:
    """A next step, tried in every tick that came so far."""

    step: Step
    index: int
    replays: Sequence[TickReplay]

    def moves(self, replay: TickReplay) -> list[Move]:
        return [move for action, own in replay.made if action.step == self.index for move in own]

    def is_followed(self, replay: TickReplay) -> bool:
        is_made = all(own for action, own in replay.made if action.step == self.index)
        return is_made and replay.run.status not in (Status.SKIPPED, Status.UNEXPECTED)

    @property
    def followers(self) -> list[TickReplay]:
        return list(filter(self.is_followed, self.replays))

    @property
    def acts(self) -> bool:
        return any(acts(move) for replay in self.replays for move in self.moves(replay))

    @property
    def place(self) -> float:
        """Return how far into its tick the step comes, on average."""
        return fmean(moves[0].at for replay in self.replays if (moves := self.moves(replay)))


def plan_of(records: Sequence[RecordedTick], rules: Rules) -> Plan:
    """Return the plan of a job's ticks, which come oldest first. It may have no steps."""
    ticks = [record for record in records if record.moves or record.tick.reply][-TICKS_STUDIED:]
    empty = Plan(replays=[TickReplay(Plan().spec, _as_if_it_worked(record)) for record in ticks])
    plan = empty
    while len(plan.steps) < MAX_STEPS and (best := _next(plan, rules)):
        share = round(len(best.followers) / len(best.replays), 2)
        plan = Plan(
            (*plan.steps, _with_timeout(best)), best.followers, (*plan.follow_through, share)
        )
    return plan if any(not is_set_up(m) for one in plan.replays for m in one.taken) else empty


def _as_if_it_worked(record: RecordedTick) -> RecordedTick:
    """Return the tick without the failures that the model left as they were.

    A call that the model always makes is a step even while it fails, so the search goes past it.
    """
    failed = {
        id(move.event.call)
        for move in record.moves
        if Result(move.call.result).failure and not (move in record.detours or _is_normal_end(move))
    }
    calls = [
        replace(call, ok=True, result=json.dumps({"output": _FAILED + digest(call.result)}))
        if id(call) in failed
        else call
        for call in record.calls
    ]
    if calls == record.calls:
        return record
    return RecordedTick(replace(record.turn, calls=tuple(calls)), record.tool_effects)


def _is_normal_end(move: Move) -> bool:
    """Return whether a failure says that there is nothing to do, or a lookup found nothing."""
    end = failure_end(move.event.call)
    if end is None:
        return False
    return idle_words(end.says) == end.says if end.says else move.event.is_lookup


def _next(plan: Plan, rules: Rules) -> _Trial | None:
    """Return the step that the ticks make next, in the wording that most of them had."""
    going = [replay for replay in plan.replays if replay.run.status is Status.OK]
    if len(going) < rules.min_support:
        return None
    for find in (_recorded_steps, _inferred_steps):
        trials = (_tried(plan, step, going, rules) for step in find(plan, going, rules))
        if sound := [trial for trial in trials if _is_routine(trial, rules)]:
            first = _opening(min(sound, key=lambda trial: trial.place))
            return max((trial for trial in sound if _opening(trial) & first), key=_times_exact)
    return None


def _tried(plan: Plan, step: Step, going: Sequence[TickReplay], rules: Rules) -> _Trial:
    """Try a step in the ticks that came so far, with the normal ends that they show."""
    spec = with_effects(replace(plan.spec, steps=(*plan.steps, step)), rules.tool_effects)
    replays = [replay.extended(spec) for replay in going]
    failed = [
        (one.record.turn.conversation, one, not one.acted)
        for one in replays
        if one.status is Status.FAILED
    ]
    if (ended := with_ends(spec, failed, rules.min_support)) != spec:
        replays = [TickReplay(ended, replay.record) for replay in going]
    return _Trial(ended.steps[-1], len(plan.steps), replays)


def _opening(trial: _Trial) -> set[Move]:
    """Return the move with which the step begins in each tick."""
    return {moves[0] for moves in map(trial.moves, trial.replays) if moves}


def _times_exact(trial: _Trial) -> tuple[int, int]:
    """Return how often the model made the step in these words, and how often as one call."""
    exact = [replay for replay in trial.followers if replay.exact[-1:] == replay.made[-1:]]
    made = ((replay.record, moves) for replay in exact if (moves := trial.moves(replay)))
    return len(exact), sum(own == record.moves_of_call(own[0].event.call) for record, own in made)


def _is_routine(trial: _Trial, rules: Rules) -> bool:
    """Return whether the model makes this step as a matter of course, and not as a decision."""
    followers, total = trial.followers, len(trial.replays)
    issued = [replay for replay in followers if trial.moves(replay)]
    if sum(one.run.succeeded and one.exact == one.made for one in issued) < rules.min_support:
        return False
    is_mostly_made = len(issued) > total / 2
    if not trial.acts:
        return len(followers) >= USUAL * total or (is_mostly_made and not _is_decided(trial))
    # Before a first step the model has seen no result, so its other ways are seldom decisions.
    is_opening = is_mostly_made and not trial.index
    is_usual = len(issued) >= SURE * total or (is_opening and _is_asked_for(trial))
    return is_usual and not (_is_decided(trial) or _is_checked(trial) or _follows_a_failure(trial))


def _is_asked_for(trial: _Trial) -> bool:
    """Return whether the job's words name the step's script, or spell its command."""
    replay = next(replay for replay in reversed(trial.followers) if trial.moves(replay))
    names = map(_name_in_words, filter(acts, trial.moves(replay)))
    words = replay.record.turn.message
    return all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", words, re.ASCII) for name in names)


def _name_in_words(move: Move) -> str:
    """Return how instructions would name the move: by its script, its command or its tool."""
    name = program(move).partition(" ")[0]
    return name if "." in name or not move.event.command else plainest(move.event.command)


def _is_decided(trial: _Trial) -> bool:
    """Return whether the ticks without the step had seen something else, or keep to their hours."""

    def seen(replay: TickReplay) -> Hashable:
        now = replay.record.turn.moment
        given = read_line(replay.record.tick.given, now)
        before = (line.reply.text for line in replay.run.steps if line.step < trial.index)
        return given.frame, *(v.text for v in given.values if not v.is_now(now)), *before

    without = [replay for replay in trial.replays if not trial.is_followed(replay)]
    if not set(map(seen, without)) <= set(map(seen, trial.followers)):
        return True
    skips = [
        (one.record.turn.moment, {"skipped"} if one in without else set()) for one in trial.replays
    ]
    return bool(times.own_hours(skips, once_counts=False))


def _follows_a_failure(trial: _Trial) -> bool:
    """Return whether an earlier step mostly failed. An action after that is a remedy."""
    failed = [
        any(_FAILED in line.reply.text for line in one.run.steps if line.step < trial.index)
        for one in trial.followers
    ]
    return sum(failed) > len(failed) / 2


def _is_checked(trial: _Trial) -> bool:
    """Return whether the model always looked at something first that the plan does not."""

    def looked(replay: TickReplay) -> bool:
        first = min((move.at for move in trial.moves(replay)), default=0)
        passed = (m for m in replay.left if m.at < first and m not in replay.record.detours)
        looks = [move for move in passed if move.event.is_lookup and not move.is_retry]
        return bool(looks) if trial.index else not all(map(is_glance, looks))

    return sum(map(looked, trial.followers)) >= SURE * len(trial.followers)


def _with_timeout(trial: _Trial) -> Step:
    """Return the step with the longest timeout that the model gave it, unless that is short."""
    given = (m.call.args.get("timeout") for replay in trial.followers for m in trial.moves(replay))
    timeouts = [seconds for seconds in given if type(seconds) is int and 0 < seconds <= _LONGEST_S]
    args = {name: value for name, value in trial.step.args.items() if name != "timeout"}
    longest = {"timeout": Constant(max(timeouts))} if max(timeouts, default=0) > _SHORT_S else {}
    return replace(trial.step, args=args | longest)


def _repeatable_calls(replay: TickReplay) -> Iterator[tuple[Call, list[Move]]]:
    """Yield the calls within reach that worked, and that a kata could give again."""
    for move in replay.within_reach():
        call = move.event.call
        moves = replay.record.moves_of_call(call)
        is_next = move is moves[0] and not move.is_retry and move not in replay.record.detours
        is_sound = is_compilable(call.tool) and (call.ok or failure_end(call))
        is_barred = call.args.get("background") or is_masked(call.args)
        if is_next and is_sound and not is_barred and not effects.dangers(call.tool, call.args):
            yield call, moves


def _recorded_steps(plan: Plan, going: Sequence[TickReplay], rules: Rules) -> list[Step]:
    """Return the commonest recorded calls as candidates for the next step, in one wording each."""
    today = going[-1].record.turn.moment.date()
    wordings: dict[Hashable, Counter[tuple[int, str]]] = {}
    steps: dict[str, Step] = {}
    for replay in going:
        for call, moves in _repeatable_calls(replay):
            placed = _placed(call, replay, plan)
            for step in _as_steps(placed, replay.record.turn.moment.date()):
                steps[repr(step)] = step
                hides = sum(move.event.hides for move in moves)
                if events := _events_today(step, today, going[-1].folder, rules):
                    wordings.setdefault(events, Counter())[hides, repr(step)] += 1
    commonest = sorted(wordings.values(), key=lambda counts: -counts.total())[:_MOST_TRIED]
    return [steps[_best_wording(counts)] for counts in commonest]


def _best_wording(counts: Counter[tuple[int, str]]) -> str:
    """Return the wording that hides the least of a failure; then the commonest, the shortest."""
    ranked = ((hides, -times, len(text), text) for (hides, text), times in counts.items())
    return min(ranked, key=lambda rank: rank[:-1])[-1]


def _placed(call: Call, replay: TickReplay, plan: Plan) -> Call:
    """Return the call with its folder named, if the model or a step had left the job's own."""
    args = {name: value for name, value in call.args.items() if name != "timeout"}
    has_moved = call.folder != replay.folder or any("workdir" in step.args for step in plan.steps)
    if has_moved and effects.shell_argument(call.tool) and (call.folder or "")[:1] in ("/", "~"):
        args["workdir"] = args.get("workdir") or call.folder
    return replace(call, args=args)


def _as_steps(call: Call, today: date) -> Iterator[Step]:
    """Yield the call as a step whose dates move and as one whose dates stay, likelier first."""
    shell = effects.shell_argument(call.tool)
    moving = {n: _dated(v, today, n == shell) for n, v in sorted(call.args.items())}
    fixed = Step(call.tool, {name: Constant(call.args[name]) for name in moving})
    backs = days_back(Step(call.tool, moving))
    readings = [Step(call.tool, moving), fixed] if backs else [fixed]
    yield from readings if max(backs, default=0) <= 1 else reversed(readings)


def _dated(value: Json, today: date, is_command: bool) -> Expression:
    parts = dated(value, today) if isinstance(value, str) else ()
    if not any(isinstance(part, Dated) for part in parts):
        return Constant(value)
    pieces = tuple(Day(*part) if isinstance(part, Dated) else Constant(part) for part in parts)
    return Concatenation(pieces, "shell" if is_command else "text")


def _events_today(step: Step, today: date, folder: str | None, rules: Rules) -> Hashable:
    try:
        [action] = render(0, Scope(Spec("", "", (), (step,)), {}, today))
    except StopError:  # a date where no value may stand
        return None
    keys = tuple(event.key for event in events_of(call_of(action, folder), rules.tool_effects))
    return keys, bool(days_back(step))


def _inferred_steps(plan: Plan, going: Sequence[TickReplay], rules: Rules) -> Iterator[Step]:
    """Yield a step whose values come from the results so far: once, or for each item of a list."""
    examples: dict[Hashable, list[list[Sequence[Call]]]] = {}
    for replay in going if plan.steps else ():
        firsts = {_kind(moves): moves[0] for _, moves in [*_repeatable_calls(replay)][::-1]}
        for kind, first in firsts.items():
            rest = {id(m.event.call): m.event.call for m in replay.left if m.at >= first.at}
            calls = [c for c in rest.values() if _kind(replay.record.moves_of_call(c)) == kind]
            examples.setdefault(kind, []).append([*replay.steps, calls])
    for some in sorted(examples.values(), key=len, reverse=True)[:_MOST_INFERRED]:
        if len(some) >= rules.min_support:
            steps = unattended(some[-MAX_EXAMPLES:], rules.tool_effects)
            for step in steps[len(plan.steps) :]:
                if references(step):
                    yield capped(step, max(len(example[-1]) for example in some))


def _kind(moves: Sequence[Move]) -> Hashable:
    return tuple(move.kind for move in moves)
