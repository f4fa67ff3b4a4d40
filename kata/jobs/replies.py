"""Finds the model's usual reply, and which of its numbers and times come from the results."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from datetime import datetime
from functools import lru_cache

from ..events.prompts import SILENT, is_silent
from .judge import PASSES, REPLY_FIELD, UNKNOWN
from .reading import Observation
from .values import SLOT, Line, Value, ValueKind, read_line

# A word is a run of letters, a pictograph, or one character of a script that has no spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff\u2600-\u27bf\U0001f300-\U0001faff]|[^\W\d_]+")
_NOT_REPEATABLE = re.compile(rf"MEDIA:|!\[|\[REDACTED|\[cut by Kata|{REPLY_FIELD.pattern}")
_DIGITS = re.compile("[0-9]+")
_AGREEMENT = 0.8  # of a wording's replies hold a value, where that value is filled in
_ANY_DAY = datetime(2000, 1, 1).astimezone()  # a wording is the same on whichever day it is read
SPOKEN = ""  # the first word of every reply that reaches the owner


@lru_cache(maxsize=8192)
def wording(reply: str) -> tuple[str, ...]:
    """Return a reply's words, without its values, case and punctuation."""
    if is_silent(reply):
        return (SILENT,)
    frame = read_line(REPLY_FIELD.sub(" ", reply), _ANY_DAY).frame
    return (SPOKEN, *_WORD.findall(frame.casefold()))


def familiar_words(replies: Iterable[str]) -> set[str]:
    """Return the words that the model has used in several replies."""
    spread = Counter(word for reply in replies for word in set(wording(reply)))
    return {word for word, times in spread.items() if times >= PASSES}


def usual_reply(said: Sequence[Observation], job_words: str) -> str | None:
    """Return the commonest reply as a template, if most replies are made of familiar words.

    Replies that keep bringing new words are the job's product, such as a summary or a joke.
    """
    familiar = familiar_words(one.reply for one in said)
    by_wording: dict[tuple[str, ...], list[Observation]] = {}
    for one in said:
        if familiar.issuperset(wording(one.reply)):
            by_wording.setdefault(wording(one.reply), []).append(one)
    if sum(map(len, by_wording.values())) <= len(said) / 2:
        return None
    commonest = sorted(by_wording.values(), key=lambda own: (-len(own), len(own[0].reply)))
    stated = {"0", *_DIGITS.findall(job_words)}  # 0 is a command's exit code, or an empty list
    templates = [_template(own, stated) for own in commonest if len(own) >= PASSES]
    return min(filter(None, templates), key=lambda text: UNKNOWN in text, default=None)


def _template(said: Sequence[Observation], stated: Set[str]) -> str | None:
    """Return these replies of one wording as a template, or None if it may not be repeated."""
    lines = [read_line(one.reply, one.reading.moment) for one in said]
    [(frame, _)] = Counter(line.frame for line in lines).most_common(1)
    if _NOT_REPEATABLE.search(frame):
        return None
    alike = [(line, one) for line, one in zip(lines, said, strict=True) if line.frame == frame]
    first, *rest = frame.split(SLOT)
    fields = [_field(alike, at, frame, stated) for at in range(len(rest))]
    return first + "".join(field + text for field, text in zip(fields, rest, strict=True))


def _field(alike: Sequence[tuple[Line, Observation]], at: int, frame: str, stated: Set[str]) -> str:
    """Return what stands for one value of a reply: the name of its source, if it has one.

    A number that no result holds stays only if it never changed and is one of those `stated`. Any
    other may be one that the model worked out, such as the days that are left.
    """
    sources = Counter(
        name
        for line, one in alike
        for name, value in one.reading.values.items()
        if _is_same(line.values[at], value)
    )
    names = [name for name, times in sources.items() if times >= _AGREEMENT * len(alike)]
    written = {line.values[at] for line, _ in alike}
    fixed = next(iter(written)).text if len(written) == 1 else UNKNOWN
    if not names:
        return fixed if fixed in stated else UNKNOWN
    if any(value.kind is ValueKind.ID for value in written):
        return fixed
    # Two values that were always equal are told apart by the words beside this one.
    beside = set(_WORD.findall(" ".join(frame.casefold().split(SLOT)[at : at + 2])))
    best = max(names, key=lambda name: (sources[name], not beside.isdisjoint(name.split("_"))))
    return f"{{{best}}}"


def _is_same(one: Value, other: Value) -> bool:
    if one.kind is other.kind is ValueKind.NUMBER:
        return one.number == other.number
    return one.text == other.text


def is_given(answer: str, said: Observation) -> bool:
    """Return whether the model gave this answer: the same words, with the results' own values."""
    if wording(said.reply) != wording(answer):
        return False
    if wording(answer) == (SILENT,) or UNKNOWN in answer:
        return True
    values, now = said.reading.values, said.reading.moment
    expected = _values_in(REPLY_FIELD.sub(lambda found: values[found[1]].text, answer), now)
    written = _values_in(said.reply, now)
    return len(expected) == len(written) and all(map(_is_same, expected, written))


@lru_cache(maxsize=8192)
def _values_in(text: str, now: datetime) -> tuple[Value, ...]:
    return read_line(text, now).values
