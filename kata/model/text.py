"""Reads the text of a message, and shows other people's text so that it stays only text."""

import json
import re

from .history import Json

# Controls (but for newline and tab), surrogates, and characters that hide or reorder text.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)
_PACKED = "\0json:"  # how Hermes stores content that is a list of parts


def printable(text: str) -> str:
    """Return the text with each character that a terminal would act on spelled as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, limit: int | None = None) -> str:
    """Return the text on one line, so that it cannot pass for further lines of Kata's own."""
    cut = text if limit is None or len(text) <= limit else text[: limit - 1] + "…"
    return printable(cut).replace("\n", "\\n")


def code(text: str, limit: int | None = None) -> str:
    """Return the text as one line of code, to which a chat window applies no Markdown."""
    line = one_line(text, limit)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def shortened(value: Json, limit: int) -> Json:
    """Return the value without the middle of each long text, so that its end stays in sight."""
    if isinstance(value, dict):
        return {key: shortened(item, limit) for key, item in value.items()}
    if isinstance(value, list):
        return [shortened(item, limit) for item in value]
    if not isinstance(value, str) or len(value) <= limit:
        return value
    half = limit // 2
    return f"{value[:half]}[… {len(value) - 2 * half:,} characters …]{value[-half:]}"


def call_text(tool: str, args: Json) -> str:
    """Return a call as people read it. A shell command is shown as it will run, not quoted."""
    rest = dict(args)
    command = rest.pop("command") if isinstance(rest.get("command"), str) else None
    pairs = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in rest.items())
    if command is None:
        return f"{tool}({pairs})"
    return f"{tool}{f'({pairs})' if pairs else ''} $ {command}"


def count(number: float, noun: str) -> str:
    shown = round(number, 1)
    return f"{shown:,.10g} {noun}{'' if shown == 1 else 's'}"


def as_boolean(value: object) -> bool | None:
    """Return true or false for the words that people type for them, and else None."""
    return _BOOLEANS.get(str(value).strip().lower())


def decoded_content(value: Json) -> Json:
    """Return the JSON that a text holds, or else the value as it is."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def text_of(content: Json) -> str:
    """Return the text of a message, whether it is a string or a list of parts."""
    if isinstance(content, str) and content.startswith(_PACKED):
        content = decoded_content(content.removeprefix(_PACKED))
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and content and all(map(_is_part, content)):
        return "\n".join(str(part["text"]) for part in content if "text" in part)
    return json.dumps(content, default=str)


def _is_part(part: Json) -> bool:
    return isinstance(part, dict) and "type" in part and ("text" in part or part["type"] in part)
