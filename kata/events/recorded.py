"""A call as Kata keeps it."""

import json

from ..model.history import Call
from ..redaction.capture import bounded, kept_args, kept_result
from .results import Result


def captured(call_id: str, tool: str, args: object, result: object, request: str) -> Call:
    """Return the call as Kata keeps it. It is not `ok` if its arguments had to be cut."""
    kept, whole = kept_args(args)
    text = result if isinstance(result, str) else json.dumps(bounded(result))
    text, masked = kept_result(text)
    ok = whole and Result(text, tool, kept).worked
    return Call(call_id, tool, kept, text, ok, request, masked=masked)
