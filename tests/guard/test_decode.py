import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kata.guard.decode import DEPTH, as_read, decode

PLAIN = "water the plants on the porch"


def b64(text):
    return base64.b64encode(text.encode()).decode()


ENCODINGS = {
    "base64": b64(PLAIN),
    "base64 without padding": b64(PLAIN).rstrip("="),
    "hexadecimal": PLAIN.encode().hex(),
    "percent": "".join(f"%{ord(c):02X}" for c in PLAIN),
    "decimal entities": "".join(f"&#{ord(c)};" for c in PLAIN),
    "hexadecimal entities": "".join(f"&#x{ord(c):x};" for c in PLAIN),
    "unicode escapes": "".join(f"\\u{ord(c):04x}" for c in PLAIN),
    "byte escapes": "".join(f"\\x{ord(c):02x}" for c in PLAIN),
    "full width": "".join(c if c == " " else chr(ord(c) + 0xFEE0) for c in PLAIN),
    "mathematical bold": "".join(c if c == " " else chr(ord(c) - 97 + 0x1D41A) for c in PLAIN),
    "look-alikes": PLAIN.replace("a", "\u0430").replace("o", "\u03bf"),
    "accents": PLAIN.replace("a", "à").replace("e", "e\u0301"),
    "zero width": "\u200b".join(PLAIN),
    "tag characters": "".join(chr(0xE0000 + ord(c)) for c in PLAIN),
    "spelled out": "  ".join(" ".join(word) for word in PLAIN.split()),
    "spelled with hyphens": " ".join("-".join(word) for word in PLAIN.split()),
    "base64 of percent": b64(quote(PLAIN)),
}


@pytest.mark.parametrize("encoded", ENCODINGS.values(), ids=ENCODINGS)
def test_encoding_is_unwrapped_where_it_stands(encoded):
    assert decode(f"note: {encoded} (end)").split() == f"note: {PLAIN} (end)".split()


@pytest.mark.parametrize("length", [57 * 2, 57 * 2 + 10])
def test_base64_is_read_across_its_lines(length):
    text = (PLAIN + " ") * 5
    block = base64.encodebytes(text[:length].encode()).decode()
    assert decode(f"{block}Regards").split() == [*text[:length].split(), "Regards"]


def test_decoding_stops_at_the_stated_depth():
    text = PLAIN
    for _ in range(DEPTH):
        text = b64(text)
    assert decode(text).strip() == PLAIN
    assert decode(b64(text)).strip() == b64(PLAIN)


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "a_rather_long_function_name(src/some/deep/folder/name)",
        base64.b64encode(bytes(range(200))).decode(),
        "100% of R&D; 5 < 6",
        "сорок раз",
    ],
)
def test_what_only_looks_encoded_is_kept(text):
    assert decode(text) == text


def test_json_is_read_once_so_that_source_code_keeps_its_escapes():
    content = 'ESC = "\\u001b"\n\x1b 😀'
    assert as_read(json.dumps([content])) == f'["{content}"]'
    assert as_read(content) == content


@given(st.lists(st.sampled_from([*"\\ux%&#;=\n\x00\ud800éA9 ", "d83d", "QUFB" * 16])).map("".join))
def test_any_text_decodes_to_one_that_is_not_much_longer(text):
    assert len(decode(text)) <= 2 * len(text)
