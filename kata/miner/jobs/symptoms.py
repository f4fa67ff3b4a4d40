"""What is wrong with a job's ticks, or keeps them from having a plan."""

from collections import Counter
from collections.abc import Sequence

from ... import effects
from ...model.text import call_text, code, count
from ...model.thresholds import Rules
from ...redaction.redact import is_masked
from .evidence import SCRIPT_FAILED
from .patterns import lines_of
from .plans import SURE, USUAL
from .retracing import Record, is_glance, sense


def has_failed(record: Record) -> bool:
    """Whether the tick broke off, or a call failed that the model did not put right."""
    if record.tick.answered:
        return False
    doing = [move for move in record.moves if not is_glance(move)] or record.moves
    is_unmended = any(not move.event.ok and move not in record.detours for move in doing)
    return is_unmended or record.tick.reply is None or SCRIPT_FAILED in record.tick.given


def is_blank(record: Record) -> bool:
    said = (line for call in record.turn.calls for line in lines_of(call.result))
    return bool(record.turn.calls) and not record.tick.given and not any(said)


def no_plan(records: Sequence[Record], rules: Rules) -> str:
    """Why these ticks, which the model made alone, give no kata."""
    working = [record for record in records if record.moves]
    if len(records) < rules.min_support:
        seen = count(len(records), "tick")
        return f"Kata has seen {seen} of the job as it is now, and needs {rules.min_support}."
    if len(working) < USUAL * len(records):
        idle = len(records) - len(working)
        return f"The model called no tool in {idle} of {len(records)} ticks, so there is no plan."
    [(usual, times)] = Counter(sense(record.moves[0]) for record in working).most_common(1)
    call = next(r.moves[0].event.call for r in reversed(working) if sense(r.moves[0]) == usual)
    barred = {
        "it fails": not call.ok,
        "it holds a secret; have the job read that from a variable": is_masked(call.args),
        "it runs in the background": call.args.get("background"),
        "it is destructive": effects.dangers(call.tool, call.args),
        "the model goes another way in the others": times < SURE * len(records),
        "Kata could not replay it as these ticks had it": True,
    }
    why = next(text for text, holds in barred.items() if holds)
    first = code(call_text(call.tool, call.args), 120)
    return f"{times} of {len(records)} ticks begin with {first}, which is no step: {why}."
