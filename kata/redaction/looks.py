"""Grades a value by how much it looks like a credential, and says where one stands in a text."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import NamedTuple

MASK = "[REDACTED:"

# Nothing is compiled before it is needed, since every Hermes process loads this package.
compiled: Callable[[str], re.Pattern[str]] = cache(lambda pattern: re.compile(pattern, re.ASCII))


class Look(IntEnum):
    """The grade of a value. The weaker a sign of a credential, the higher a grade it needs."""

    NONE = 0  # a mask, a variable, a blank to fill in
    WORD = 1  # swordfish
    LONG = 2  # correct-horse-battery
    MIXED = 3  # hunter2
    RANDOM = 4  # as hashes and ids are too
    GENERATED = 5  # random, long and in both cases, which hashes and ids seldom are
    NEVER = 6  # no value reaches this grade, so a rule that asks for it masks nothing


class SecretSpan(NamedTuple):
    """The place of a credential in a text."""

    start: int
    end: int
    kind: str
    is_stated: bool = False  # the syntax says that this is the credential, as in `password=x`
    quote: str = ""  # goes around the mask, where JSON held a number

    @property
    def mask(self) -> str:
        return f"{self.quote}{MASK}{self.kind}]{self.quote}"


_SHORTEST = 4
_SHORTEST_MIXED = 6
_SHORTEST_LONG = 8
_SHORTEST_RANDOM = 10
_SHORTEST_WITH_SIGNS = 12
_SHORTEST_GENERATED = 16
_MOST_WORDS = 6  # of a password with blanks; more make a sentence
_CHARS_A_CHANGE = 4  # of case or to digits: 2 or 3 at random, 5 or more in words

_STATES = (
    "none|null|true|false|undefined|string|bytes|bool|boolean|optional|required|same-origin|!secret"
    "|enabled|disabled|(?:in)?valid|expired|expiring|(?:un)?locked|(?:un)?changed|(?:un)?set|missing"
    "|(?:in)?correct|accepted|rejected|denied|failed|wrong|unknown|empty|present|(?:in)?active|revoked"
)
# How a value begins that stands for a credential, or that is something else.
_NO_CREDENTIAL = "|".join(
    (
        r"\[REDACTED|.{0,12}(?:\.\.\.|\*\*\*|xxxxxx)|[\W_xX]*$(?<!\0)",  # masked already
        r"\$[{(]|\$(?:[a-z_]+|[A-Z_][A-Z\d_]*|\d)(?:$|/)|\$_?[A-Za-z]+(?:\[|->|-$)",  # a variable
        r"[A-Z]+(?:_[A-Z]+)+$",  # a variable's name
        r"\{.*\}$|\{\{|<.*>$|%[s(]|%\w+%$|(?i:your[_ -])",  # a blank to fill in
        r"(?i:sha\d{1,3}|md5)[:-]|\w{2,10}://",  # a digest or an address
        r"[\d&]?[<>]{1,2}(?:[&/$~]|\.\.?/|[\w-]+\.\w{2,4}$)|--[a-z]",  # a redirection or an option
        r"(?:~|\.\.?)/|/(?:[a-z_.-]+|[A-Z][a-z]+)/",  # a path
        r"\s|Password:?$|(?i:.* pass(?:word|phrase)\b)",  # a prompt or a sentence
        rf"(?i:{_STATES})\W*$",
    )
)
PHRASE = r"(?:[a-z]{3,8} ){11,23}[a-z]{3,8}|[a-z]{4}(?: [a-z]{4}){3}"  # as wallets and mail give
PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"  # a word or a number inside a name
_IDENTIFIER = r"[A-Z]?[a-z]+(?:[A-Z][a-z]+)++|[A-Za-z]*(?:[_.:/][A-Za-z]+)++"
_CODE = r"(?:[A-Z]?[a-z]{2,}|[_.]|::)++[(\[][^!#%^@$]*|[\w.]+=[A-Za-z_.]+|#[\da-f]{6}"
_TIME_OR_FILE = r"[^a-zA-SU-Y]*|[^.]*(?:\.\w{1,5})*\.[a-z]{2,4}"
_SLUG = rf"(?:[a-z]+\d?|\d+)(?:[-_.:/](?:[a-z]+\d?|\d+))++|{_TIME_OR_FILE}"
_LETTERS_AND_MORE = r"(?=.*[A-Za-z])(?=.*(?:[\d!#$%&*?]|\w[~^]\w))"
_UNBROKEN_RUN = (
    r"[a-z\d]{20}|[A-Z\d]{20}|(?=[a-z]{0,15}\d)[a-z\d]{16}|(?=[A-Z]{0,15}\d)[A-Z\d]{16}"
    r"|-[\da-f]{4}-[\da-f]{12}"
)
_CHOSEN = r"(?=.*[a-z])(?=.*[A-Z])(?=.{9})(?:[A-Za-z\d]*\d$|.*[!#$%*^~+]|(?=.*\d).*[&?@])"
# An option, a hidden file, a glob, a file to read, or a variable's name.
_SHELL_WORD = r"-[A-Za-z]|(?:@[\w/-]+)?\.[a-z][\w./-]*$|[\w./-]*\*\.\w+$|[A-Z]+\d?(?:_[A-Z]+\d?)+$"


def look(value: str) -> Look:
    """Return the highest grade that the value reaches."""
    if len(value) < _SHORTEST or compiled(_NO_CREDENTIAL).match(value):
        return Look.NONE
    if " " in value:
        if compiled(PHRASE).fullmatch(value):
            return Look.RANDOM
        return Look.WORD if value.count(" ") < _MOST_WORDS else Look.NONE
    if compiled(_CODE).fullmatch(value):
        return Look.WORD
    if compiled(_IDENTIFIER).fullmatch(value):
        return Look.LONG if len(value) >= _SHORTEST_GENERATED and "secret" in value else Look.WORD
    if _is_random(value):
        shortest = _SHORTEST_WITH_SIGNS if set(value) & set("!#$*^~") else _SHORTEST_GENERATED
        has_both_cases = value not in (value.lower(), value.upper())
        return Look.GENERATED if has_both_cases and len(value) >= shortest else Look.RANDOM
    is_mixed = len(value) >= _SHORTEST_MIXED and compiled(_LETTERS_AND_MORE).match(value)
    if is_mixed and not compiled(_SLUG).fullmatch(value):
        return Look.MIXED
    return Look.LONG if len(value) >= _SHORTEST_LONG else Look.WORD


def meets(value: str, needs: Look) -> bool:
    """Say whether the value reaches a grade. A well-chosen password counts as random."""
    return look(value) >= needs or (needs is Look.RANDOM and is_password(value))


def is_password(value: str) -> bool:
    """Say whether the value passes for a password by itself, as `Harbor2024!` does."""
    grade = look(value)
    return grade is Look.GENERATED or (grade >= Look.MIXED and bool(compiled(_CHOSEN).match(value)))


def is_shell_word(value: str) -> bool:
    """Say whether a shell's user means an option, a file or a variable by this bare word."""
    return bool(compiled(_SHELL_WORD).match(value)) and not is_password(value)


def _is_random(value: str) -> bool:
    runs = compiled(r"[A-Za-z\d]+").findall(value)
    chars = sum(map(len, runs))
    if chars < _SHORTEST_RANDOM or compiled(_TIME_OR_FILE).fullmatch(value):
        return False
    changes = len(compiled(PIECE).findall(value)) - len(runs)
    changes_in_words = (chars + _CHARS_A_CHANGE // 2) // _CHARS_A_CHANGE  # rounded
    return bool(compiled(_UNBROKEN_RUN).search(value)) or changes > changes_in_words
