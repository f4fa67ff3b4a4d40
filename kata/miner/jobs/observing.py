"""Reads a recorded tick beside a plan: what its steps printed, and what else the model did."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from ... import effects
from ...events.moves import QUIET, Move, is_compilable, moves_of
from ...events.prompts import ISSUED
from ...events.results import read_result
from ...jobs import times
from ...jobs.learning import JobContext
from ...jobs.reading import SCRIPT_FAILED, Observation, Printed, lines_of, read_tick, results_of
from ...jobs.usual import Sample
from ...jobs.values import read_line
from ...model.history import Call
from ...model.run import Status, StopError
from ...model.spec import Effect, Spec
from ...model.text import call_text, code, one_line
from ...redaction.redact import is_masked
from ...templating.rendering import preview_step
from .plans import SURE, USUAL
from .tick_replay import RecordedTick, TickReplay, acts, is_glance, is_set_up

_SHOWN_CHARS = 120


def job_of(spec: Spec, words: str, started: Sequence[float]) -> JobContext:
    """Return what learning needs to know of a job whose ticks began at these times."""
    actions = [index for index in range(len(spec.steps)) if _is_action(spec, index)]
    return JobContext(words, actions, times.usual_gap(started))


def _is_action(spec: Spec, index: int) -> bool:
    effect = spec.steps[index].effect
    if effect is not Effect.UNKNOWN:
        return effect is not Effect.READ
    try:
        action = preview_step(spec, index)
    except StopError:
        return True
    call = Call("", action.tool, action.args, QUIET, ok=True, request="")
    return any(map(acts, moves_of([call], {})))


def sample(spec: Spec, replay: TickReplay) -> Sample:
    """Return a tick's results for the steps of a job's kata, and what the model made of them."""
    assert spec.job_rule
    record, steps = replay.record, _steps_met(spec, replay)
    results = results_so_far(replay, steps)
    reading = read_tick(spec.job_rule, record.tick, results, record.turn.moment)
    made = [action.step for action, moves in replay.made if moves and _is_models(moves[0].call)]
    observation = Observation(
        reading=reading,
        is_complete=steps == len(spec.steps) and replay.run.succeeded and not reading.fault,
        reply=record.tick.reply or "",
        acted=replay.acted,
        looked=_saw_more(replay),
        failed=replay.status is Status.FAILED or bool(failure_in(record, replay.left)),
        made=tuple(dict.fromkeys(made)),
        skipped=steps if replay.has_strayed and record.tick.reply else None,
        requests=len({call.request for call in record.turn.calls if _is_models(call)}) + 1,
        saved=tuple(_requests_before(replay, step) for step in range(steps + 1)),
    )
    return Sample(record.tick, results, observation)


def results_so_far(replay: TickReplay, steps: int) -> list[Printed]:
    """Return the prompt's result and those of the first steps, as a live tick would have them."""
    masks = {
        (action.step, action.item): "".join(
            move.call.masked or "" for move in moves if move.call.result != QUIET
        )
        for action, moves in replay.made
    }
    calls = [(line, masks.get((line.step, line.item))) for line in replay.run.steps]
    return results_of(replay.record.tick, calls, steps, replay.record.turn.moment)


def _steps_met(spec: Spec, replay: TickReplay) -> int:
    """Return how many of the first steps the tick has a result for."""
    unmade = [action.step for action, moves in replay.made if not moves]
    ended = [line.step + 1 for line in replay.run.steps if line.status is not Status.SKIPPED]
    return min([*unmade, len(spec.steps) if replay.run.succeeded else max(ended, default=0)])


def _is_models(call: Call) -> bool:
    return not call.id.startswith(ISSUED)


def _requests_before(replay: TickReplay, step: int) -> int:
    """Return the model's requests up to the last call of the steps before this one."""
    taken = [move.at for action, moves in replay.made if action.step < step for move in moves]
    moves = replay.record.moves[: max(taken, default=-1) + 1]
    return len({move.call.request for move in moves if _is_models(move.call)})


def _saw_more(replay: TickReplay) -> bool:
    """Return whether a call that is no step showed the model lines that no step did."""
    now = replay.record.turn.moment

    def frames(move: Move) -> tuple[str, ...]:
        return tuple(read_line(text, now).frame for text in lines_of(move.call.result))

    if not replay.is_whole:
        return True
    further = replay.further
    return bool(further) and not set(map(frames, further)) <= set(map(frames, replay.taken))


def failure_in(record: RecordedTick, moves: Sequence[Move]) -> str | None:
    """Return what went wrong in a tick, unless the model put it right or was only looking round."""
    if SCRIPT_FAILED in record.tick.given:
        return "The job's script failed."
    for move in moves:
        if not (move.event.ok or move in record.detours or is_glance(move)):
            result = read_result(move.call.tool, move.call.args, move.call.result)
            cause = one_line(result.failure or result.error or "it gave no result", _SHOWN_CHARS)
            return f"{_shown(move)} failed: {cause}"
    return "The model gave no reply." if record.tick.reply is None else None


def left_out(replays: Sequence[TickReplay]) -> Iterator[str]:
    """Yield a sentence for each of the model's usual calls that is no step, with the reason."""
    seen: dict[str, list[tuple[TickReplay, Move]]] = {}
    for replay in replays:
        steps = {move.identity for move in replay.taken}
        left = [m for m in replay.left if m.identity not in steps and not is_set_up(m)]
        for kind, move in {move.kind: move for move in reversed(left)}.items():
            seen.setdefault(kind, []).append((replay, move))
    for own in seen.values():
        if len(own) > len(replays) / 2:
            yield f"{_shown(own[-1][1])} is no step, because {_reason(own, len(replays))}."


def _reason(own: Sequence[tuple[TickReplay, Move]], ticks: int) -> str:
    replay, move = own[-1]
    call = move.event.call
    wordings: Counter[Hashable] = Counter(one.identity for _, one in own)
    needed = SURE if acts(move) else USUAL
    reasons = {
        "only the agent itself can call that tool": not is_compilable(call.tool),
        "it holds a secret; have the job read that from a variable": is_masked(call.args),
        "it runs in the background": call.args.get("background"),
        "it is destructive": effects.dangers(call.tool, call.args),
        "it belongs to a try that fails, which the model then puts right": (
            move in replay.record.detours
        ),
        f"the model made it in only {len(own)} of {ticks} ticks": len(own) < needed * ticks,
        "the model words it anew each time": max(wordings.values()) < needed * len(own),
    }
    otherwise = "it follows something that the model decides"
    return next((text for text, holds in reasons.items() if holds), otherwise)


def _shown(move: Move) -> str:
    return code(call_text(move.call.tool, move.call.args), _SHOWN_CHARS)
