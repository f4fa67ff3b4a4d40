"""Reads a text as words, and hints at the kata whose request a new message resembles.

A hint is chosen on the agent's thread, so this imports nothing else of Kata's.
"""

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
_SHORTEST_PLURAL = 4
_MESSAGE_CHARS = 400  # a request says early what it is about
_LEAST_RESEMBLANCE = 0.5  # the cosine between two sets of words
_LEAST_SHARED = 2  # one shared word of several is chance


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def stem(word: str) -> str:
    """Drop a plural's s, and no more, so that no two unrelated words become one."""
    return word if len(word) < _SHORTEST_PLURAL or word.endswith("ss") else word.removesuffix("s")


def topics(text: str) -> frozenset[str]:
    """Return the words that say what a text is about."""
    return frozenset(stem(word) for word in words(text) if word not in COMMON)


class Cue(NamedTuple):
    """The words of a request for which the agent did a kata's work by hand."""

    tool: str
    inputs: tuple[str, ...]
    words: frozenset[str]


def cue_words(message: str, inputs: Iterable[object]) -> frozenset[str]:
    """Return the words of a request, without the values that will differ next time."""
    given = topics(" ".join(str(value)[:_MESSAGE_CHARS] for value in inputs))
    return topics(message[:_MESSAGE_CHARS]) - given


def recalled(cues: Iterable[Cue], message: str) -> Cue | None:
    """Return the cue that the message most resembles, if it resembles any."""
    said = topics(message[:_MESSAGE_CHARS])
    scored = ((_resemblance(cue.words, said), cue) for cue in cues)
    score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
    return best if score >= _LEAST_RESEMBLANCE else None


def _resemblance(cue: frozenset[str], said: frozenset[str]) -> float:
    shared = len(cue & said)
    if not shared or shared < min(_LEAST_SHARED, len(cue)):
        return 0.0
    return float(shared / (len(cue) * len(said)) ** 0.5)


def hint(cue: Cue) -> str:
    return (
        f"[Kata] A request like this one was done by hand before. If it fits, "
        f"{cue.tool}({', '.join(cue.inputs)}) does those steps in one call."
    )
