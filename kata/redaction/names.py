"""Finds the names of credentials in a text, and judges what each says of its value."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .looks import MASK, PIECE, Look, compiled


class Name(NamedTuple):
    """The kind of credential that a name stands for, and the least grade that its value needs."""

    kind: str
    needs: Look


class Mention(NamedTuple):
    """A credential's name, where it stands in a text."""

    start: int
    end: int
    name: Name


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PASSWORD, _SECRET = Name("password", Look.WORD), Name("secret", Look.MIXED)
# The words that make a name a credential's, the strongest first. Those that start with `.*` also
# count at the end of a longer word, as in PGPASSWORD.
_WORDS = (
    (r".*pass(?:word|wd|phrase|code)|.*(?<!by)(?<!com)(?<!sur)(?<!over)pass|.*pwd?|pin|.*psk",
     _PASSWORD),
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
# Names in other languages, in small letters. They also count at the end of a longer word.
_TRANSLATIONS = {
    _PASSWORD: (
        *("passwort", "kennwort", "contraseña", "contrasena", "clave de acceso", "mot de passe"),
        *("mot_de_passe", "motdepasse", "senha", "palavra-passe", "wachtwoord", "lösenord"),
        *("hasło", "şifre", "пароль", "паролем", "密码", "密碼", "口令", "パスワード", "비밀번호"),
    ),
    _SECRET: ("mdp", "clave", "secreto", "jeton", "токен", "密钥", "秘钥", "令牌"),
    Name("api_key", Look.RANDOM): ("schlüssel", "clé", "ключ"),
}
_WHOLE_WORDS = ("mdp", "clave", "clé")  # which also end words such as `enclave`
_AS_A_NAME = r"(?i){}(?![a-z\u0430-\u044f])(?a:_\w{{1,30}})?"  # with an ending such as _PROD
# Only the words around one of these are judged, which keeps a long text quick to read.
_ANCHORS = _listed(
    """pass pw secret token key cred auth cookie sess salt seed pepper hmac otp psk jwt bearer dsn
    licen mnemonic phrase signature encrypt access refresh code(?<=[pyr][_\\W]code)"""
) | {rf"{word}(?<![a-z]{word})(?![a-z])" for word in ("pin", "pat", "sid", "sig")}
_ANCHOR_LETTERS = 3  # each anchor begins with so many plain letters, or is shorter
_LONGEST_NAME = 100
_NAMES_WITH_AN_OWNER = _listed("key keys token code codes phrase")  # as in `API key`
_NO_NAME_AFTER = (MASK, " !", 'for="', 'class="')  # a tag of YAML's, a label or style in HTML
_RECOVERY = r"(?:recovery|backup|enc\w*|unlock) (?:codes?|phrase)"
# The word before `key` or `token` says whose it is: a credential's, a record's, or nobody's secret.
_GRANTING = _listed(
    """api access secret private signing encryption master auth app account subscription license
    shared preshared refresh bearer bot hub lab"""
)
_INDEXING = _listed("primary foreign sort partition row object s issue project")
_ANY_KEY = _listed("key keys Key Keys")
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


def lowered(text: str) -> str:
    """Return the text in small ASCII, with one character for each, so that offsets carry over."""
    return text.encode("ascii", "replace").lower().decode()


def mentions(text: str) -> list[Mention]:
    """Return the names of credentials in the text, in order."""
    return sorted([*_english(text), *_translated(text)])


def _english(text: str) -> Iterator[Mention]:
    lower, end = lowered(text), 0
    anchors = (compiled(anchor) for anchor in _ANCHORS if anchor[:_ANCHOR_LETTERS] in lower)
    for at, past in sorted(found.span() for anchor in anchors for found in anchor.finditer(lower)):
        if at < end:
            continue
        backwards = text[max(end, at - _LONGEST_NAME) : at][::-1]
        start = at - match_length(r"[\w.-]{0,60}", backwards)
        end = past + match_length(r"(?:[\w-]|\.(?=\w))*+", text, past)
        written = text[start:end]
        if written.lower() in _NAMES_WITH_AN_OWNER:
            owner = match_length(r" [A-Za-z]{1,13}", backwards, at - start)
            written = text[start - owner : end]
        is_name = len(written) < _LONGEST_NAME and not text.endswith(_NO_NAME_AFTER, 0, start)
        if is_name and (name := judged(written)):
            yield Mention(start, end, name)


def _translated(text: str) -> Iterator[Mention]:
    lower = text.lower()
    for name, words in _TRANSLATIONS.items():
        for word in (word for word in words if word in lower):
            for found in re.finditer(_AS_A_NAME.format(word), text):
                before = text[found.start() - 1 : found.start()]
                if not (word in _WHOLE_WORDS and before.isalpha()) and not is_about(found[0]):
                    yield Mention(*found.span(), name)


def match_length(pattern: str, text: str, at: int = 0) -> int:
    """Return how many characters the pattern matches at that place."""
    found = compiled(pattern).match(text, at)
    return found.end() - at if found else 0


def is_about(written: str) -> bool:
    """Say whether a name is that of an id, an address or the like, which may look random too."""
    words = _words_of(written)
    return not (_ABOUT.isdisjoint(words[-1:]) and _NOT_SECRET.isdisjoint(words))


@lru_cache(maxsize=4096)
def judged(written: str) -> Name | None:
    """Return what a name says of its value, or None if it is no credential's."""
    if translated := next(_translated(written), None):
        return translated.name
    if written.startswith("--no-"):  # such an option takes no value
        return None
    words = _words_of(written)
    if compiled(_RECOVERY).search(" ".join(words)) or words[-2:] == ["secret", "id"]:
        return Name("secret", Look.LONG if words[-1] == "phrase" else Look.RANDOM)
    for pattern, name in _WORDS:
        if places := [at for at, word in enumerate(words) if compiled(pattern).fullmatch(word)]:
            return _qualified(name, written, words, places[-1])
    return None


def _qualified(name: Name, written: str, words: list[str], at: int) -> Name | None:
    """Weigh the words around the telling one, which stands at `at`."""
    before, after = words[at - 1] if at else "", words[at + 1 :]
    has_owner = words[at].endswith(("key", "keys", "token"))
    if _ABOUT.intersection(after) or _NOT_SECRET.intersection(words if has_owner else [before]):
        return None
    if name is _PASSWORD and after == ["key"]:  # it says where in a Secret the password stands
        return None
    needs = name.needs
    if has_owner and before in _GRANTING:
        needs = Look.LONG
    elif (has_owner and before in _INDEXING) or written in _ANY_KEY:
        needs = Look.GENERATED  # any mapping has keys
    if set(after) - _STAGES and not written.isupper():  # as in password_strength
        needs = max(needs, Look.MIXED if name is _PASSWORD else Look.RANDOM)
    return Name(name.kind, needs)


def _words_of(written: str) -> list[str]:
    return [word.lower() for word in compiled(PIECE).findall(written) if not word.isdigit()]
