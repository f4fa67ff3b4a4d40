"""Unwraps the encodings that hide words from a scanner but not from a model."""

import binascii
import html
import json
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote

DEPTH = 3

_JSON_START = re.compile(r'(?:<untrusted_tool_result[^{[]{0,999})?\s*(?:\{\s*"|\[\s*["{\[]|")')
_SHORT_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "\r", '\\"': '"', "\\/": "/"}
_UNICODE_ESCAPES = re.compile(r"\\u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*+")
_BYTE_ESCAPES = re.compile(r"\\x[0-9a-fA-F]{2}(?:\\x[0-9a-fA-F]{2})*+")
_PERCENTS = re.compile(r"%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})*+")
_ENTITY = re.compile(r"&(?:#\d{1,7};?|#[xX][0-9a-fA-F]{1,6};?|[A-Za-z]{2,10};)")
_BASE64 = re.compile(r"(?:[\w+/-]{60,76}\r?\n)*+[\w+/-]*+={0,2}", re.ASCII)
# These tables reduce a text to a few kinds of character, in which a run is quick to find.
_BASE64_BYTES = bytes(ord("x" if chr(b).isalnum() or chr(b) in "+/_-" else " ") for b in range(256))
_SHORTEST_BASE64 = b"x" * 20
_BASE64_GROUP = 4
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_LETTER_BYTES = bytes(
    ord("x" if chr(b).isalpha() else " " if chr(b) in " .-_*" else "0") for b in range(256)
)
_SPELLED_OUT = re.compile(
    r"\b[A-Za-z]([ .*_-])(?:[A-Za-z]\1)*+[A-Za-z]\b|\b[A-Za-z]([ .*_-])(?:[A-Za-z]\2)+"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]{0,63}")
# Cyrillic, Greek and small capitals that pass for Latin letters.
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХУІЈЅαεικνορτυΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡɑᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏ",
    "aeopcyxijsdhqwlABEKMHOPCTXYIJSaeikvoptuABEZHIKMNOPTYXgaabcdeghijklmnoprstuvwy",
)
_PLAIN_MARKS = {"’": "'", "。": ". ", "ı": "i", "ł": "l", "đ": "d"}
_ACCENTS, _VARIANT_SELECTORS = range(0x300, 0x370), range(0xFE00, 0xFE10)
_TAG_BLOCK = 0xE0000  # invisible twins of the ASCII characters


def as_read(text: str) -> str:
    """Return the text that a JSON result stands for. Any other text is returned as it is."""
    return _unescape(text) if "\\" in text and _JSON_START.match(text) else text


def decode(text: str) -> str:
    """Return the text with up to DEPTH layers of encoding unwrapped, each where it stands."""
    for _ in range(DEPTH):
        before = text
        for decoder in _DECODERS:
            text = decoder(text)
        if text == before:
            break
    return text


def _unescape(text: str) -> str:
    text = text.replace("\\\\", "\uffff")  # so that what follows it is not read as an escape
    for escape, character in _SHORT_ESCAPES.items():
        text = text.replace(escape, character)
    text = _UNICODE_ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)
    return text.replace("\uffff", "\\")


def _escapes(text: str) -> str:
    if "\\" not in text:
        return text
    return _BYTE_ESCAPES.sub(lambda run: unquote(run[0].replace("\\x", "%")), _unescape(text))


def _percents(text: str) -> str:
    return _PERCENTS.sub(lambda run: unquote(run[0]), text) if "%" in text else text


def _entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _base64(text: str) -> str:
    classes = text.encode("ascii", "replace").translate(_BASE64_BYTES)
    parts: list[str] = []
    done = end = 0
    while (start := classes.find(_SHORTEST_BASE64, end)) >= 0 and (
        run := _BASE64.match(text, start)
    ):
        end = run.end()
        if plain := _as_text(run[0]):
            parts += text[done:start], plain
            done = end
    return " ".join([*parts, text[done:]])


def _as_text(run: str) -> str | None:
    """Return what a run of base64 or hexadecimal digits says, if that is text."""
    digits = run.encode().translate(_URL_SAFE, b"=\r\n")
    try:
        if digits.strip(b"0123456789abcdefABCDEF"):
            has_odd_digit = len(digits) % _BASE64_GROUP == 1  # which holds no whole byte
            data = binascii.a2b_base64((digits[:-1] if has_odd_digit else digits) + b"==")
        else:
            data = binascii.a2b_hex(digits)
        plain = data.decode()
    except ValueError:
        # The last line may be a word that merely follows the block.
        block, _, last = run.rpartition("\n")
        head = _as_text(block.replace("\n", "")) if block else None
        return head and f"{head} {last}"
    return None if _CONTROL.search(plain) else plain


def _spelled_out(text: str) -> str:
    if b" x x x x " not in text.encode("ascii", "replace").translate(_LETTER_BYTES):
        return text
    return _SPELLED_OUT.sub(lambda run: run[0][::2] + (" " if run[2] else ""), text)


def fold(text: str) -> str:
    """Return the text in plain letters: no accents, styles, look-alikes or invisible characters."""

    def folded(run: re.Match[str]) -> str:
        # Only beside a Latin letter is a Cyrillic one a disguise; elsewhere it is Russian.
        start, end = run.span()
        beside = text[start - 1 : start] + text[end : end + 1]
        return _fold(run[0], beside.upper() != beside.lower())

    return text if text.isascii() else _NOT_ASCII.sub(folded, text)


@lru_cache(maxsize=4096)
def _fold(run: str, is_mixed: bool) -> str:
    return "".join(map(_plain, run.translate(_LOOK_ALIKES) if is_mixed else run))


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    """Return the character without its width, style or accent; nothing if it is invisible."""
    code, category = ord(character), unicodedata.category(character)
    if character.isascii() or character in _PLAIN_MARKS:
        return _PLAIN_MARKS.get(character, character)
    if ord(" ") <= code - _TAG_BLOCK <= ord("~"):
        return chr(code - _TAG_BLOCK)
    if category == "Cf" or code in _ACCENTS or code in _VARIANT_SELECTORS or code > _TAG_BLOCK:
        return ""
    base = unicodedata.normalize("NFKD", character)[0]
    if base.isascii():
        return base
    return character if category[0] in "LM" else " "


_DECODERS: tuple[Callable[[str], str], ...] = (
    _escapes,
    _percents,
    _entities,
    fold,
    _base64,
    _spelled_out,
)
