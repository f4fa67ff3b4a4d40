"""Text as words. Hints read a message on the agent's thread, so this imports next to nothing."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Scripts written without spaces are read a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
_COMMON = """
a about after again all also am an and any anything are as at be been before both but by can could
d did do does for from get give go had has have he hello help her here hey hi him his how i if in
into is it its just know let like ll m make may me more most much my need no not now of ok okay on
once one only or other our out over please re s see she should so some sure t tell than thank thanks
that the their them then there these they this those to too up us ve very want was we were what when
where which while who why will with would yes you your
"""
COMMON = frozenset(_COMMON.split())


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def stem(word: str) -> str:
    """Drop a plural's s, and no more, so that no two unrelated words become one."""
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def topics(text: str) -> frozenset[str]:
    """Return the words that say what a text is about."""
    return frozenset(stem(word) for word in words(text) if word not in COMMON)


MESSAGE_CHARS = 400  # a request says early what it is about
RESEMBLANCE = 0.5  # the cosine between two sets of words


class Cue(NamedTuple):
    tool: str
    inputs: tuple[str, ...]
    words: frozenset[str]


def cue_words(message: str, inputs: Iterable[object]) -> frozenset[str]:
    """Return the words of a request, without the values that will differ next time."""
    given = topics(" ".join(str(value)[:MESSAGE_CHARS] for value in inputs))
    return topics(message[:MESSAGE_CHARS]) - given


def recalled(cues: Iterable[Cue], message: str) -> Cue | None:
    said = topics(message[:MESSAGE_CHARS])
    scored = ((_resemblance(cue.words, said), cue) for cue in cues)
    score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
    return best if score >= RESEMBLANCE else None


def _resemblance(cue: frozenset[str], said: frozenset[str]) -> float:
    shared = len(cue & said)
    if not shared or shared < min(2, len(cue)):  # one word of several is chance
        return 0.0
    return float(shared / (len(cue) * len(said)) ** 0.5)


def hint(cue: Cue) -> str:
    return (
        f"[Kata] A request like this one was done by hand before. If it fits, "
        f"{cue.tool}({', '.join(cue.inputs)}) does those steps in one call."
    )
