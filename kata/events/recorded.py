"""A call as Kata keeps it."""

import json

from ..model.history import Call
from ..redaction.capture import bounded, kept_args, kept_result
from .results import Result


def captured(call_id: str, tool: str, args: object, result: object, request: str) -> Call:
    """A call as Kata keeps it. One whose arguments were cut cannot be replayed, so is not `ok`."""
    kept, whole = kept_args(args)
    text = result if isinstance(result, str) else json.dumps(bounded(result))
    text, masked = kept_result(text)
    ok = whole and Result(text, tool, kept).worked
    return Call(call_id, tool, kept, text, ok, request, masked=masked)
