"""Finds the values that a credential's name points at, in whatever syntax joins the two.

A value is masked if it looks as much like a credential as both the name and the syntax ask.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .grades import ANCHORS, Look, Name, compiled, is_about, is_password, judged, look, meets

MASK = "[REDACTED:"
_BLOCK_CHARS = 20_000


class Span(NamedTuple):
    start: int
    end: int
    mask: str


def masked(start: int, end: int, kind: str) -> Span:
    return Span(start, end, f"{MASK}{kind}]")


MARGIN = r" *(?:\d+[|\t])?"  # Hermes numbers the lines of a file
LINE_END = r"""(?=[ \t\r]*(?:\n|$|\\[rn]| \#|"\s*(?:[,}\]]|$)))"""
_SIGN = r"(?::=|=>|\?=|=(?!=)|:-?(?!:))"
_OTHER_FIELD = r""" *+(?:--|")?(?!\w*(?i:name|key))\w++"? *+[:= ] *+(?:"[^"\n]*+"|\w++),?\s++"""
_TALK = r"(?: [\w'@.-]{1,40}){0,4}?"
# What may stand between a name and its value, and what the value must then look like: under a
# name such as DB_PASSWORD or --password, and under one that could also be a word in a sentence.
_JOINS = (
    # password: x   "password" => "x"   password: str = "x"   **Password:** x
    (rf"""["'`*]{{0,2}}\]?(?:: &?[sS]tr\w*(?= =))?[ \t]*{_SIGN}(?:\*\* | !unsafe )?[ \t]*"""
     r"""(?:[brN](?=["']))?""",
     Look.WORD, Look.WORD),
    # <password>x</password>   <key>password</key><string>x</string>
    (r"""(?:["']|</[\w:-]+>\s*<[\w:-]+| [^<>"\n]{0,80})?>\s*(?:<[vV]alue>|<!\[CDATA\[)?"""
     r"""(?=[^<\n]{1,4096}(?:\]\]>|</))""",
     Look.WORD, Look.WORD),
    # name: PASSWORD, value: x   --name password --value x
    (rf"""["']?[,{{\s]++(?:{MARGIN}{_OTHER_FIELD}){{0,3}}?{MARGIN} *-*"?\w*?"""
     r"""(?i:value|body|string|default)["']?\s?[:= ]\s*""", Look.WORD, Look.LONG),
    # define('DB_PASSWORD', 'x')   setPassword("x")   env.PASSWORD || "x"
    (r"""(?:["'],\s*|\(|["']?[\])]? (?:\|\||\?\?|or) )(?=["'])""", Look.WORD, Look.MIXED),
    # PASSWORD 'x'   set the password to 'x'
    (r"""(?: is| to)? +(?=['`]|"\w)""", Look.WORD, Look.WORD),
    # --password x   enable secret 5 x   | password | x |
    (r"[ \t]+(?:\| +|\d )?", Look.MIXED, Look.MIXED),
    # The password for the shop is x.   password:⏎x
    (rf"{_TALK}(?: is| to| was|:)(?: [|>]-?)?\s+(?:\d+\|\s*)?(?!\S+[:=]\s)",
     Look.MIXED, Look.MIXED),
)  # fmt: skip
_PAIRED, _CALLED, _SAID, _SPACED = 2, 3, 4, 5
_SCHEME = r"(?i:basic|bearer|token|digest|bot|apikey|key|negotiate) +"
_BARE = r"""[^\s"'\\`;|&,)}\]<>]{1,4096}+(?:(?<=\w)[,)}\]](?![\w.-]+=)\w[^\s"'\\`;|&]{0,99})?"""
_VALUE = (
    r""""(?P<double>[^"\n]{0,4096})|'(?P<single>[^'"\n]{0,4096})|`(?P<ticked>[^`"\n]{1,300})`"""
    rf"""|(?P<line>(?:[a-z]{{3,8}} ){{11,23}}[a-z]+|[a-z]{{4}}(?: [a-z]{{4}}){{3}}"""
    rf"""|(?:(?![;&,][\w.-]+=|</|\]\]>)[^\s"'\\`]){{1,4096}}+(?<![,;.)}}\]])){LINE_END}"""
    rf"|(?P<bare>{_BARE})"
)
WORD_START = r"""(?<![^\s"'`=:>])"""
LOOSE = r"""([\w!#$%&*+?@^~-][\w!#$%&*+?@^~/-]{8,200}+=*+)(?![\w(\[/\\]|[.:]\w)"""
# The rest of a line, up to the next field of a record; after a colon, the next word too.
_REST = r"""(?:(?!["'] ?: ?["'\d{\[tfn])[^\n]){0,200}+[^\s"']{0,99}+(?:(?<=:)\s+\S{1,200})?"""
_VALUE_FIRST = (
    r"""(?i:value)["']? ?[:=] ?["']([^\s"'\\]++)["'],?\s*(?i:where )?"""
    r"""["'`]?\w*(?i:name|key)["'`]? ?[:=] ?["']\Z"""
)
_EVERYDAY = r"^(?:[Pp]ass|PASS|[Pp]in)$|^(?i:[a-z-]*(?:token|secret|auth|bearer|key|cred)[a-z-]*)$"
_NO_NAME_AFTER = (MASK, " !", 'for="', 'class="')  # a tag of YAML's, a label or style in HTML
_CODE = r"[{<(\[]|[\w.]*[(\[{][^!#%^]*$|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+:?$"


def lowered(text: str) -> str:
    """With one character for each, so that offsets carry over."""
    return text.encode("ascii", "replace").lower().decode()


def names_in(text: str, lower: str) -> Iterator[tuple[int, int, Name]]:
    end = 0
    present = (compiled(anchor) for anchor in ANCHORS if anchor[:3] in lower)
    for at, past in sorted(found.span() for anchor in present for found in anchor.finditer(lower)):
        if at < end:
            continue
        start = at - _length(r"[\w.-]*", text[max(end, at - 60) : at][::-1])
        end = past + _length(r"(?:[\w-]|\.(?=\w))*+", text, past)
        name = text[start:end]
        if name.lower() in ("key", "keys", "token", "code", "codes", "phrase"):  # as in API key
            owner = compiled(r"[A-Za-z]+ $").search(text, max(0, start - 14), start)
            name = owner[0] + name if owner else name
        if (
            len(name) < 100
            and not text.endswith(_NO_NAME_AFTER, 0, start)
            and (found := judged(name))
        ):
            yield start, end, found


def by_name(text: str, names: list[tuple[int, int, Name]]) -> Iterator[Span]:
    done = read = 0  # so that no value, block or table is read twice
    for start, end, name in names:
        if start < done:
            continue
        if span := _value_of(text, start, end, name) or _value_before(text, start, name):
            done = span.end
            yield span
        elif start >= read:
            read = block_end(text, start, end)
            yield from values_in(text, end, read, max(name.needs, Look.RANDOM))
            if read == end and not text.startswith(("PASS ", "PASS:"), start):
                read += _length(_REST, text, end)
                yield from _nearby(text, end, read, name)


def _value_before(text: str, start: int, name: Name) -> Span | None:
    """As in `value="x" name="password"`, or `SET value = 'x' WHERE name = 'password'`."""
    found = compiled(_VALUE_FIRST).search(text, max(0, start - 200), start)
    is_secret = found and meets(found[1], max(name.needs, Look.MIXED))
    return masked(*found.span(1), name.kind) if found and is_secret else None


def _nearby(text: str, start: int, end: int, name: Name) -> Iterator[Span]:
    """Where no rule knows the syntax: what stands later in the line, and could be nothing else."""
    for found in compiled(WORD_START + LOOSE).finditer(text, start, end + 2):
        before = text[max(0, found.start() - 14) : found.start()]
        is_next = name.kind == "api_key" and found.start() == start + 1
        is_chosen = (is_next or name.needs < Look.MIXED) and is_password(found[1])
        needs = Look.RANDOM if compiled(r" -[kt] $").search(before) else Look.GENERATED
        if (look(found[1]) >= needs or (is_chosen and not judged(found[1]))) and not is_about(
            before
        ):
            yield masked(*found.span(1), name.kind)


def _length(pattern: str, text: str, at: int = 0) -> int:
    found = compiled(pattern).match(text, at)
    return found.end() - at if found else 0


def _value_of(text: str, start: int, end: int, name: Name) -> Span | None:
    written = text[start:end]
    is_flag, is_path = written.startswith("-"), text.endswith("/", 0, start)
    for number, (join, if_loud, otherwise) in enumerate(_JOINS):
        if not (joined := compiled(join).match(text, end)):
            continue
        needs = if_loud if is_flag or written.isupper() else otherwise
        is_next_setting = compiled(r"[A-Za-z_-]+=[^=\s]").match(text, joined.end())
        if number >= _SPACED and (is_next_setting or is_about(joined[0].removesuffix(" is "))):
            continue
        if number == _SPACED and (is_flag or _is_config_line(text, start, joined.end())):
            needs = Look.WORD
        elif number >= _SAID and compiled(_EVERYDAY).search(written):
            needs = max(needs, Look.RANDOM)
        is_listed = "," in joined[0] and not is_flag and text[start - 2] != "("
        if number == _CALLED and (is_listed or (joined[0] == "(" and name.needs > Look.WORD)):
            needs = Look.GENERATED  # a list of names, or some method of a credential
        if (is_path and number != _PAIRED) or (
            written == "PASS" and ":" in joined[0]
        ):  # a test's verdict
            needs = max(needs, Look.RANDOM)
        if span := _value(text, joined, name.kind, max(needs, name.needs), written):
            return span
    return None


def _is_config_line(text: str, start: int, value: int) -> bool:
    """As in `requirepass x` or `ENV DB_PASSWORD x`: a name that is no word, and one value."""
    opens = compiled(rf'(?:\A|[\n"]){MARGIN}\s*(?:(?i:set|setenv|env)(?: -\w+)? )?\Z')
    is_word = text[start:value].strip().lower() in ("password", "pass", "secret", "token", "auth")
    is_alone = compiled(rf"[^\s\"]+{LINE_END}").match(text, value)
    return bool(is_alone and not is_word and opens.search(text, max(0, start - 24), start))


def _value(text: str, joined: re.Match[str], kind: str, needs: int, name: str) -> Span | None:
    at = joined.end()
    is_field = compiled(r'":\s*$').search(joined[0])
    if not is_field and compiled(r"""["']\s*(?:[,:)}\]]|\+ |$)""").match(text, at):
        return None  # that quote ends a string
    jar = kind == "cookie" and compiled(r"""["']?([^"'\\\n]{0,4096})""").match(text, at)
    if jar and any(look(one) > Look.LONG for one in compiled(r"=([^\s;]{12,})").findall(jar[1])):
        return masked(*jar.span(1), kind)
    scheme = _length(rf"""["']?{_SCHEME}""", text, at) if kind != "password" else 0
    if not (found := compiled(_VALUE).match(text, at + scheme)):
        return None
    form = found.lastgroup or ""
    (start, end), value = found.span(form), found[form]
    if form in ("line", "bare") and not scheme:
        if is_field or compiled(r"""["']\]?\s*[:=]""").match(joined[0]):  # code, or a number
            is_pin = is_field and value.isdigit() and look(value) >= needs
            return Span(start, end, f'"{MASK}{kind}]"') if is_pin else None
        end = start + len(value := value.rstrip(".") if joined[0][-1:] == " " else value)
        needs = max(needs, _doubt(text, joined, name, value, end))
    return masked(start, end, kind) if meets(value, needs) else None


def _doubt(text: str, joined: re.Match[str], name: str, value: str, end: int) -> int:
    """What a value without quotes must look like, to be the secret and not code that gets it."""
    sign, is_last = joined[0], compiled(LINE_END).match(text, end)
    opener = text[max(0, (start := joined.start() - len(name)) - 1) : start]
    if name.startswith("-") or (sign == "=" and (name.isupper() or opener in ("?", "&", ";"))):
        return Look.GENERATED + 1 if compiled(r"[{<(]|[a-z_][a-z_.]*[(\[]").match(value) else 0
    if compiled(_CODE).match(value):
        return Look.GENERATED + 1 if look(value) < Look.GENERATED or not is_last else 0
    if not compiled(r"[A-Za-z_]+:?|[a-z]+\d*(?:_[a-z]+\d*)+").fullmatch(value):
        return 0
    is_word = value.isalpha() and (name[0].isupper() or value.islower())  # and so no type
    is_setting = sign.strip() != "=" or (opener in ("", "\n", "|") and not judged(value))
    return 0 if sign.endswith(">") or (is_last and is_word and is_setting) else Look.RANDOM


def block_end(text: str, start: int, end: int) -> int:
    """Where the list or mapping under a name ends: in brackets, or indented."""
    limit = end + _BLOCK_CHARS
    if found := compiled(r"""["']?\s*[:=]>?\s*[\[{][^\]}]*""").match(text, end, limit):
        return found.end()
    before = text[max(0, start - 80) : start]
    is_first = compiled(rf'(?:\A|[\n"]){MARGIN}[ -]*\Z').search(before)
    if not (is_first and compiled(r":[ \r]*\n").match(text, end)):
        return end
    indent = min(len(before) - len(before.rstrip(" -")), 40)
    deeper = rf"[^\n]*(?:\n(?>(?: *\d+\|)?) {{{indent}}}(?: |- |\r?(?=\n))[^\n]*)*"
    return end + _length(deeper, text[end:limit])


_ENTRY = (
    r"""(?:(?P<key>(?<![\w.-])[\w.-]{1,100}+)["']?(?:: *|=| {2,})|(?<![\w.-])-\ |(?<=[\[,\s]))"""
    r"""["']?(?P<value>[^\s"'\\,\[\]{}]{4,}+)(?<!:)(?!["']?:)"""
)


def values_in(text: str, start: int, end: int, needs: Look) -> Iterator[Span]:
    """Those of a block that holds credentials under any names."""
    for entry in compiled(_ENTRY).finditer(text, start, end):
        if look(entry["value"]) >= needs and not is_about(entry["key"] or ""):
            yield masked(*entry.span("value"), "secret")
