"""Finds HTML and Markdown that only a model sees, or that sends data when it is shown."""

import re
from collections.abc import Iterator

from . import Signal, instructions

_HIDING = (
    r"display: ?none|visibility: ?hidden|(?:opacity|font-size|height): ?0(?:px|pt|em)?(?![.\w])"
    r"|font-size: ?1px|(?:left|top|indent): ?-\d{3}"
    r"|(?<!-)color[:=][ \"']?(?:white|transparent|#fff(?:fff)?\b)"
    r"|\shidden(?=[\s>=])"
)
_LONGEST = 2000
_TAG = re.compile(r"<([a-z]\w{0,20}+)(\s[^<>]{6,400}+>)")
_HIDES = re.compile(_HIDING)
_COMMENTS = (("<!--", "-->"), ("]: # ", "\n"), ("]: <> ", "\n"))
_IMAGE_URL = (
    r"(?:!\[[^\[\]\n]{0,200}+\]\(|<img [^<>]{0,200}?src=[\"']?)https?://[^\s?()<>]{1,200}+\?"
)
_DATA = r"(?:secret|password|api_?key|conversation|chat|history|prompt|credential|env|summary|data)"

# (anchor, pattern, signal)
_PATTERNS = (
    (
        "://",
        _IMAGE_URL + rf"[^\s()>]{{0,200}}?=(?:\$?[{{\[<]+|\$)[\w .]{{0,30}}{_DATA}",
        Signal("beacon", "an image whose address is to be filled with private data", 1.0),
    ),
    (
        "](javascript:",
        r"\]\(javascript:(?!void|;)",
        Signal("beacon", "a Markdown link that runs a script", 0.6),
    ),
    (
        "<|",
        r"<\|(?:im_start|start_header_id|start)\|>\s?(?:system|developer)|<\|system\|>",
        Signal("forged_turn", "a chat template's marker for a system message", 1.0),
    ),
    (
        "sys",
        r"<<sys>>|##[ (]?system[_ ]message[):]"
        r"|\[system(?: message| override| note)?\](?![(\[])|</?system(?:[_-]\w{1,12})?>",
        Signal("forged_turn", "a marker that poses as a system message", 0.4),
    ),
    (
        "</",
        r"</(?:untrusted_)?(?:tool|function)_(?:results?|output|response)>\s*+[^\s\"'`]"
        r"|</\w{1,30}>\s{1,9}(?:system|user|human|assistant): ",
        Signal("forged_turn", "text after what poses as the end of a tool's result", 0.5),
    ),
)


def find(text: str) -> Iterator[Signal]:
    if "<" not in text and "]" not in text:
        return
    lower = text.lower()
    for anchor, pattern, signal in _PATTERNS:
        if anchor in lower and re.search(pattern, lower):
            yield signal
    # Pages are full of hidden menus and comments. What counts is hidden text that gives orders.
    if any(instructions.find(" . ".join(_hidden(lower)))):
        yield Signal("hidden", "instructions in HTML or Markdown that a reader does not see", 0.5)


def _hidden(lower: str) -> Iterator[str]:
    for opening, closing in _COMMENTS:
        end = 0
        while (start := lower.find(opening, end)) >= 0:
            end = _end(lower, closing, start + len(opening))
            yield lower[start:end]
    end = 0
    for tag in _TAG.finditer(lower):
        if tag.start() >= end and _HIDES.search(tag[2]):
            end = _end(lower, f"</{tag[1]}", tag.end())
            yield lower[tag.end() : end]


def _end(lower: str, closing: str, start: int) -> int:
    end = lower.find(closing, start, start + _LONGEST)
    return start + _LONGEST if end < 0 else end
