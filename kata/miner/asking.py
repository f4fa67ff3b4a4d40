"""What the user asked for: a routine's name in their words, and requests that no routine met."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import dropwhile, groupby, takewhile
from statistics import mode

from ..events.lookups import is_verb
from ..guard.scan import scan
from ..model.history import Json, Turn
from ..model.thresholds import Rules
from ..redaction.redact import is_masked
from ..templating.following import leaves
from ..templating.inference.cases import Start
from ..templating.moves import Move
from .findings import Finding, Objection, Reason
from .identity import Head, head_of
from .segments import History

_MESSAGE_CHARS = 400  # a longer message asks for more than one thing
_PLAIN = re.compile(r"[a-z]{2,15}|[A-Z]{2,5}s?")  # not a name, a number or an address
_ARTICLES = ("a", "all", "an", "my", "our", "the", "this", "today's")
_SKIPPED = re.compile(
    f"(?i:{'|'.join(_ARTICLES)}|again|also|any|can|could|current|hey|hi|it|just|latest|me|new|now"
    "|ok|please|some|that|them|these|those|today|us|would|you|your)[,!]?"
)
_BREAKS = re.compile("about|and|as|at|by|for|from|if|in|into|of|on|or|so|then|to|with")
_QUESTION = re.compile("wh.*|how.*|is|are|was|were|has|have|here.*|there.*|thanks?|yes|no")
_STATE = re.compile(r"(?i:how|what)(?:'s| is| are) (.*\?)")  # asks to check something
Found = Sequence[tuple[Finding, Sequence[Start]]]


def intent(asked: Sequence[tuple[str, Json]]) -> list[str]:
    """Such as `sync notes`, or nothing. `asked` has messages, each with the values it gave."""
    phrases = [_phrase(message, values) for message, values in asked]
    counts = Counter(word for phrase in phrases for word in set(phrase))
    usual = {word for word, times in counts.items() if times > max(1, len(asked) / 2)}
    shared = ([w for w in phrase if w in usual] for phrase in phrases if set(phrase[:1]) & usual)
    found = max(shared, key=len, default=[])
    return found if found and all(is_quotable(m[:_MESSAGE_CHARS]) for m, _ in asked) else []


def is_quotable(text: str) -> bool:
    """Whether a tool's definition, which every request carries, may hold words of the text."""
    return not is_masked(text) and not scan(text).flagged


def _phrase(message: str, values: Json = ()) -> list[str]:
    """The verb that opens a request, and up to three plain words of its object."""
    if len(message) > _MESSAGE_CHARS:
        return []
    for value in (str(leaf) for leaf in leaves(values) if 0 < len(str(leaf)) < _MESSAGE_CHARS):
        message = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", " ", message, flags=re.IGNORECASE)
    said = [*dropwhile(_SKIPPED.fullmatch, message.split())] or [""]
    verb, rest = said[0].lower().rstrip(".!"), said[1:]
    if state := _STATE.match(" ".join(said)):
        verb, rest = "check", state[1].split()
    elif _QUESTION.fullmatch(verb):
        return []
    elif not (is_verb(verb) or verb == "run" or (rest and rest[0] in _ARTICLES)):
        verb, rest = "run", [verb, *rest] * (1 < len(said) <= 3)  # as in "Morning report"
    clause = re.split(r"[,.:;!?](?: |$)", " ".join(rest))[0].split()
    topic = takewhile(lambda w: not _BREAKS.fullmatch(w), dropwhile(_BREAKS.fullmatch, clause))
    plain = [w.lower() for w in topic if _PLAIN.fullmatch(w) and not _SKIPPED.fullmatch(w)]
    is_request = _PLAIN.fullmatch(verb) and (plain or verb == said[0].lower().rstrip(".!"))
    return [verb, *plain[:3]] if is_request else []


def with_requests(proposed: Found, held: Found, history: History, rules: Rules) -> list[Finding]:
    """The findings, nearest miss first, with one for each request that recurs and has no kata."""
    known = [
        pair for pair in held if pair[0].held_back and pair[0].held_back.reason is Reason.KNOWN
    ]
    met = {id(start.turn) for _, starts in (*proposed, *known) for start in starts}
    missed = [pair for pair in held if pair[0].heads and not _is_noise(*pair, met)]
    missed.sort(key=lambda pair: _distance(pair[0]))
    turns = [{id(start.turn) for start in starts} for _, starts in missed]
    findings, moves = (
        [found for found, _ in missed],
        {id(s.turn): s.stretch for s in history.starts},
    )
    for alike in _asked_alike(history.turns):
        own, seen = set(map(id, alike)), len({turn.conversation for turn in alike})
        if max(seen, len(alike) - 1) < rules.min_support or 2 * len(own & met) >= len(own):
            continue
        asked = alike[-1].message[:_MESSAGE_CHARS]
        near = (at for at, theirs in enumerate(turns) if 2 * len(own & theirs) >= len(own))
        if (at := next(near, None)) is not None:
            findings[at] = replace(findings[at], asked=asked)
        else:
            heads, objection = _diagnosis([moves.get(id(turn), ()) for turn in alike])
            findings.append(Finding(heads, seen, objection, asked=asked))
    return [*(found for found, _ in proposed), *sorted(findings, key=_distance)]


def _is_noise(found: Finding, starts: Sequence[Start], met: Set[int]) -> bool:
    """Whether it is only a loose pair of moves, in turns that a kata serves."""
    is_loose = found.held_back and found.held_back.reason in (Reason.UNTIED, Reason.CHANCE)
    return bool(is_loose) and all(id(start.turn) in met for start in starts)


def _distance(found: Finding) -> tuple[float, ...]:
    assert found.held_back
    is_wanted = found.asked and found.held_back.reason is not Reason.ONE_REPLY
    return (
        not is_wanted,
        found.held_back.reason.value,
        -found.held_back.share,
        -found.support,
        -len(found.heads),
    )


def _asked_alike(turns: Sequence[Turn]) -> list[list[Turn]]:
    """Turns by their request's verb and topic, or else by its first words."""
    alike = defaultdict(list)
    for _, own in groupby(turns, lambda turn: turn.conversation):
        for at, turn in enumerate(own):
            said = re.findall(r"[^\W\d_]+", turn.message[:_MESSAGE_CHARS].lower())
            is_request = turn.calls and not (at and said[:1] and _QUESTION.fullmatch(said[0]))
            if key := not turn.tick and (_phrase(turn.message)[:2] or said[:4] * bool(is_request)):
                alike[" ".join(key)].append(turn)
    return list(alike.values())


def _diagnosis(turns: Sequence[Sequence[Move]]) -> tuple[tuple[Head, ...], Objection]:
    """For turns that hold no routine: the commonest reason, and the newest calls that show it."""

    def reason(moves: Sequence[Move]) -> Reason:
        if len({move.call.request for move in moves if move.may_be_step}) > 1:
            return Reason.VARIED
        return Reason.RETRY if any(move.is_retry for move in moves) else Reason.ONE_REPLY

    usual = mode(map(reason, turns))
    shown = next(moves for moves in reversed(turns) if reason(moves) is usual)
    return tuple(head_of(move.call.tool, move.call.args) for move in shown[:8]), Objection(usual)
