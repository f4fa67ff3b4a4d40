"""Reads a kata's run out of a turn, which records it as one call that reports every step."""

from dataclasses import dataclass, replace

from ..events.reading import captured
from ..events.results import Result
from ..model.history import Call, Json, Turn
from ..model.run import Status

_PREFIX = "kata_"
# Bad inputs, denials and interrupts say nothing about the kata.
_FAILURES = (Status.FAILED, Status.TIMED_OUT, Status.UNEXPECTED)


@dataclass(frozen=True, slots=True)
class KataUse:
    kata: str
    failed: bool
    calls: tuple[Call, ...]  # the steps that were issued and answered, as if made by hand


def use_in(call: Call) -> KataUse | None:
    """Return the run that a call reports, or None if it is no call of a kata."""
    report = Result(call.result).raw if call.tool.startswith(_PREFIX) else None
    if not isinstance(report, dict) or not isinstance(steps := report.get("steps"), list):
        return None
    calls = tuple(_by_hand(call, at, step) for at, step in enumerate(steps) if _is_answered(step))
    return KataUse(call.tool.removeprefix(_PREFIX), report.get("status") in _FAILURES, calls)


def _is_answered(step: Json) -> bool:
    """Say whether a reported step has a call and a result. An import may hold anything."""
    if not isinstance(step, dict) or "result" not in step:
        return False
    return isinstance(step.get("tool"), str) and isinstance(step.get("args"), dict)


def _by_hand(call: Call, at: int, step: Json) -> Call:
    name, request = f"{call.id}.{at}", f"{call.request}.{at}"
    made = captured(name, step["tool"], step["args"], step["result"], request)
    ok = made.ok and step.get("status") == Status.OK
    return replace(made, ok=ok, at=call.at, tokens=call.tokens, request_ms=call.request_ms)


def unfolded(turn: Turn) -> Turn:
    """Return the turn with each kata's run spelled out as calls that were made by hand."""
    calls: list[Call] = []
    for call in turn.calls:
        calls += use.calls if (use := use_in(call)) else [call]
    return replace(turn, calls=tuple(calls))
