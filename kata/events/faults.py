"""What the words of a failure say about it: whose fault it is, and whether it will pass."""

import re
from collections.abc import Iterable

from .. import shell
from ..model.history import Json

_OUTAGE = re.compile(
    r"too many requests|rate.?limit(?:ed\b|.{0,12}(?:exceeded|reached|error))|overloaded"
    r"|(?:service|temporarily) unavailable|bad gateway|internal server error|try again later"
    r"|timed.?out|gateway time.?out|\bE(?:CONN\w+|TIMEDOUT|AI_AGAIN|NOTFOUND)\b"
    r"|connection (?:refused|reset|closed|aborted|error)|connect(?:ion)?error|not connected"
    r"|(?:could not|couldn't|can't|cannot|failed to|unable to|error) (?:connect|resolve host)"
    r"|name resolution|name or service not known|unreachable|no route to host|empty reply"
    r"|(?:\bhttp(?:/[\d.]+)?|error|status|code)\W{1,4}(?:429|5\d\d)\b|\b5\d\d server error"
    r"|curl: \((?:5|6|7|18|28|35|52|55|56)\)",
    re.IGNORECASE,
)
_NO_ACCESS = re.compile(
    r"\b(?:denied|not permitted|not allowed|forbidden|unauthori[sz]ed|not authori[sz]ed"
    r"|authentication (?:failed|required)|bad credentials|(?:token|session) (?:has )?expired"
    r"|(?:invalid|expired) (?:api.)?(?:key|token)|not logged in|read-only file|no space|disk full"
    r"|quota exceeded|command not found|no module named|is locked|in use)\b(?![._-]\w)",
    re.IGNORECASE,
)
_BROKEN = re.compile(
    r"^\W*(?:fatal|panic|traceback)\b(?![._-]\w)|no such file|\b(?:failed|unable) to \w"
    r"|\b(?:could not|couldn't|cannot) \w"
    r"|\b(?:refused|rolled back|corrupt(?:ed)?|went wrong)\b(?![._-]\w)",
    re.IGNORECASE | re.MULTILINE,
)
_UNKNOWN_NAME = re.compile(
    r"\b(?:not found|no such(?! file)|does(?: not|n't) exist|unknown|invalid|40[04]|422)\b",
    re.IGNORECASE,
)
_REJECTION = re.compile(r"\b(?:no|not|cannot|bad|missing|already|un[a-z]+ed)\b|n't", re.IGNORECASE)
_STATUS = re.compile(
    r"(?:(?:error|http\S*)\W{0,3})?(?:[45]\d\d\W{0,3})?(?:too many requests|not found|forbidden"
    r"|unauthori[sz]ed|bad (?:request|gateway)|internal server error|gateway time.?out"
    r"|service (?:temporarily )?unavailable|rate limit exceeded)\W*",
    re.IGNORECASE,
)
_TITLE = re.compile(r"<(?:title|h1)>([^<]{1,80})<", re.IGNORECASE)
_HEADERS = re.compile(r"HTTP/[\d.]+ [45]\d\d.*?\n\r?\n(?=.)", re.DOTALL)
_RETRY_AFTER = re.compile(
    r"(?:retry.?after|(?:try again|retry) in)\W{1,5}(\d{1,6}(?:\.\d+)?) ?(ms|m)?", re.IGNORECASE
)
_SECONDS = {"": 1.0, "ms": 0.001, "m": 60.0}
_NO_ANSWER = {"curl": (5, 6, 7, 18, 22, 28, 35, 52, 55, 56), "wget": (4, 8), "ssh": (255,)}
_MESSAGES, _CODES = ("message", "detail", "title"), ("status", "code", "statusCode", "status_code")
_ERROR_KEYS = 5  # an error's body is small; a record that has a `message` is not


def is_outage(said: str) -> bool:
    """No connection, a timeout, 429 or 5xx: nothing is wrong with the call, and it may pass."""
    return bool(_OUTAGE.search(said))


def is_fault(said: str) -> bool:
    """Whether something went wrong, as opposed to there being nothing to do."""
    return is_outage(said) or bool(_NO_ACCESS.search(said) or _BROKEN.search(said))


def rejects(said: str, values: Iterable[str]) -> bool:
    """Whether the failure is that one of the call's values names nothing, or is of no use."""
    if not (values := list(values)) or is_outage(said) or _NO_ACCESS.search(said):
        return False
    is_named = any(re.search(rf"(?<!\w){re.escape(v)}(?!\w)", said) for v in values if v)
    return bool(_UNKNOWN_NAME.search(said) or (is_named and _REJECTION.search(said)))


def retry_after(said: str) -> float:
    """The seconds that a server asks its caller to wait, or 0."""
    found = _RETRY_AFTER.search(said)
    return float(found[1]) * _SECONDS[(found[2] or "").lower()] if found else 0.0


def is_error_body(body: Json) -> bool:
    """Whether what a server sent is an error, in place of what was asked for."""
    if isinstance(body, str):
        title = _TITLE.search(body, 0, 2000)
        return bool(_HEADERS.match(body) or _STATUS.fullmatch((title[1] if title else body)[:200]))
    if not isinstance(body, dict):
        return False
    if body.get("ok") is False or body.get("success") is False:
        return True
    if len(body) > _ERROR_KEYS:
        return False
    if any(isinstance(body.get(k), str | list | dict) and body[k] for k in ("error", "errors")):
        return True
    said = " ".join(body[key] for key in _MESSAGES if isinstance(body.get(key), str))
    if said and any(re.fullmatch(r"[45]\d\d|error", str(body.get(key))) for key in _CODES):
        return True
    is_record = "id" in body or any(isinstance(v, list | dict) or v is True for v in body.values())
    return not is_record and bool(_STATUS.fullmatch(said) or is_fault(said))


def got_no_answer(command: str, exit_code: Json) -> bool:
    """By the exit code, for programs that are often told to print nothing."""
    programs = (head.split()[0] for head in shell.heads(command) if head)
    return any(exit_code in _NO_ANSWER.get(program, ()) for program in programs)
