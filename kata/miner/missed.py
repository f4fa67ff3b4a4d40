"""What recurs and is not proposed: routines that were held back, and requests that none met."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import mode
from typing import NamedTuple

from ..model.spec import Rules
from .asking import topic
from .findings import Finding, Head, Objection, Reason, head_of
from .history import MESSAGE_CHARS, History, TurnSymbols, support
from .ranking import Claims, span_of
from .search import Outline

_ROUTINES = 60  # nobody reads further down the list
_TOPICS = 40
_REQUESTS = 5  # messages by which a routine can be found
_PLACES = 12  # from which the owner can have it proposed after all
_HEADS = 12  # moves that are shown of one turn


class Miss(NamedTuple):
    outline: Outline
    objection: Objection


def reported(
    missed: Iterable[Miss], claims: Claims, history: History, rules: Rules, *, is_whole: bool
) -> list[Finding]:
    """Return the nearest misses. After a whole search, add the recurring requests with no kata."""
    nearest = list(islice(_wholes(missed, claims, rules), _ROUTINES))
    found = [_finding(miss, history) for miss in nearest]
    turns = [{match.line for match in miss.outline.matches} for miss in nearest]
    for alike in islice(_unmet(history.lines if is_whole else (), claims, rules), _TOPICS):
        asked = alike[0].message[:MESSAGE_CHARS]
        near = (at for at, own in enumerate(turns) if len(own & set(alike)) >= len(alike) / 2)
        if (at := next(near, None)) is not None:
            found[at] = replace(found[at], asked=asked)
        else:
            found.append(replace(_diagnosis(alike, history), asked=asked))
    return sorted(found, key=lambda finding: not _is_wanted(finding))


def _is_wanted(found: Finding) -> bool:
    return bool(found.asked and found.held_back and found.held_back.reason is not Reason.ONE_REPLY)


def _wholes(missed: Iterable[Miss], claims: Claims, rules: Rules) -> Iterator[Miss]:
    """Yield the misses, nearest first, but not those that repeat a proposal or a nearer miss."""
    shown = Claims()
    for miss in sorted(missed, key=_distance):
        spans = [span_of(match.line, match.positions) for match in miss.outline.matches]
        free = shown.unclaimed(claims.unclaimed(spans))
        if support(span.line for span in free) >= min(rules.min_support, miss.outline.support):
            shown.add(spans)
            yield miss


def _distance(miss: Miss) -> tuple[float, ...]:
    why, outline = miss.objection, miss.outline
    return why.reason.value, -why.share, -outline.support, -outline.size


def _finding(miss: Miss, history: History) -> Finding:
    """Show a miss by the moves that one turn really made, in their order."""
    matches = miss.outline.matches
    fullest = max(matches, key=lambda match: len([step for step in match.steps if step]))
    return Finding(
        _heads(history, fullest.line, fullest.positions),
        miss.outline.support,
        miss.objection,
        miss.objection.share if miss.objection.reason is Reason.MISFIT else 1,
        requests=_requests(match.line for match in matches),
        places=tuple((match.line.turn, match.steps) for match in matches[:_PLACES]),
    )


def _heads(history: History, line: TurnSymbols, positions: Sequence[int]) -> tuple[Head, ...]:
    calls = [start.first.call for start in history.starts(line) if start.first.at in positions]
    return tuple(head_of(call.tool, call.args) for call in calls[:_HEADS])


def _requests(lines: Iterable[TurnSymbols]) -> tuple[str, ...]:
    messages = dict.fromkeys(line.message[:MESSAGE_CHARS] for line in lines if line.message)
    return tuple(messages)[:_REQUESTS]


def _unmet(
    lines: Sequence[TurnSymbols], claims: Claims, rules: Rules
) -> Iterator[list[TurnSymbols]]:
    """Yield the turns of each request that recurs and mostly has no routine, newest first."""
    firsts = {line.conversation: line for line in lines}
    by_topic = defaultdict(list)
    for line in lines:
        is_first = firsts[line.conversation] is line
        if about := topic(line.message, is_first=is_first, has_calls=bool(line.symbols)):
            by_topic[about].append(line)
    for alike in sorted(by_topic.values(), key=len, reverse=True):
        recurs = max(support(alike), len(alike) - 1) >= rules.min_support
        is_met = len([line for line in alike if claims.has(line)]) >= len(alike) / 2
        if recurs and not is_met:
            yield alike


def _diagnosis(lines: Sequence[TurnSymbols], history: History) -> Finding:
    """Give turns that hold no routine their commonest reason, and the newest calls that show it."""
    usual = mode(map(_reason, reversed(lines)))
    shown = next(line for line in lines if _reason(line) is usual)
    heads = _heads(history, shown, range(len(shown.symbols)))
    return Finding(heads, support(lines), Objection(usual), requests=_requests(lines))


def _reason(line: TurnSymbols) -> Reason:
    if len({symbol.request for symbol in line.symbols if symbol.may_be_step}) > 1:
        return Reason.VARIED
    return Reason.RETRY if any(symbol.is_retry for symbol in line.symbols) else Reason.ONE_REPLY
