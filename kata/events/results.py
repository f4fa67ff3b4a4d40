"""The one reading of a result: its value, whether it failed, and whether all of it is there."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from .. import effects
from ..model.history import Args, Json
from ..model.run import Status, StopError
from .faults import ANSWERED, is_error_body, meaning_of
from .pages import more_in

FORMS = {
    "object": "a JSON object",
    "array": "a JSON list",
    "page": "a web page",
    "error": "an error message",
    "text": "text",
}

_DECODER = json.JSONDecoder()
_OPEN, _CLOSE = "<untrusted_tool_result", "</untrusted_tool_result>"
_FAILURE_PREFIXES = ("[TOOL_ERROR]", "Error:", "Error executing tool")
_REASON_CHARS = 300
_GUTTER = re.compile(r"^ {0,8}\d{1,9}\|", re.MULTILINE)
_MATCH_ROW = re.compile(r"  (\d{1,9}): ?(.*)")
_REFUSALS = ("blocked", "approval_required", "pending_approval")
_TIMED_OUT = 124
_BODIES = ("output", "result")  # where the terminal and MCP tools put what they were given
_SEARCH_LIMIT, _SEARCH_LINE = 50, 500  # search_files marks neither reliably
_FILE_PAGE = 500  # lines, on Hermes 0.19
_NO_VALUE = ("null", "None", "undefined")  # as jq, Python and Node print one
_CUT_INSIDE = re.compile(r"\[OUTPUT TRUNCATED - [\d,]+ \w+ omitted|─ \[TRUNCATED\] ─")
_CUT_SHORT = re.compile(
    r"\.\.\. \[truncated\]|\[Truncated: tool response|\[\.\.\. .{0,40}truncated"
)
_MASK = re.compile(
    r"«redacted|[_-]…»|\[REDACTED( PRIV|\Z)|\+\d{1,3}\*{4}\d{2}|\A\*\*\*\Z"
    # The two ends of a key, which "Saving...done" and "master...HEAD" are not.
    r"|(?<![\w.-])(?![A-Z]?[a-z]+\.\.\.)(?:SG\.[\w-]{3}|[\w+/-]{6})\.\.\.[\w+/=-]{4}(?![\w-])"
    r"|(?i:key|token|secret|passw\w{0,3}|auth\w{0,9}|bearer|basic)\W{1,4}\S{6}\.\.\.\S{4}(?!\w)"
)
_STARS = re.compile(r"(?<![*\w])\*\*\*(?![*\w])")
_ORNAMENT = re.compile(  # emphasis, a banner, a message from make, or a rule
    r"\*\*\*\w[^\n*]*\*\*\*|^[ \t]*\*\*\* \S.*|^make\S*: \*\*\*|(?<=\n\n)\*\*\*$", re.MULTILINE
)


class Lack(Enum):
    """The way in which a result is not whole. Each value ends a sentence about it."""

    PAGE = "is only part of a longer list; there is more"
    END = "was cut short by Hermes"
    MIDDLE = "had its middle cut out by Hermes"


@dataclass(frozen=True, slots=True)
class Gap:
    """Something is missing from the part of a result at these keys."""

    lack: Lack
    at: tuple[str | int, ...] = ()
    cursor: Json = None  # leads to the rest


@dataclass(frozen=True)
class Result:
    """What a tool answered. Each part is read on first use.

    Without the tool and its arguments, `error` and `gaps` know only what the text itself shows.
    """

    text: str
    tool: str = ""
    args: Args = field(default_factory=dict)

    @cached_property
    def raw(self) -> Json:
        """Return the JSON that the tool sent, or else its text, without Hermes's additions."""
        return _decoded(self.text)

    @cached_property
    def value(self) -> Json:
        """Return what references see. It is the same whichever way Hermes chose to print it."""
        return _in_one_form(self.raw)

    @property
    def exit_code(self) -> int | None:
        code = self.raw.get("exit_code") if isinstance(self.raw, dict) else None
        return code if isinstance(code, int) else None

    @cached_property
    def failure(self) -> str | None:
        """Return why the tool reports a failure, or None if it reports none."""
        failure = _failure(self.raw)
        if failure and self.exit_code:
            place, body = _body(self.raw)
            meaning = meaning_of(str(self.args.get("command")), self.exit_code)
            if place and not body and meaning:
                return f"{failure}: {meaning}"
        return failure

    @cached_property
    def error(self) -> str | None:
        """Return what a server sent in place of an answer, though the tool succeeded."""
        return _error(self.tool, self.args, self.raw)

    @property
    def worked(self) -> bool:
        return not (self.failure or self.error)

    @cached_property
    def gaps(self) -> tuple[Gap, ...]:
        """Return each place where something is missing."""
        return (*_cuts(self.value), *_pages(self.tool, self.args, self.value))

    @property
    def is_whole(self) -> bool:
        return not self.gaps

    @property
    def said(self) -> str:
        """Return every text in the result, one to a line."""
        return "\n".join(text for _, text in texts(self.value))


def read_result(tool: str, args: Args, text: str) -> Result:
    """Return the result of a call with these arguments."""
    return Result(text, tool, args)


def readable(text: str) -> Json:
    """Return a result's value, for a caller that needs nothing else of it."""
    return _in_one_form(_decoded(text))


def _error(tool: str, args: Args, value: Json) -> str | None:
    at, body = _body(value)
    is_error = at and is_error_body(body) and (at != ("output",) or effects.is_remote(tool, args))
    return f"{ANSWERED}: {str(value[at[0]])[:_REASON_CHARS]}" if is_error else None


