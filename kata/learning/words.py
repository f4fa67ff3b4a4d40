"""Text as words. Hints read a message on the agent's thread, so this imports next to nothing."""

import re

# Scripts written without spaces are read a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
_COMMON = """
a about after again all also am an and any anything are as at be been before both but by can could
d did do does for from get give go had has have he hello help her here hey hi him his how i if in
into is it its just know let like ll m make may me more most much my need no not now of ok okay on
once one only or other our out over please re s see she should so some sure t tell than thank thanks
that the their them then there these they this those to too up us ve very want was we were what when
where which while who why will with would yes you your
"""
COMMON = frozenset(_COMMON.split())


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def stem(word: str) -> str:
    """Drop a plural's s, and no more, so that no two unrelated words become one."""
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def topics(text: str) -> frozenset[str]:
    """Return the words that say what a text is about."""
    return frozenset(stem(word) for word in words(text) if word not in COMMON)
