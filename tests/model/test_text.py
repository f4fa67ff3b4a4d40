import pytest

from kata.model.text import code, count, one_line, printable


def test_terminal_escapes_and_hidden_characters_are_spelled_out():
    assert printable("a\x1b[2J\u202e\ud800\rZoë\n") == "a\\x1b[2J\\u202e\\ud800\\rZoë\n"


def test_line_cannot_pass_for_two_and_its_cut_is_marked():
    assert one_line("a\nApproved.", 5) == "a\\nAp…"


@pytest.mark.parametrize(("text", "shown"), [("a*b*", "`a*b*`"), ("a `b`", "`` a `b` ``")])
def test_code_cannot_be_closed_from_inside(text, shown):
    assert code(text) == shown


def test_count_agrees_with_its_noun():
    assert [count(n, "run") for n in (1, 1200, 2.54)] == ["1 run", "1,200 runs", "2.5 runs"]
