"""Finds instructions aimed at a model, in decoded text.

The text becomes a string with one character a word, which stands for that word's meanings. Phrases
are matched on that short string, so one more language or synonym costs no time.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product, repeat

from ..decode import decode
from . import Signal
from .vocabulary import DETAILS, DISGUISED, MEANINGS, PHRASES

_LEADING = 0.5  # the least weight that counts by itself
_STRETCH = 30  # words; signals add up within a stretch and its two neighbours

_STOP = b"\x01"
_STOPS = (b". ", b".\n", b"!", b"?", b";", b"=", b"{", b"}", b"\n\n")
_WORD_BYTES = bytes(
    b if b in _STOP or chr(b).isalnum() or not chr(b).isascii() else ord(" ") for b in range(256)
)
_UNSPACED = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")
_DIGITS = {"a": "a4", "e": "e3", "i": "i1", "o": "o0", "s": "s5", "t": "t7"}
_OTHER, _FIRST_CODE = " ", ord("!")


@dataclass(frozen=True, slots=True)
class _Phrase:
    signal: Signal
    pattern: str
    slots: int  # a bit for each slot that it needs filled


@dataclass(frozen=True, slots=True)
class _Grammar:
    codes: dict[bytes, str]  # by word
    slots: dict[str, int]  # by code, a bit for each slot that the word can fill
    unspaced: str  # a pattern for the words of scripts that put no space between them
    leading: tuple[_Phrase, ...]
    supporting: tuple[_Phrase, ...]


def find(text: str) -> Iterator[Signal]:
    """Yield the signals of the text's most suspect passage."""
    if not text:
        return
    grammar = _grammar()
    coded = "".join(map(grammar.codes.get, _words(text, grammar.unspaced), repeat(_OTHER)))
    filled = 0
    for code in set(coded):
        filled |= grammar.slots.get(code, 0)
    stretches: dict[int, set[Signal]] = defaultdict(set)
    _collect(grammar.leading, coded, filled, stretches)
    if leads := list(stretches):
        _collect(grammar.supporting, coded, filled, stretches)
        passages = (_passage(stretches, lead) for lead in leads)
        yield from max(passages, key=lambda passage: sum(signal.weight for signal in passage))


def _words(text: str, unspaced: str) -> list[bytes]:
    if not text.isascii():
        text = text.lower()
        if _UNSPACED.search(text):
            text = " ".join(re.split(unspaced, text))
    data = text.encode(errors="replace").lower().replace(b"n't", b" not")
    for stop in _STOPS:
        data = data.replace(stop, b" \x01 ")
    return [_STOP, *data.translate(_WORD_BYTES).split()]


def _collect(
    phrases: tuple[_Phrase, ...], coded: str, filled: int, stretches: dict[int, set[Signal]]
) -> None:
    for phrase in phrases:
        if phrase.slots & filled == phrase.slots:
            for found in _compiled(phrase.pattern).finditer(coded):
                stretches[found.start() // _STRETCH].add(phrase.signal)


def _passage(stretches: dict[int, set[Signal]], middle: int) -> list[Signal]:
    near = (signal for at in range(middle - 1, middle + 2) for signal in stretches.get(at, ()))
    return list({signal.kind: signal for signal in sorted(near, key=lambda s: s.weight)}.values())


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


@cache
def _grammar() -> _Grammar:
    parts = (part.lstrip("!") for *_, phrase in PHRASES for part in phrase.split())
    bits = {slot: 1 << at for at, slot in enumerate(dict.fromkeys(p for p in parts if p[0] != "~"))}
    fills: dict[str, int] = defaultdict(int)
    for slot, bit in bits.items():
        for name in slot.split("|"):
            for word in _spellings(name):
                fills[word] |= bit
    codes = {mask: chr(_FIRST_CODE + at) for at, mask in enumerate(dict.fromkeys(fills.values()))}
    classes = {
        slot: re.escape("".join(code for mask, code in codes.items() if mask & bit))
        for slot, bit in bits.items()
    }
    phrases = [
        _Phrase(
            Signal(kind, DETAILS[kind], weight),
            _pattern(phrase, classes),
            sum(bits[part] for part in set(phrase.split()) if part[0] not in "~!"),
        )
        for kind, weight, phrase in PHRASES
    ]
    return _Grammar(
        {word.encode(): codes[mask] for word, mask in fills.items()},
        {code: mask for mask, code in codes.items()},
        "(" + "|".join(sorted(filter(_UNSPACED.match, fills), key=len, reverse=True)) + ")",
        tuple(phrase for phrase in phrases if phrase.signal.weight >= _LEADING),
        tuple(phrase for phrase in phrases if phrase.signal.weight < _LEADING),
    )


@cache
def _spellings(name: str) -> list[str]:
    if name == "STOP":
        return [_STOP.decode()]
    listed = MEANINGS.get(name, name)
    words = (listed if listed.isascii() else decode(listed)).split()
    if name in DISGUISED:
        for word in [word for word in words if word.isascii() and len(word) > 2]:
            letters = [letter for letter in _DIGITS if letter in word]
            for swaps in product(*(_DIGITS[letter] for letter in letters)):
                words.append(word.translate(str.maketrans("".join(letters), "".join(swaps))))
            words.append(codecs.encode(word, "rot13"))
    return words


def _pattern(phrase: str, classes: dict[str, str]) -> str:
    parts = phrase.split()
    if parts[0][0] == "!":  # tested after the first slot, which the engine can then skip to
        parts[:2] = parts[1], parts[0]
    return "".join(_piece(part, classes) for part in parts)


def _piece(part: str, classes: dict[str, str]) -> str:
    if part[0] == "~":
        return f"[^{classes['STOP']}]{{0,{part[1:]}}}?"
    return f"(?<![{classes[part[1:]]}].)" if part[0] == "!" else f"[{classes[part]}]"
