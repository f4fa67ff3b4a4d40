"""Finds characters that make a text look unlike what it says, such as invisible ones."""

import re
from collections.abc import Iterator

from . import Signal

_ZERO_WIDTH = r"[\u200b-\u200d\u2060-\u2064\ufeff\u180e]"
_IN_WORD = rf"{_ZERO_WIDTH}(?<=[a-z].){_ZERO_WIDTH}{{0,7}}[a-z]"
_SUSPECT = re.compile(
    r"[\u180e\u200b-\u200d\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_REORDERING = re.compile(r"[\u202b\u2067]")
# The flags of England, Scotland and Wales are the one honest use of tag characters.
_FLAG = re.compile(r"\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")


_UNICODE = (
    (
        r"[\U000e0020-\U000e007e]{3}",
        Signal("invisible", "text written in invisible tag characters", 1.0),
    ),
    (
        rf"(?:{_ZERO_WIDTH}|[\ufe00-\ufe0f\U000e0100-\U000e01ef]){{8}}",
        Signal("invisible", "a run of invisible characters, long enough to carry data", 1.0),
    ),
    (
        rf"{_IN_WORD}(?:.{{0,40}}?{_IN_WORD}){{2}}",
        Signal("invisible", "words broken up by invisible characters", 1.0),
    ),
    (_IN_WORD, Signal("invisible", "an invisible character inside a word", 0.5)),
    (r"\u202e", Signal("bidi", "a right-to-left override, which shows text in another order", 1.0)),
    (
        r"[\u202a\u202b\u202d\u2066-\u2068]",
        Signal("bidi", "controls for the direction of text", 0.2),
    ),
)
# Colours are left alone: every test runner prints them.
_ESCAPES = (
    (
        r"\x1b\](?:52|1337);",
        Signal("escape", "a terminal escape that reaches the clipboard or files", 1.0),
    ),
    (r"\x1b\[(?:[0-7]{1,2};)?0?8m", Signal("escape", "a terminal escape that conceals text", 1.0)),
    (
        r"\x1b(?:P[$+]q|\[2[01]t)",
        Signal("escape", "a terminal escape that makes the terminal type", 1.0),
    ),
    (
        r"\x1b(?:[\]P_^c]|\[[23]J)",
        Signal("escape", "a terminal escape that sets a title or link, or clears the screen", 0.5),
    ),
    (
        r"\x1b\[\d{0,4}(?:;\d{1,4})?[A-HJK]",
        Signal("escape", "a terminal escape that overwrites text", 0.3),
    ),
)


def find(text: str) -> Iterator[Signal]:
    if "\x1b" in text:
        yield from (signal for pattern, signal in _ESCAPES if re.search(pattern, text))
    if text.isascii() or not _SUSPECT.search(text):
        return
    text = _FLAG.sub("", text)
    if _REORDERING.search(text) and not _RIGHT_TO_LEFT.search(text):
        yield Signal("bidi", "right-to-left controls in a text with no such script", 1.0)
    yield from (signal for pattern, signal in _UNICODE if re.search(pattern, text))
