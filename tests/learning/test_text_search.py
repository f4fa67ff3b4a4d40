import pytest

from kata.learning.text_search import Closeness, Query, plain


@pytest.mark.parametrize(
    ("text", "match"),
    [
        ("Please ROTATE the keys", (Closeness.PHRASE, 0)),
        ("rotate_the_key", (Closeness.PHRASE, 0)),
        ("which key did we rotate", (Closeness.PROXIMITY, 0)),
        ("rotate " + "x" * 189 + " key", (Closeness.PROXIMITY, 0)),
        ("rotate " + "x" * 190 + " key", (Closeness.TERMS, 0)),
        ("rotate the picture", (Closeness.SOME_TERMS, 1)),
        ("the monkey", None),
    ],
    ids=range(7),
)
def test_text_gets_the_best_rung_that_it_reaches(text, match):
    assert Query("rotate the keys").match(plain(text)) == match


def test_query_of_common_words_alone_keeps_them():
    assert Query("to be or not").terms == ("to", "be", "or", "not")
