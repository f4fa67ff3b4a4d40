"""Masks credentials in text and nested values, before anything reaches disk.

Text is never parsed. The patterns know JSON's escapes instead, at any depth, so they also work on
a result that was cut short, and a mask never splits an escape or swallows a closing quote. No
pattern runs until a plain search has found its anchor, and none is compiled before that.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TypeAlias

from ..model.history import Json

MAX_DEPTH = 200

_PASSES = 4
_MASK = "[REDACTED:"
_Span: TypeAlias = tuple[int, int, str]  # start, end, and what goes there
_re: Callable[[str], re.Pattern[str]] = cache(lambda pattern: re.compile(pattern, re.ASCII))

# Tokens that their shape gives away, by kind.
_SHAPES = {
    "api_key": r"(?:sk|xai|pplx|tvly|nvapi)-(?=[\w-]{0,60}(?:\d[A-Za-z]+\d|[A-Z]|[a-z\d]{20}))"
    r"[\w-]{20,}"
    r"|(?:[sr]k_(?:live|test)|whsec|gsk|hf|r8|npm|dop_v1|shp(?:at|ss|ca)|lin_api|ntn|sbp)"
    r"_[A-Za-z0-9]{20,}|pypi-AgE[\w-]{20,}|SG\.[\w-]{16,32}\.[\w-]{20,}|hvs\.[\w-]{24,}",
    "github_token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}",
    "gitlab_token": r"gl(?:pat|dt|rt)-[\w-]{20,}",
    "slack_token": r"(?:xox[abeprs]|xapp)-\d[\w-]{14,}",
    "aws_key": r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    "google_key": r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    "private_key": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    # It checks its own start, or a long run of `eyJ` would be read to its end from each one.
    "jwt": r"eyJ(?:(?<![\w-]eyJ)|(?<=\\[nrt]eyJ)|(?<=[%\[]\d.eyJ))"
    r"[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*",
}
_SHAPE = "|".join(_SHAPES.values())
_SHAPE_BOUNDARY = r"(?<![A-Za-z0-9\\])|(?<=\\[nrtbf])|(?<=%[23][0-9A-F])|(?<=\dm)|(?<=\\u00..)"
_SHORTEST_SHAPE = b"x" * 20
_TOKEN_BYTES = bytes(120 if chr(b).isalnum() or chr(b) in "_.-" else 32 for b in range(256))

# Secrets that their place gives away: (anchor in lower case, kind, pattern).
# The last group of a pattern is masked.
_QUOTE = r"""(\\{0,15}["'](?!\s{0,20}[,:}\]]))?"""  # not one that ends a JSON string
_WORD = r"""((?(1)[^"'\\\n]{1,300}|[^\s"'\\`;|&<>]{1,300}))"""  # follows _QUOTE
_GAP = r"(?:\s|\\++n)++"
_BARE = r"""([^\s"'\\]{1,300})"""
_SPOKEN = r"""(?:\\{0,15}["'`]|(?=\S{0,20}\d))(?![,:}\]])([^\s"'`\\]{5,300}(?<![.,]))"""
_ARGUMENTS = r"""(?:[^\n|;&"\\]|\\{0,15}"|\\{1,16}\n|\\\\\\n){0,300}?"""
_PRIVATE_KEY = (
    r"(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[\s\\nr\d|]{0,40}[\w+/:-]{8})"
    r"(?:[\w+/=\s:,.|]++|\\++[nrt/]|-(?!----))*+(?:-----END [A-Z0-9 ]{0,40}-----)?)"
)
_PLACES = (
    ("private key", "private_key", _PRIVATE_KEY),
    ("://", "password", r"""://[^\s/:@"'\\]{0,200}+:((?!\d+,)[^\s/"\\?#]{1,300})@[\w\[]"""),
    ("://", "token", r"://((?=[A-Za-z]{0,40}\d)[A-Za-z0-9]{20,200}+)@\w"),
    ("bearer ", "token", r"(?i:bearer) +((?=[\w.-]{0,18}\d|[\w-]{18})[\w.~+/-]{10,}=*)"),
    ("key=", "api_key", r"key=(?<=[?&]key=)((?=[\w-]{0,40}\d[A-Za-z])[\w-]{20,})"),
    ("sig=", "token", r"sig=(?<=[?&]sig=)([\w%+/=-]{16,})"),
    ("signature=", "token", r"[?&](?:X-\w{3,4}-)?[Ss]ignature=([\w%+/=-]{16,})"),
    ("curl ", "password", rf"curl {_ARGUMENTS}(?<= )(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])"
                          rf"{_QUOTE}[^\s:\"'\\]{{0,200}}:{_WORD}"),
    ("mysql", "password", rf"mysql\w{{0,8}} {_ARGUMENTS}(?<= )-p{_QUOTE}{_WORD}"),
    ("sshpass ", "password", rf"sshpass -p ?{_QUOTE}{_WORD}"),
    (" login ", "password", rf" login {_ARGUMENTS}(?<= )-p {_QUOTE}{_WORD}"),
    ("redis-cli ", "password", rf"redis-cli {_ARGUMENTS}(?<= )-a {_QUOTE}{_WORD}"),
    ("machine ", "password", rf"machine [\w.-]+{_GAP}login [\w.@-]+{_GAP}password {_BARE}"),
    ("</password>", "password", r"<(?i:password)>([^<\"\\\n]{1,300})</"),
    ("password is ", "password", r"assword is " + _SPOKEN),
    ("password to ", "password", r"assword to " + _SPOKEN),
    ("hooks", "token", r"hooks(?:\.slack\.com/services/\w+/\w+|/\d{17,20})/([\w-]{20,})"),
    (":aa", "token", r":(?<=\d{8}:)(AA[\w-]{30,})"),
)  # fmt: skip

# Secrets that their name gives away. A name counts by its ending, so `token_count` does not.
_NAME_ANCHORS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie")
_NAME_ENDINGS = {
    "password": r"pass(?:word|wd|phrase)|(?<=[_.-])pass|(?<=[_;])pwd",
    "secret": r"secret(?:_key_base)?|credentials?",
    "api_key": r"key(?:(?<=api.key)|(?<=apikey)|(?<=access.key)|(?<=accesskey)|(?<=secret.key)"
    r"|(?<=secretkey)|(?<=private.key)|(?<=privatekey)|(?<=accountkey)|(?<=signing.key)"
    r"|(?<=encryption.key)|(?<=master.key)|(?<=auth.key)|(?<=app.key)|(?<=subscription.key))",
    "token": r"token|(?<!o)auth",
    "authorization": r"authorization",
    "cookie": r"cookie",
}
_NAME = "(?:" + "|".join(f"(?P<{kind}>{ending})" for kind, ending in _NAME_ENDINGS.items()) + ")"
_ANY_QUOTE = r"""(?:\\{15}|\\{7}|\\{3}|\\)?["']"""  # as it looks inside up to four levels of JSON
_ASSIGNMENT = (
    rf"{_NAME}(?:(?P<closing>{_ANY_QUOTE})\]?)?"
    r"(?P<sign> {0,20}(?::=|=>|=(?!=)|:(?!:)) {0,20}| )"
    rf"(?P<opening>{_ANY_QUOTE})?"
)
_CURSOR = r"(?:page|next|continuation|pagination|sync|cursor|resume|idempotency|cancel)[_-]?$"
_IDENTIFIER = r"[A-Za-z_]+:?$|[a-z]+\d*(?:_[a-z]+\d*)+$|[A-Z]+\d+(?:[A-Z][a-z]+){2,}$"
_SCHEME = r"(?i:basic|bearer|token|digest|bot|apikey|negotiate) +"
_CREDENTIAL_OWNER = r"(?:api|auth|access|refresh|bearer|session|bot|secret|private|hub|lab)[_-]?$"
# What stands where a secret would, and is none: a mask, a reference, a blank to fill in.
_STAND_IN = (
    r"\[REDACTED|\$[{(]|\$(?:[a-z_]+|[A-Z_][A-Z\d_]*|\d)$|[A-Z]+(?:_[A-Z]+)+$|\{.*\}$|\{\{|<.*>$"
    r"|%[s(]|%\w+%$|[\W_xX]*$|--[a-z]|.{0,12}(?:\.\.\.|\*\*\*|xxxxxx)|[~.]{0,2}/[\w.-]+/|\w{2,5}://"
    r"|(?i:your[_ -]|(?:none|null|true|false|undefined|string|bytes|bool|boolean|optional"
    r"|required|same-origin)\??$)"
)


def redact(value: Json) -> Json:
    """The value with each credential replaced by `[REDACTED:kind]`."""
    return _redact(value, MAX_DEPTH)


def has_secret(value: Json) -> bool:
    """Whether the value holds a credential that is not masked yet."""
    return any(
        _kind_of_field(name, leaf) or (isinstance(leaf, str) and any(_spans(leaf)))
        for name, leaf in _leaves(value)
    )


def secrets_in(value: Json) -> Iterator[str]:
    """The credentials that `redact` would mask."""
    for name, leaf in _leaves(value):
        if _kind_of_field(name, leaf):
            yield str(leaf)
        elif isinstance(leaf, str):
            yield from (leaf[start:end] for start, end, _ in _spans(leaf))


def is_masked(value: Json) -> bool:
    """Whether some part of the value was replaced by a mask."""
    return any(isinstance(leaf, str) and _MASK in leaf for _, leaf in _leaves(value))


def has_issued_token(text: str) -> bool:
    """Whether the text holds what only a real credential looks like: a vendor's token or a key."""
    classes = text.encode("ascii", "replace").translate(_TOKEN_BYTES)
    has_key = "PRIVATE KEY" in text and _re(_PRIVATE_KEY).search(text)
    return bool(has_key) or any(_by_shape(text, classes))


def _redact(value: Json, depth: int, name: object = None) -> Json:
    if kind := _kind_of_field(name, value):
        return _mask(kind)
    if isinstance(value, str):
        return _redact_text(value)
    if not isinstance(value, Mapping | list | tuple):
        return value
    if depth == 0:
        return _mask("too_deep")
    if isinstance(value, Mapping):
        return {_redact(key, 0): _redact(item, depth - 1, key) for key, item in value.items()}
    items = [_redact(item, depth - 1, _option_before(value, at)) for at, item in enumerate(value)]
    return tuple(items) if isinstance(value, tuple) else items


def _leaves(value: Json) -> Iterator[tuple[object, Json]]:
    pending: list[tuple[object, Json]] = [(None, value)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, Mapping):
            pending += value.items()
            pending += ((None, key) for key in value)
        elif isinstance(value, list | tuple):
            pending += ((_option_before(value, at), item) for at, item in enumerate(value))
        else:
            yield name, value


def _option_before(items: list[Json] | tuple[Json, ...], at: int) -> str | None:
    """In `["--password", "x"]` the option names the item after it."""
    before = items[at - 1] if at else None
    is_option = isinstance(before, str) and before.startswith("--")
    return (
        before if is_option and not (isinstance(items[at], str) and items[at][:1] == "-") else None
    )


def _mask(kind: str) -> str:
    return f"{_MASK}{kind}]"


def _redact_text(text: str) -> str:
    # A mask can complete a pattern that the secret's own characters had broken.
    for _ in range(_PASSES):
        if (masked := _masked_once(text)) is text:
            break
        text = masked
    return text


def _masked_once(text: str) -> str:
    parts: list[str] = []
    done = 0
    for start, end, mask in sorted(_spans(text), key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += text[done:start], mask
        done = max(done, end)
    return "".join([*parts, text[done:]]) if parts else text


def _spans(text: str) -> Iterator[_Span]:
    if len(text) < 8:
        return
    narrow = text.encode("ascii", "replace")  # one byte a character, so offsets carry over
    lower = narrow.lower().decode()
    yield from _by_shape(text, narrow.translate(_TOKEN_BYTES))
    for anchor, kind, pattern in _PLACES:
        if anchor in lower:
            for found in _re(pattern).finditer(text):
                start, end = found.span(found.re.groups)
                is_in_mask = text.endswith(_MASK, 0, start)
                if not is_in_mask and not _re(_STAND_IN).match(text[start:end]):
                    yield start, end, _mask(kind)
    for anchor in _NAME_ANCHORS:
        if anchor in lower:
            yield from _by_name(text, lower, anchor)


def _by_shape(text: str, classes: bytes) -> Iterator[_Span]:
    end = 0
    while (start := classes.find(_SHORTEST_SHAPE, end)) >= 0:
        end = classes.find(b" ", start)
        end = len(text) if end < 0 else end
        while found := _re(_SHAPE).search(text, start, end):
            start = found.end()
            if _re(_SHAPE_BOUNDARY).match(text, found.start()):
                kind = next(kind for kind, shape in _SHAPES.items() if _re(shape).match(found[0]))
                yield *found.span(), _mask(kind)


def _by_name(text: str, lower: str, anchor: str) -> Iterator[_Span]:
    assignment, at = _re(_ASSIGNMENT), 0
    while (at := lower.find(anchor, at)) >= 0:
        found = assignment.match(lower, at)
        span = _assigned(text, found) if found else None
        if span:
            yield span
        at = span[1] if span else at + 1


def _assigned(text: str, found: re.Match[str]) -> _Span | None:
    """The secret after a name and its sign, if what stands there is one."""
    closing, sign, opening = found.group("closing", "sign", "opening")
    before = text[max(0, found.start() - 40) : found.start()]
    is_option = bool(_re(r"(?<![\w-])--[\w-]*$").search(before)) if "--" in before else False
    if (sign == " " and (closing or not is_option)) or not (kind := _kind_of_name(found, before)):
        return None
    start = found.end()
    if opening:
        if _re(r"\s{0,20}(?:[,:)}\]]|\+ |$)").match(text, start) and closing != opening:
            return None  # that quote ends a string
        end = _end_of_quoted(text, start, opening)
    else:
        end = _end_of_bare(text, start, kind)
    if kind == "authorization" and (scheme := _re(_SCHEME).match(text, start, end)):
        start = scheme.end()
    value = text[start:end]
    if not _is_secret(kind, value):
        return None
    if opening:
        return start, end, _mask(kind)
    if closing:  # a bare value under a quoted name is code, or a number that now needs quotes
        return (start, end, closing + _mask(kind) + closing) if _is_pin(text, found, end) else None
    has_scheme = start > found.end()
    is_literal = is_option or has_scheme or _is_literal(text, found, before, value)
    return (start, end, _mask(kind)) if is_literal else None


def _is_pin(text: str, found: re.Match[str], end: int) -> bool:
    return text[found.end() : end].isdigit() and found["sign"].strip() == ":"


def _end_of_quoted(text: str, start: int, opening: str) -> int:
    """Where the string ends. Each level of JSON doubles the backslashes before its quotes."""
    if opening[-1] == "'":
        return _end(r"""(?:[^'"\\\n]|\\[^'\n]){0,4096}+""", text, start)
    width = len(opening)
    for quote in _re(r'(?<!\\)(\\*+)["\n]').finditer(text, start, start + 4096):
        slashes = len(quote[1])
        if quote[0][-1] == "\n" or slashes % (2 * width) != 2 * width - 1:
            return quote.end() - width if slashes % (2 * width) == width - 1 else quote.start()
    return _end(r'[^"\\\n]*', text, start)


def _end_of_bare(text: str, start: int, kind: str) -> int:
    if kind == "cookie":
        return _end(r"""[^"'\\\n]{0,4096}""", text, start)
    if kind == "authorization":
        start = _end(f"(?:{_SCHEME})?", text, start)
    return _end(
        r"""[^\s"'\\`;|&,)}\]]{0,4096}+(?:(?<=\w)[,)}\]]\w[^\s"'\\`;|&]{0,99})?""", text, start
    )


def _end(pattern: str, text: str, start: int) -> int:
    found = _re(pattern).match(text, start)
    return found.end() if found else start


def _is_literal(text: str, found: re.Match[str], before: str, value: str) -> bool:
    """Whether an unquoted value is the secret itself, and not code that fetches it."""
    if value[0] in "{<(":
        return False
    name_is_capital = text[found.start()].isupper()
    if found["sign"] == "=" and (name_is_capital or _re(r"[?&;]\w*$").search(before)):
        # A variable for a shell, or part of a URL or of a connection string.
        return not _re(r"[a-z_][\w.]*[(\[]").match(value)
    if _re(r"[\w.]*[(\[{]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+:?$").match(value):
        return False
    if not _re(_IDENTIFIER).match(value):
        return True
    is_word = value.isalpha() and (name_is_capital or value.islower())  # and so no type
    after = found.end() + len(value)
    is_whole_line = _re(r'\r?\n|\\+[rn]|\\*"[,}]|$').match(text, after)
    return found["sign"] == ": " and is_word and bool(is_whole_line)


def _kind_of_field(name: object, value: Json) -> str | None:
    """The kind of secret that a field of a mapping holds, going by its name."""
    if not isinstance(name, str) or not isinstance(value, str | int) or not (kind := _named(name)):
        return None
    text = _re(f"^{_SCHEME}").sub("", value) if isinstance(value, str) else str(value)
    return kind if _is_secret(kind, text) else None


def _named(name: str) -> str | None:
    lower = name[-60:].lower()
    if not any(anchor in lower for anchor in _NAME_ANCHORS):
        return None
    found = _re(_NAME + "$").search(lower)
    return _kind_of_name(found, lower[: found.start()]) if found else None


def _kind_of_name(found: re.Match[str], before: str) -> str | None:
    kind = next(kind for kind in _NAME_ENDINGS if found[kind])
    owner = before[-14:].lower()
    if owner.endswith("/") or (kind == "token" and _re(_CURSOR).search(owner)):
        return None  # the end of a path, or a place in a listing
    return "access_token" if kind == "token" and _re(_CREDENTIAL_OWNER).search(owner) else kind


def _is_secret(kind: str, value: str) -> bool:
    """A password may be any word. The other kinds are made by machines, and look it."""
    if len(value) < 4 or _re(_STAND_IN).match(value):
        return False
    if kind == "password":
        return value.count(" ") < 6 and not _re(
            r"(?i)\s|(?-i:Password):?$|.* pass(?:word|phrase)\b"
        ).match(value)
    if kind == "cookie":
        return bool(_re(r"=[\w%.+/-]{12}").search(value))
    if len(value) < (6 if kind != "token" and _re(r"\d").search(value) else 8) or " " in value:
        return False
    if _re(r"[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})++$|[A-Za-z]*(?:[_.:/][A-Za-z]+)++$").match(value):
        return len(value) >= 16 and bool(_re("secret|token").search(value)) and kind != "token"
    if kind == "token":  # parsers and models have tokens too
        return bool(_re(r"(?=.*\d|.{16})[\w.~+/=:|%-]+$").match(value))
    return "(" not in value or not value.endswith(")")
