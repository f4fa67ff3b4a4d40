"""Reading a tool's raw result: Hermes's wrappers, its JSON, and whether it reports a failure."""

import json

from ..model.history import Json

_DECODER = json.JSONDecoder()
_OPEN, _CLOSE = "<untrusted_tool_result", "</untrusted_tool_result>"
_FAILURE_PREFIXES = ("[TOOL_ERROR]", "Error:", "Error executing tool")
_REASON_CHARS = 300


def unwrapped(text: str) -> str:
    """The result without the tags and notice that Hermes puts around web and MCP results."""
    if not text.startswith(_OPEN) or (end := text.rfind(_CLOSE)) < 0:
        return text
    head, gap, body = text[:end].partition("\n\n")
    return (body if gap else head.partition(">")[2]).strip("\n")


def payload(text: str) -> Json:
    """The object or array that the result starts with, or else its text.

    Hermes appends warnings and hints after the JSON, so whatever follows it is ignored.
    """
    text = unwrapped(text)
    start = text.lstrip()
    if not start.startswith(("{", "[")):
        return text
    try:
        value, end = _DECODER.raw_decode(start)
    except (ValueError, RecursionError):
        return text
    rest = start[end:]
    return value if not rest.strip() or rest.startswith("\n\n") else text


def failure(text: str) -> str | None:
    """Why the result is a failure, or None if it is not one."""
    value = payload(text)
    if isinstance(value, str):
        failed = value.lstrip().startswith(_FAILURE_PREFIXES)
        return value.strip()[:_REASON_CHARS] if failed else None
    if not isinstance(value, dict):
        return None
    if value.get("error"):
        return str(value["error"])[:_REASON_CHARS]
    if value.get("success") is False:
        return "the tool reported success: false"
    if value.get("exit_code") not in (None, 0):
        output = str(value.get("output") or "").strip()[-_REASON_CHARS:]
        return f"exit code {value['exit_code']}" + (f": {output}" if output else "")
    return None
