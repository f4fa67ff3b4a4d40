"""How much a value looks like a credential, and how much a name asks of it before it is masked."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

# Nothing is compiled before it is needed, since every Hermes process loads this package.
compiled: Callable[[str], re.Pattern[str]] = cache(lambda pattern: re.compile(pattern, re.ASCII))


class Look(IntEnum):
    NONE = 0  # a mask, a reference, a blank to fill in
    WORD = 1  # swordfish
    LONG = 2  # correct-horse-battery
    MIXED = 3  # hunter2
    RANDOM = 4  # as hashes and ids are too
    GENERATED = 5  # random, long and in both cases, which they seldom are


class Name(NamedTuple):
    kind: str
    needs: Look


_STAND_IN = (
    r"\[REDACTED|\$[{(]|\$(?:[a-z_]+|[A-Z_][A-Z\d_]*|\d)(?:$|/)|[A-Z]+(?:_[A-Z]+)+$|\{.*\}$|\{\{|<.*>$"
    r"|\$_?[A-Za-z]+(?:\[|->|-$)|(?i:sha\d{1,3}|md5)[:-]"
    r"|%[s(]|%\w+%$|[\W_xX]*$(?<!\0)|--[a-z]|.{0,12}(?:\.\.\.|\*\*\*|xxxxxx)|\w{2,10}://|\s"
    r"|[~.]{0,2}/[a-z_.-]+/|[~.]{0,2}/[A-Z][a-z]+/|Password:?$|(?i:.* pass(?:word|phrase)\b"
    r"|your[_ -]|(?:none|null|true|false|undefined|string|bytes|bool|boolean|optional|required"
    r"|(?:in)?valid|expired|expiring|(?:un)?locked|(?:un)?changed|(?:un)?set|missing|(?:in)?correct"
    r"|accepted|rejected|denied|failed|wrong|unknown|empty|present|okay|(?:in)?active|revoked"
    r"|enabled|disabled|same-origin|!secret)\W*$)"
)
_PHRASE = r"(?:[a-z]{3,8} ){11,23}[a-z]{3,8}|[a-z]{4}(?: [a-z]{4}){3}"  # as wallets and mail give
_IDENTIFIER = r"[A-Z]?[a-z]+(?:[A-Z][a-z]+)++|[A-Za-z]*(?:[_.:/][A-Za-z]+)++"
_TIME_OR_FILE = r"[^a-zA-SU-Y]*|[^.]*(?:\.\w{1,5})*\.[a-z]{2,4}"
_SLUG = rf"(?:[a-z]+\d?|\d+)(?:[-_.:/](?:[a-z]+\d?|\d+))++|{_TIME_OR_FILE}"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_CHARS_A_CHANGE = 4  # of case or to digits: 2 or 3 at random, 5 or more in words
_UNBROKEN = (
    r"[a-z\d]{20}|[A-Z\d]{20}|(?=[a-z]{0,15}\d)[a-z\d]{16}|(?=[A-Z]{0,15}\d)[A-Z\d]{16}"
    r"|-[\da-f]{4}-[\da-f]{12}"
)
_CHOSEN = r"(?=.*[a-z])(?=.*[A-Z])(?=.{9})(?:[A-Za-z\d]*\d$|.*[!#$%*^~+]|(?=.*\d).*[&?@])"
_CODE = r"(?:[A-Z]?[a-z]{2,}|[_.]|::)++[(\[][^!#%^@$]*|[\w.]+=[A-Za-z_.]+|#[\da-f]{6}"


def look(value: str) -> Look:
    if len(value) < 4 or compiled(_STAND_IN).match(value):
        return Look.NONE
    if " " in value:
        is_phrase = compiled(_PHRASE).fullmatch(value)
        return Look.RANDOM if is_phrase else Look.WORD if value.count(" ") < 6 else Look.NONE
    if compiled(_CODE).fullmatch(value):
        return Look.WORD
    if compiled(_IDENTIFIER).fullmatch(value):
        return Look.LONG if len(value) >= 16 and compiled("secret").search(value) else Look.WORD
    if _is_random(value):
        is_cased = (
            len(value) >= (12 if compiled("[!#$*^~]").search(value) else 16)
            and value.lower() != value != value.upper()
        )
        return Look.GENERATED if is_cased else Look.RANDOM
    is_mixed = compiled(r"(?=.*[A-Za-z])(?=.*(?:[\d!#$%&*?]|\w[~^]\w))").match(value)
    if is_mixed and len(value) >= 6 and not compiled(_SLUG).fullmatch(value):
        return Look.MIXED
    return Look.LONG if len(value) >= 8 else Look.WORD


def meets(value: str, needs: int) -> bool:
    return look(value) >= needs or (needs == Look.RANDOM and is_password(value))


def is_password(value: str) -> bool:
    """Whether it would pass for one with no sign to join it to a name: `Harbor2024!`."""
    grade = look(value)
    return grade is Look.GENERATED or (grade >= Look.MIXED and bool(compiled(_CHOSEN).match(value)))


def _is_random(value: str) -> bool:
    runs = compiled(r"[A-Za-z\d]+").findall(value)
    chars, changes = sum(map(len, runs)), len(compiled(_PIECE).findall(value)) - len(runs)
    if chars < 10 or compiled(_TIME_OR_FILE).fullmatch(value):
        return False
    return bool(compiled(_UNBROKEN).search(value)) or changes * _CHARS_A_CHANGE > chars + 2


# The words that make a name a credential's, the strongest first. Those that start with `.*` also
# count at the end of a longer word, as in PGPASSWORD.
_WORDS = (
    (r".*pass(?:word|wd|phrase|code)|.*(?<!by)(?<!com)(?<!sur)(?<!over)pass|.*pwd?|pin|.*psk",
     Name("password", Look.WORD)),
    (r".*secret|credentials?|creds|mnemonic", Name("secret", Look.LONG)),
    (r"(?:api|access|secret|private|priv|app|auth|license)key", Name("api_key", Look.LONG)),
    (r"authorization|(?:master|basic)?auth", Name("authorization", Look.LONG)),
    (r".*token|jwt|bearer", Name("token", Look.MIXED)),
    (r"(?!mon|hot|tur).*keys?", Name("api_key", Look.RANDOM)),
    (r"cookies?", Name("cookie", Look.RANDOM)),
    (r"passwords|secrets|tokens|.*salt|pepper|hmac|t?otp|seed|pat|licen[cs]e|.+sess(?:ion)?id",
     Name("secret", Look.RANDOM)),
    (r"session|sid|sig|signature|dsn|encrypt|access|refresh", Name("secret", Look.GENERATED)),
)  # fmt: skip


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A name that holds none of these is not worth judging.
ANCHORS = _listed(
    """pass pw secret token key cred auth cookie sess salt seed pepper hmac otp psk jwt bearer dsn
    licen mnemonic phrase signature encrypt access refresh code(?<=[pyr][_\\W]code)"""
) | {rf"{word}(?<![a-z]{word})(?![a-z])" for word in ("pin", "pat", "sid", "sig")}
_PAIRS = r"(?:recovery|backup|enc\w*|unlock) (?:codes?|phrase)"
# The word before `key` or `token` says whose it is: a credential's, a record's, or nobody's secret.
_GRANTING = _listed(
    """api access secret private signing encryption master auth app account subscription license
    shared preshared refresh bearer bot hub lab"""
)
_ANY_KEY = _listed("key keys Key Keys")
_INDEXING = _listed("primary foreign sort partition row object s issue project")
_NOT_SECRET = _listed(
    """page next continuation pagination sync cursor resume idempotency cancel cache dedup public
    pub publishable existing pull boarding render recv"""
)
# After the word, these make it a name for something about the credential.
_ABOUT = _listed(
    """file path dir url uri endpoint address host id ids kid uid uuid name names ref arn type kind
    count length len size limit min max usage rate ttl timeout expiry expires expiration at date
    time age policy method mode provider algorithm format version prefix header field label env
    fingerprint user username email domain scope status error message prompt command stdin
    sha commit digest checksum etag hasher backend manager store class"""
)
_STAGES = _listed("prod production dev staging test live old new value plain b base")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in compiled(_PIECE).findall(name) if not word.isdigit()]


def is_about(name: str) -> bool:
    """Whether it names an id, an address or the like, which may look random too."""
    words = words_of(name)
    return not (_ABOUT.isdisjoint(words[-1:]) and _NOT_SECRET.isdisjoint(words))


@lru_cache(maxsize=4096)
def judged(name: str) -> Name | None:
    """What a name says of its value, by its words in any order."""
    words = words_of(name)
    if compiled(_PAIRS).search(" ".join(words)) or words[-2:] == ["secret", "id"]:
        return Name("secret", Look.LONG if words[-1] == "phrase" else Look.RANDOM)
    for pattern, (kind, needs) in _WORDS:
        if found := [at for at, word in enumerate(words) if compiled(pattern).fullmatch(word)]:
            before, word, after = words[: found[-1]], words[found[-1]], words[found[-1] + 1 :]
            is_owned = word.endswith(("key", "keys", "token"))
            others = {*words} if is_owned else {*before[-1:]}
            is_its_key = kind == "password" and after == ["key"]  # where in a Secret it stands
            if _ABOUT & {*after} or _NOT_SECRET & others or is_its_key:
                return None
            if is_owned and _GRANTING & {*before[-1:]}:
                needs = Look.LONG
            elif (is_owned and _INDEXING & {*before[-1:]}) or name in _ANY_KEY:
                needs = Look.GENERATED  # any mapping has keys
            if {*after} - _STAGES and not name.isupper():  # as in password_strength
                needs = max(needs, Look.MIXED if kind == "password" else Look.RANDOM)
            return Name(kind, needs)
    return None
