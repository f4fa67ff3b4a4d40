"""What the user asked for, in the few words that name a routine or group requests."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from ..events.lookups import is_verb
from ..guard.scan import scan
from ..model.history import Json, leaves
from ..redaction.redact import is_masked
from .history import MESSAGE_CHARS

_OBJECT_WORDS = 3  # that a name takes after its verb
_TOPIC_WORDS = 4  # that group requests which have no verb
_REQUEST_WORDS = 2  # that group requests which have one: the verb and the start of its object
_PLAIN = re.compile(r"[a-z]{2,15}|[A-Z]{2,5}s?")  # not a name, a number or an address
_ARTICLES = ("a", "all", "an", "my", "our", "the", "this", "today's")
_SKIPPED = re.compile(
    f"(?i:{'|'.join(_ARTICLES)}|again|also|any|can|could|current|hey|hi|it|just|latest|me|new|now"
    "|ok|please|some|that|them|these|those|today|us|would|you|your)[,!]?"
)
_BREAKS = re.compile("about|and|as|at|by|for|from|if|in|into|of|on|or|so|then|to|with")
_QUESTION = re.compile("wh.*|how.*|is|are|was|were|has|have|here.*|there.*|thanks?|yes|no")
_STATE = re.compile(r"(?i:how|what)(?:'s| is| are) (.*\?)")  # asks to check something


def intent(asked: Sequence[tuple[str, Json]]) -> list[str]:
    """Return the words that most requests share, such as `sync notes`. Each has its values."""
    phrases = [_phrase(message, values) for message, values in asked]
    counts = Counter(word for phrase in phrases for word in set(phrase))
    usual = {word for word, times in counts.items() if times > max(1, len(asked) / 2)}
    shared = ([w for w in phrase if w in usual] for phrase in phrases if set(phrase[:1]) & usual)
    found = max(shared, key=len, default=[])
    return found if found and all(is_quotable(m[:MESSAGE_CHARS]) for m, _ in asked) else []


def is_quotable(text: str) -> bool:
    """Return whether a tool's definition, which every request carries, may quote the text."""
    return not is_masked(text) and not scan(text).flagged


def _phrase(message: str, values: Json = ()) -> list[str]:
    """Return the verb that opens a request, and up to three plain words of its object."""
    if len(message) > MESSAGE_CHARS:
        return []
    for value in (str(leaf) for leaf in leaves(values) if 0 < len(str(leaf)) < MESSAGE_CHARS):
        message = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", " ", message, flags=re.IGNORECASE)
    said = [*dropwhile(_SKIPPED.fullmatch, message.split())] or [""]
    verb, rest = said[0].lower().rstrip(".!"), said[1:]
    if state := _STATE.match(" ".join(said)):
        verb, rest = "check", state[1].split()
    elif _QUESTION.fullmatch(verb):
        return []
    elif not (is_verb(verb) or verb == "run" or (rest and rest[0] in _ARTICLES)):
        is_title = 1 < len(said) <= _OBJECT_WORDS  # as in "Morning report"
        verb, rest = "run", [verb, *rest] if is_title else []
    clause = re.split(r"[,.:;!?](?: |$)", " ".join(rest))[0].split()
    about = takewhile(lambda w: not _BREAKS.fullmatch(w), dropwhile(_BREAKS.fullmatch, clause))
    plain = [w.lower() for w in about if _PLAIN.fullmatch(w) and not _SKIPPED.fullmatch(w)]
    is_request = _PLAIN.fullmatch(verb) and (plain or verb == said[0].lower().rstrip(".!"))
    return [verb, *plain[:_OBJECT_WORDS]] if is_request else []


def topic(message: str, *, is_first: bool, has_calls: bool) -> str:
    """Return what requests for the same thing share: their verb and object, or their first words.

    It is empty for a message that asks for nothing, such as a question about an earlier answer.
    """
    if phrase := _phrase(message):
        return " ".join(phrase[:_REQUEST_WORDS])
    said = re.findall(r"[^\W\d_]+", message[:MESSAGE_CHARS].lower())
    is_follow_up = not is_first and said and _QUESTION.fullmatch(said[0])
    return " ".join(said[:_TOPIC_WORDS]) if has_calls and not is_follow_up else ""
