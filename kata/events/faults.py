"""What the words of a failure say about it: whose fault it is, and whether it will pass."""

import re
from collections.abc import Iterable

from .. import shell
from ..model.history import Json

ANSWERED = "the server answered"

_OUTAGE = re.compile(
    r"too many requests|rate.?limit(?:ed\b|.{0,12}(?:exceeded|reached|error))|overloaded"
    r"|(?:service|temporarily) unavailable|bad gateway|internal server error|try again later"
    r"|timed.?out|gateway time.?out|\bE(?:CONN\w+|TIMEDOUT|AI_AGAIN|NOTFOUND)\b"
    r"|connection (?:refused|reset|closed|aborted|error)|connect(?:ion)?error|not connected"
    r"|(?:could not|couldn't|can't|cannot|failed to|unable to|error) (?:connect|resolve host)"
    r"|name resolution|name or service not known|unreachable|no route to host|empty reply"
    r"|(?:\bhttp(?:/[\d.]+)?|error|status|code)\W{1,4}(?:429|5\d\d)\b|\b5\d\d server error"
    r"|curl: \((?:5|6|7|18|28|35|52|55|56)\)|(?:under|for) maintenance",
    re.IGNORECASE,
)
_NO_ACCESS = re.compile(
    r"\b(?:denied|not permitted|not allowed|forbidden|unauthori[sz]ed|not authori[sz]ed"
    r"|authentication (?:failed|required)|bad credentials|(?:token|session) (?:has )?expired"
    r"|(?:invalid|expired) (?:api.)?(?:key|token)|not logged in|read-only file|no space|disk full"
    r"|quota \w+|command not found|no module named|locked|in use)\b(?![._-]\w)",
    re.IGNORECASE,
)
_BROKEN = re.compile(
    r"^\W*(?:fatal|panic|traceback)\b(?![._-]\w)|no such file|\b(?:failed|unable) to \w"
    r"|\b(?:could not|couldn't|cannot) \w"
    r"|\b(?:refused|rolled back|corrupt(?:ed)?|went wrong|expired|offline)\b(?![._-]\w)",
    re.IGNORECASE | re.MULTILINE,
)
# How a program says that it gave up. Whatever else it says is the cause, unless that is harmless.
_GAVE_UP = re.compile(
    r"\b(?:no changes|nothing) (?:(?:was|were|has been|have been) )?"
    r"(?:made|applied|saved|written|changed|done)\b",
    re.IGNORECASE,
)
_HARMLESS = re.compile(
    r"\b(?:already|up.to.date|same|identical|unchanged|clean|empty|no new)\b", re.IGNORECASE
)
_NOTHING = re.compile(
    r"\b(?:nothing (?:\w+ ){0,2}to \w+|no (?:new |local )?(?:changes|updates|matches)"
    r"|(?:already|everything) up.to.date)",
    re.IGNORECASE,
)
_UNKNOWN_NAME = re.compile(
    r"\b(?:not found|no such(?! file)|does(?: not|n't) exist|unknown|invalid|40[04]|422)\b",
    re.IGNORECASE,
)
_REJECTION = re.compile(
    r"\b(?:no|not|cannot|bad|missing|already|keyerror|un[a-z]+ed)\b|n't", re.IGNORECASE
)
_STATUS = re.compile(
    r"(?:(?:error|http\S*)\W{0,3})?(?:[45]\d\d\W{0,3})?(?:too many requests|not found|forbidden"
    r"|unauthori[sz]ed|bad (?:request|gateway)|internal server error|gateway time.?out"
    r"|service (?:temporarily )?unavailable|rate limit exceeded)\W*",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(r"\W*(?:error(?: code| \d{3})?:|upstream \w+ error)", re.IGNORECASE)
_TITLE = re.compile(r"<(?:title|h1)>([^<]{1,80})<", re.IGNORECASE)
_HEADERS = re.compile(r"HTTP/[\d.]+ [45]\d\d.*?\n\r?\n(?=.)", re.DOTALL)
_RETRY_AFTER = re.compile(
    r"(?:retry.?after|(?:try again|retry) in)\W{1,5}(\d{1,6}(?:\.\d+)?) ?(ms|m)?", re.IGNORECASE
)
_RETRY_AT = re.compile(r"retry.?after\W{1,5}[a-z]{3}, \d", re.IGNORECASE)
_SECONDS = {"": 1.0, "ms": 0.001, "m": 60.0}
_SOME_STATUS = f"{ANSWERED} with an error status"  # a 404 and a 503 look the same
_NO_ANSWER = [("wget", 4), ("ssh", 255), *(("curl", n) for n in (5, 6, 7, 18, 28, 35, 52, 55, 56))]
_EXIT_CODES = {
    **dict.fromkeys(_NO_ANSWER, "the server was unreachable"),
    **dict.fromkeys([("curl", 22), ("wget", 8)], _SOME_STATUS),
}
_MESSAGES, _CODES = ("message", "detail", "title"), ("status", "code", "statusCode", "status_code")
_ERROR_CHARS = 200
_HEAD_CHARS = 2000  # of a page, in which its title is sought
_ERROR_KEYS = 5  # an error's body is small; a record that has a `message` is not


def is_outage(said: str) -> bool:
    """Say whether the fault may pass by itself: no connection, a timeout, 429 or 5xx.

    A body comes without its status code, so an error that blames nothing in the call counts too.
    """
    is_unexplained = ANSWERED in said and not (_NO_ACCESS.search(said) or is_absence(said))
    return is_unexplained or bool(_OUTAGE.search(said))


def is_absence(said: str) -> bool:
    """Say whether the failure is only that what was asked for is not there."""
    return bool(
        _UNKNOWN_NAME.search(said) and not (_OUTAGE.search(said) or _NO_ACCESS.search(said))
    )


def is_fault(said: str) -> bool:
    """Say whether something went wrong, as opposed to there being nothing to do."""
    rest, gave_up = _GAVE_UP.subn("", said)
    if gave_up and any(map(str.isalpha, rest)) and not _HARMLESS.search(rest):
        return True
    return is_outage(said) or bool(_NO_ACCESS.search(said) or _BROKEN.search(said))


def idle_words(said: str) -> str | None:
    """Return the words, such as "nothing to commit", of a failure that tells of no fault."""
    found = _NOTHING.search(said)
    return found[0] if found and not is_fault(said) else None


def rejects(said: str, values: Iterable[str]) -> bool:
    """Say whether the call failed because one of these values names nothing or is unfit."""
    if not (values := list(values)) or _OUTAGE.search(said) or _NO_ACCESS.search(said):
        return False
    is_named = any(re.search(rf"(?<!\w){re.escape(v)}(?!\w)", said) for v in values if v)
    return is_absence(said) or _SOME_STATUS in said or bool(is_named and _REJECTION.search(said))


def retry_after(said: str) -> float:
    """Return the seconds that a server asks its caller to wait, or 0."""
    if found := _RETRY_AFTER.search(said):
        return float(found[1]) * _SECONDS[(found[2] or "").lower()]
    return _SECONDS["m"] if _RETRY_AT.search(said) else 0.0  # a date is on the server's clock


def is_error_body(body: Json) -> bool:
    """Say whether a server sent an error in place of what was asked for."""
    if isinstance(body, str):
        return _is_error_text(body)
    return isinstance(body, dict) and _is_error_object(body)


def _is_error_text(body: str) -> bool:
    title = _TITLE.search(body, 0, _HEAD_CHARS)
    said = title[1] if title else body.strip()
    is_brief = len(said) <= _ERROR_CHARS and "\n" not in said
    complains = not title and (_COMPLAINT.match(said) or _OUTAGE.match(said))
    return bool(_HEADERS.match(body) or (is_brief and (complains or _STATUS.fullmatch(said))))


def _is_error_object(body: dict[str, Json]) -> bool:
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


def meaning_of(command: str, exit_code: int) -> str | None:
    """Return what an exit code means, for programs that are often told to print nothing."""
    programs = (head.split()[0] for head in shell.heads(command) if head)
    return next(filter(None, (_EXIT_CODES.get((one, exit_code)) for one in programs)), None)
