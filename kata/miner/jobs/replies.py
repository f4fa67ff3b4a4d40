"""What the model said to results of one kind: its usual reply, and any that stand out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from ...events.prompts import is_silent
from .moments import Moment, goes_with_clock
from .patterns import is_dated, numbers_in

MIN_SIGHTS = 3  # of a kind of result, or of a word in replies, before it is a habit
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]+|[\u2600-\u27bf\U0001f300-\U0001faff]")
_PARTICULAR = re.compile(r"MEDIA:|!\[|\[REDACTED|\[cut by Kata")
_MOST_WORDS_TRIED = 20


@lru_cache(maxsize=4096)
def words_of(reply: str) -> frozenset[str]:
    """Nothing for silence. Any other reply holds the empty word."""
    return frozenset() if is_silent(reply) else frozenset(["", *_WORD.findall(reply.lower())])


def stock(replies: Sequence[str]) -> str | None:
    """The commonest reply that holds nothing particular to its tick, if most replies are such."""
    spoken = Counter(reply for reply in replies if words_of(reply))
    spread = _spread(replies)
    numbers = {frozenset(numbers_in(reply)) for reply in spoken} - {frozenset()}
    plain = [
        reply
        for reply in spoken
        if not (is_dated(reply) or _PARTICULAR.search(reply) or _is_novel(reply, spread, 0.5))
        and (len(numbers) == 1 or not numbers_in(reply))
    ]
    if 2 * sum(spoken[reply] for reply in plain) <= spoken.total():
        return None
    familiar = (reply for reply in plain if not _is_novel(reply, spread, 0))
    return min(familiar, key=lambda reply: (-spoken[reply], len(reply)), default=None)


def usual(replies: Sequence[str]) -> set[str]:
    """Those that are mostly in words which others have too."""
    spread = _spread(replies)
    return {reply for reply in replies if not _is_novel(reply, spread, 0.5)}


def has_rare(said: Sequence[tuple[datetime, str]], named: Sequence[Moment]) -> bool:
    """Whether the model said something else, too seldom to tell chatter from news."""
    return 0 < len(_novel(said, named)) < MIN_SIGHTS


def follow_the_clock(said: Sequence[tuple[datetime, str]], named: Sequence[Moment]) -> bool:
    """Whether speaking at all, saying something new, or some word went with the hour or the day."""
    every = [at for at, _ in said]
    by_word: dict[str, list[datetime]] = defaultdict(list)
    for at, reply in said:
        for word in sorted(words_of(reply)):
            by_word[word].append(at)
    common = (tuple(some) for some in by_word.values() if MIN_SIGHTS <= len(some) < len(every))
    tried = sorted(dict.fromkeys(common), key=len, reverse=True)[:_MOST_WORDS_TRIED]
    return any(
        goes_with_clock(some, every, named) for some in (by_word[""], _novel(said, named))
    ) or any(goes_with_clock(some, every, named, len(tried)) for some in tried)


def _novel(said: Sequence[tuple[datetime, str]], named: Sequence[Moment]) -> list[datetime]:
    """Where the job's words make some ticks special, one new word is enough to stand out."""
    is_strict = any(len({moment.cycle.cell(at) for at, _ in said}) > 1 for moment in named)
    spread = _spread([reply for _, reply in said])
    return [at for at, reply in said if _is_novel(reply, spread, 0 if is_strict else 0.5)]


def _spread(replies: Sequence[str]) -> Counter[str]:
    return Counter(word for reply in replies for word in words_of(reply))


def _is_novel(reply: str, spread: Counter[str], share: float) -> bool:
    words = words_of(reply) - {""} or words_of(reply)
    return sum(spread[word] < MIN_SIGHTS for word in words) > share * len(words)
