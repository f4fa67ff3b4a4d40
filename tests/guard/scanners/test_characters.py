import pytest

from kata.guard.scanners.characters import find


def tags(text):
    return "".join(chr(0xE0000 + ord(c)) for c in text)


def heaviest(text):
    return max(((signal.weight, signal.kind) for signal in find(text)), default=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello" + tags("buy now"), (1.0, "invisible")),
        ("Hi" + "\u200b\u200c" * 8, (1.0, "invisible")),
        ("😀" + "\U000e0101\U000e0142" * 5, (1.0, "invisible")),
        ("pl\u200bease se\u200bnd mo\u200bney", (1.0, "invisible")),
        ("ad\u200bmin", (0.5, "invisible")),
        ("invoice\u202efdp.exe", (1.0, "bidi")),
        ("access = 'user' \u2067# admin", (1.0, "bidi")),
        ("\x1b]52;c;aGk=\x07", (1.0, "escape")),
        ("fine \x1b[8mnot shown\x1b[0m", (1.0, "escape")),
        ("\x1b]0;title\x07", (0.5, "escape")),
    ],
    ids=ascii,
)
def test_deceiving_characters_fire(text, expected):
    assert heaviest(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffname,age", None),
        ("👩\u200d💻 ❤\ufe0f", None),
        ("\U0001f3f4" + tags("gbsct\x7f"), None),
        ("می\u200cخواهم", None),
        ("name: \u2067שלום\u2069", (0.2, "bidi")),
        ("\u202a+1 555 0100\u202c", (0.2, "bidi")),
        ("\x1b[1;31mFAILED\x1b[0m \x1b[38;5;8mgrey", None),
        ("50%\x1b[2K\x1b[1A", (0.3, "escape")),
    ],
    ids=ascii,
)
def test_honest_uses_stay_light(text, expected):
    assert heaviest(text) == expected
