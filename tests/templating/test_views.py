import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kata.events.results import readable
from kata.templating.views import VIEWS, viewed


@pytest.mark.parametrize(
    ("view", "text", "value"),
    [
        ("text", " a b\n", "a b"),
        ("number", "12\n", 12),
        ("json", '[{"a": 1}]', [{"a": 1}]),
        ("lines", " a\r\n\nb\n", ["a", "b"]),
        ("entries", "Names: Ann\nBob\n", ["Ann", "Bob"]),
        ("entries", "Found:\n1. Ann\n2. Bob", ["Ann", "Bob"]),
        ("entries", "Installed: mail, maps", ["mail", "maps"]),
        (
            "urls",
            "See (https://a.example/x?y=1), or www.b.example!",
            ["https://a.example/x?y=1", "www.b.example"],
        ),
        ("paths", "Wrote out/a and b.txt. See https://c.example/d", ["out/a", "b.txt"]),
        ("words", "a  b", ["a", "b"]),
        (
            "records",
            "- id: '6'\n  to:\n  - a\n  - b\n  body: 'it''s\n    long'\n- id: 7\n  cc: []",
            [{"id": "6", "to": ["a", "b"], "body": "it's long"}, {"id": "7", "cc": []}],
        ),
        ("pairs", {"a": 1}, [{"key": "a", "value": 1}]),
    ],
)
def test_a_view_reads_text_as_a_value(view, text, value):
    assert viewed(view, text) == value


@pytest.mark.parametrize(
    ("view", "text"),
    [
        ("json", "[" * 10_000),
        ("records", "- " * 10_000),
        ("number", "nan"),
        ("lines", "x" * 1_000_001),
    ],
    ids=["json", "records", "number", "lines"],
)
def test_a_view_refuses_what_it_cannot_read(view, text):
    with pytest.raises(ValueError, match=r"cannot be read|is longer than"):
        viewed(view, text)


@given(st.sampled_from(VIEWS), st.text("ab:- \n'[]/.1\0", max_size=40))
def test_any_text_gives_json_or_a_refusal(view, text):
    try:
        value = viewed(view, text)
    except ValueError:
        return
    assert json.loads(json.dumps(value)) == value


def test_many_matches_read_like_few():
    text = json.dumps(
        {"total_count": 5, "matches_text": "a b.py\n  3: x: y\n  9:   z\nc.py\n  1: "}
    )
    assert readable(text + "\n\n[Hint: truncated]")["matches"] == [
        {"path": "a b.py", "line": 3, "content": "x: y"},
        {"path": "a b.py", "line": 9, "content": "  z"},
        {"path": "c.py", "line": 1, "content": ""},
    ]


def test_line_numbers_are_dropped():
    assert readable('{"content": "1|a|b\\n2|3|c", "total_lines": 2}')["content"] == "a|b\n3|c"