def unfinished(tool: str, value: Json) -> StopError | None:
    """Return a stop if Hermes's own approval refused the command, or Hermes did not see it end."""
    if tool != "terminal" or not isinstance(value, dict):
        return None
    if value.get("status") in _REFUSALS:
        return StopError(Status.DENIED, str(value.get("error") or "Hermes wants this approved"))
    if value.get("promoted_from_foreground"):
        why = "Hermes moved it to the background"
    elif value.get("exit_code") == _TIMED_OUT and "Command timed out" in str(value):
        why = "the terminal's own timeout ended it"
    else:
        return None
    return StopError(Status.TIMED_OUT, f"{why}; the step's outcome is unknown", issued=True)


def _body(value: Json) -> tuple[tuple[str, ...], Json]:
    """Return the place in a result of what the command printed or the server sent, and that."""
    key = next((key for key in _BODIES if isinstance(value, dict) and key in value), None)
    if key is None or not isinstance(value[key], str):
        return (), value
    return (key,), _decoded(value[key])


def _cuts(value: Json) -> Iterator[Gap]:
    for at, text in texts(value):
        if "runcated" in text and _CUT_SHORT.search(text):
            yield Gap(Lack.END, at)
        elif "TRUNCATED" in text and _CUT_INSIDE.search(text):
            yield Gap(Lack.MIDDLE, at)


def _pages(tool: str, args: Args, value: Json) -> Iterator[Gap]:
    """Yield the gaps of a result that is one page of several."""
    fields = value if isinstance(value, dict) else {}
    if tool == "search_files":
        found = fields.get("matches") or fields.get("files") or fields.get("counts") or []
        if fields.get("truncated") or str(len(found)) == str(args.get("limit", _SEARCH_LIMIT)):
            yield Gap(Lack.PAGE)
        rows = texts({"matches": fields.get("matches")})
        yield from (Gap(Lack.END, at) for at, text in rows if len(text) >= _SEARCH_LINE)
    elif tool == "read_file":
        if fields.get("truncated"):
            after = re.search(r"offset=(\d{1,9})", str(fields.get("hint")))
            lack = Lack.PAGE if "limit" in args else Lack.END
            yield Gap(lack, ("content",), after and int(after[1]))
        elif not {"limit", "offset"} & args.keys() and (line := _lost_line(fields)):
            yield Gap(Lack.END, ("content",), line)
    elif tool != "web_search":  # which ranks, and never gives all
        at, body = _body(value)
        if more := more_in(body, args):
            yield Gap(Lack.PAGE, at, more.cursor)


def _lost_line(file: Args) -> int | None:
    """Return the line that Hermes 0.19 drops if it follows a full page and has no line end."""
    content, lines = str(file.get("content")), file.get("total_lines")
    if lines == content.count("\n") and not lines % _FILE_PAGE and content.endswith("\n"):
        is_short = len(content.encode(errors="replace")) < file.get("file_size", 0)
        return lines + 1 if is_short else None
    return None


def texts(value: Json) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Yield every text in a value, with the keys that lead to it."""
    pending: list[tuple[tuple[str | int, ...], Json]] = [((), value)]
    while pending:
        at, one = pending.pop()
        if isinstance(one, str):
            yield at, one
        elif isinstance(one, dict | list):
            inner = one.items() if isinstance(one, dict) else enumerate(one)
            pending += reversed([((*at, key), item) for key, item in inner])


def has_mask(text: str) -> bool:
    """Say whether Hermes put a mask where a secret was. No field of a result says so."""
    return bool(_MASK.search(text) or ("***" in text and _STARS.search(_ORNAMENT.sub("", text))))


def has_cut(text: str) -> bool:
    return bool(_CUT_SHORT.search(text) or _CUT_INSIDE.search(text))


def form_of(value: Json) -> tuple[str, Json]:
    """Return which of `FORMS` a value has, and the value with any JSON in it read."""
    read = _decoded(value) if isinstance(value, str) else value
    if isinstance(read, dict | list):
        return "object" if isinstance(read, dict) else "array", read
    text = str(read).strip()
    if re.match("<(?:!doctype html|html)", text, re.IGNORECASE):
        return "page", text
    return "error" if is_error_body(text) else "text", "" if text in _NO_VALUE else text


def unwrapped(text: str) -> str:
    """Return the result without the tags and notice that Hermes puts around web and MCP results."""
    if not text.startswith(_OPEN) or (end := text.rfind(_CLOSE)) < 0:
        return text
    head, gap, body = text[:end].partition("\n\n")
    return (body if gap else head.partition(">")[2]).strip("\n")


def _decoded(text: str) -> Json:
    """Return the object or array that the result starts with, or else its text.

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


def _failure(value: Json) -> str | None:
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


def _in_one_form(value: Json) -> Json:
    """Undo the ways in which Hermes's file tools vary their output."""
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("matches_text"), str):
        return {**value, "matches": _matches(value["matches_text"])}
    if value.get("total_count") == 0:
        return {"matches": [], "files": [], **value}
    if "total_lines" in value and isinstance(value.get("content"), str):
        return {**value, "content": _GUTTER.sub("", value["content"])}
    return value


def _matches(text: str) -> list[Json]:
    """Read the rows that search_files prints under each path from five matches on."""
    matches, path = [], ""
    for line in text.split("\n"):
        if row := _MATCH_ROW.fullmatch(line):
            matches.append({"path": path, "line": int(row[1]), "content": row[2]})
        else:
            path = line
    return matches
