"""A job's plan as a kata: named, with its safeguards, and with what it rests on."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ...model.duty import Duty
from ...model.history import Example
from ...model.run import Status
from ...model.text import one_line
from ...model.thresholds import MAX_EXAMPLES, Rules
from ..findings import ASSUMED_TOKENS, Baseline, Finding
from ..identity import step_heads
from ..safeguards import guarded
from .plans import plan_of
from .retracing import Record, Retrace

_FILLERS = re.compile(
    r"['\u2019]s\b|\b(?:\d\w*|an?|and|any|are|as|at|do|for|from|i|if|in|is|it|me|my|of|on|that"
    r"|the|to|up|when|whom?|you|your)\b"
)


def proposed(records: Sequence[Record], job_name: str, rules: Rules) -> Finding | None:
    """`records` are ticks of one job as it now is, made by the model alone, oldest first."""
    plan = plan_of(records, rules)
    if not plan.steps:
        return None
    tick, title = records[-1].tick, job_name or records[-1].turn.message
    spec = replace(
        guarded(plan.spec, [trace for trace in plan.traces if trace.status is Status.OK]),
        name=_name(title) or re.sub(r"[^a-z0-9]", "_", f"job_{tick.job.lower()}")[:48],
        description=f"Takes the ticks of the scheduled job “{one_line(_title(title), 80)}”.",
        duty=Duty(tick.job, tick.setting),
    )
    traces = [Retrace(spec, trace.record) for trace in plan.traces]
    shown = [t for t in traces if t.run.succeeded and t.exact == t.made]
    return Finding(
        tuple(step_heads(spec)),
        len(traces),
        spec=spec,
        fit=fmean(t.run.status not in (Status.SKIPPED, Status.UNEXPECTED) for t in traces),
        examples=tuple(_example(trace, len(spec.steps)) for trace in shown[-MAX_EXAMPLES:]),
        baseline=_baseline(shown),
        follow_through=plan.follow_through,
        saves=sum(trace.record.turn.requests for trace in traces),  # at most
    )


def _title(words: str) -> str:
    return next(iter(words.strip().splitlines()), "").strip("#. ")


def _name(title: str) -> str:
    sentence = _title(title).partition(". ")[0]
    words = re.findall(r"[a-z][a-z0-9]*", _FILLERS.sub(" ", sentence.lower()))
    return "_".join(words[:4])[:48].strip("_")


def _example(trace: Retrace, steps: int) -> Example:
    turn = trace.record.turn
    calls = tuple(
        tuple(move.call for action, moves in trace.made if action.step == step for move in moves)
        for step in range(steps)
    )
    return Example(turn.conversation, turn.id, turn.message, {}, calls)


def _baseline(traces: Sequence[Retrace]) -> Baseline:
    """What the model spent up to the last step, its detours included."""
    turns = [trace.record.turn for trace in traces]
    made = [t.record.moves[: max(move.at for move in t.taken) + 1] for t in traces]
    requests = fmean(len({move.call.request for move in moves}) for moves in made)
    seconds = fmean(moves[-1].call.at - turn.at for turn, moves in zip(turns, made, strict=True))
    each = [turn.tick.tokens / turn.requests for turn in turns if turn.tick and turn.tick.tokens]
    return Baseline(requests, requests * fmean(each or [ASSUMED_TOKENS]), seconds, bool(each))
