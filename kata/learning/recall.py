"""Whether a message resembles one that the agent answered by hand, with a kata there for it."""

from collections.abc import Iterable
from typing import NamedTuple

from .words import topics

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
