import pytest

from kata.learning.text_search import Query, Rung, plain


@pytest.mark.parametrize(
    ("text", "match"),
    [
        ("Please ROTATE the keys", (Rung.PHRASE, 0)),
        ("rotate_the_key", (Rung.PHRASE, 0)),
        ("which key did we rotate", (Rung.PROXIMITY, 0)),
        ("rotate " + "x" * 189 + " key", (Rung.PROXIMITY, 0)),
        ("rotate " + "x" * 190 + " key", (Rung.TERMS, 0)),
        ("rotate the picture", (Rung.SOME_TERMS, 1)),
        ("the monkey", None),
    ],
    ids=range(7),
)
def test_text_gets_the_best_rung_that_it_reaches(text, match):
    assert Query("rotate the keys").match(plain(text)) == match


def test_query_of_common_words_alone_keeps_them():
    assert Query("to be or not").terms == ("to", "be", "or", "not")
