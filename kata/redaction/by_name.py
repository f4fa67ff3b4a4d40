"""Finds the value that a credential's name points at, in whatever syntax joins the two.

A value is masked if it looks as much like a credential as both the name and the syntax ask.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .looks import PHRASE, Look, SecretSpan, compiled, is_password, is_shell_word, look, meets
from .names import Mention, is_about, judged, match_length

_BLOCK_CHARS = 20_000  # of a list or mapping under a name
_CONTEXT_CHARS = 200  # that are read before a name
_LABEL_CHARS = 14  # that are read before a value, for a label of its own
_DEEPEST_INDENT = 40

MARGIN = r" *(?:\d+[|\t])?"  # Hermes numbers the lines of a file
LINE_END = r"""(?=[ \t\r]*(?:\n|$|\\[rn]| \#|"\s*(?:[,}\]]|$)))"""
WORD_START = r"""(?<![^\s"'`=:>])"""
LOOSE_WORD = r"""([\w!#$%&*+?@^~-][\w!#$%&*+?@^~/-]{8,200}+=*+)(?![\w(\[/\\]|[.:]\w)"""


class _Join(NamedTuple):
    """What may stand between a name and its value, and the grade that the value then needs."""

    pattern: str
    after_variable: Look  # such as DB_PASSWORD or --password
    after_word: Look  # a name that could also be a word in a sentence


_BLANKS = r"[ \t\xa0\u202f]*"
_SIGN = r"(?::=|=>|\?=|=(?!=)|:-?(?!:)|\uff1a)"
_OTHER_FIELD = r""" *+(?:--|")?(?!\w*(?i:name|key))\w++"? *+[:= ] *+(?:"[^"\n]*+"|\w++),?\s++"""
_IS = r"(?: (?:is|to|was|ist|lautet|es|est|это|\u2014))"
# password: x   "password" => "x"   password: str = "x"   **Password:** x
_ASSIGNED = _Join(
    rf"""["'`*]{{0,2}}\]?(?:: &?[sS]tr\w*(?= =))?{_BLANKS}{_SIGN}(?:\*\* | !unsafe )?{_BLANKS}"""
    r"""(?:[brN](?=["']))?""",
    Look.WORD,
    Look.WORD,
)
# <password>x</password>   <key>password</key><string>x</string>
_TAGGED = _Join(
    r"""(?:["']|</[\w:-]+>\s*<[\w:-]+| [^<>"\n]{0,80})?>\s*(?:<[vV]alue>|<!\[CDATA\[)?"""
    r"""(?=[^<\n]{1,4096}(?:\]\]>|</))""",
    Look.WORD,
    Look.WORD,
)
# name: PASSWORD, value: x   --name password --value x
_PAIRED = _Join(
    rf"""["']?[,{{\s]++(?:{MARGIN}{_OTHER_FIELD}){{0,3}}?{MARGIN} *-*"?\w*?"""
    r"""(?i:value|body|string|default)["']?\s?[:= ]\s*""",
    Look.WORD,
    Look.LONG,
)
# define('DB_PASSWORD', 'x')   setPassword("x")   env.PASSWORD || "x"
_CALLED = _Join(r"""(?:["'],\s*|\(|["']?[\])]? (?:\|\||\?\?|or) )(?=["'])""", Look.WORD, Look.MIXED)
# PASSWORD 'x'   set the password to 'x'
_QUOTED = _Join(rf"""{_IS}? +(?=['`]|"\w)""", Look.WORD, Look.WORD)
# --password x   enable secret 5 x   | password | x |
_SPACED = _Join(r"[ \t]+(?:\| +|\d )?", Look.MIXED, Look.MIXED)
# The password for the shop is x.   password:⏎x   密码是x
_TOLD = _Join(
    rf"(?: [\w'@.\xc0-\u04ff-]{{1,40}}){{0,4}}?(?:{_IS}| ?:)(?: [|>]-?)?\s+(?:\d+\|\s*)?"
    r"(?!\S+[:=]\s)|(?:[改设]?[是为為成は][:\uff1a]? ?|(?<=[\u3040-\u9fff]))(?=[!-~])",
    Look.MIXED,
    Look.MIXED,
)
_JOINS = (_ASSIGNED, _TAGGED, _PAIRED, _CALLED, _QUOTED, _SPACED, _TOLD)

_SCHEME = r"(?i:basic|bearer|token|digest|bot|apikey|key|negotiate) +"
_WIDE_STOPS = r"\u3001\u3002\uff01\uff09\uff0c\uff1b"  # Chinese and Japanese punctuation
_VALUE = "|".join(
    (
        r""""(?P<double>[^"\n]{0,4096})|'(?P<single>[^'"\n]{0,4096})|`(?P<ticked>[^`"\n]{1,300})`""",
        rf"""(?P<line>{PHRASE}|(?:(?![;&,][\w.-]+=|</|\]\]>)[^\s"'\\`{_WIDE_STOPS}]){{1,4096}}+"""
        rf"""(?<![,;.)}}\]])){LINE_END}""",
        rf"""(?P<bare>[^\s"'\\`;|&,)}}\]<>{_WIDE_STOPS}]{{1,4096}}+"""
        r"""(?:(?<=\w)[,)}\]](?![\w.-]+=)\w[^\s"'\\`;|&]{0,99})?)""",
    )
)
# The rest of a line, up to the next field of a record; after a colon, the next word too.
_REST = r"""(?:(?!["'] ?: ?["'\d{\[tfn])[^\n]){0,200}+[^\s"']{0,99}+(?:(?<=:)\s+\S{1,200})?"""
_VALUE_FIRST = (
    r"""(?i:value)["']? ?[:=] ?["']([^\s"'\\]++)["'],?\s*(?i:where )?"""
    r"""["'`]?\w*(?i:name|key)["'`]? ?[:=] ?["']\Z"""
)
# After these, a command names a variable and gives it no value: `unset TOKEN`, `env -u TOKEN`.
_NAMES_A_VARIABLE = (
    r"(?:\$\{?|\b(?:unset|printenv|grep|rg)(?: [\w-]+)* | -[eu] | --(?:env|unset) )\Z"
)
_OPENS_A_SETTING = rf'(?:\A|[\n"]){MARGIN}\s{{0,20}}(?:(?i:set|setenv|env)(?: -\w+)? )?\Z'
_EVERYDAY = r"^(?:[Pp]ass|PASS|[Pp]in)$|^(?i:[a-z-]*(?:token|secret|auth|bearer|key|cred)[a-z-]*)$"
_PLAIN_WORDS = ("password", "pass", "secret", "token", "auth")
_CODE = r"[{<(\[]|[\w.]*[(\[{][^!#%^]*$|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+:?$"
_VARIABLE_NAME = r"[A-Za-z_]+:?|[a-z]+\d*(?:_[a-z]+\d*)+"
_ENTRY = (
    r"""(?:(?P<key>(?<![\w.-])[\w.-]{1,100}+)["']?(?:: *|=| {2,})|(?<![\w.-])-\ |(?<=[\[,\s]))"""
    r"""["']?(?P<value>[^\s"'\\,\[\]{}]{4,}+)(?<!:)(?!["']?:)"""
)


def by_name(text: str, mentions: list[Mention]) -> Iterator[SecretSpan]:
    """Find each name's value: after it, before it, in the block under it, or later in its line."""
    masked_to = read_to = 0  # so that no value, block or line is read twice
    for mention in mentions:
        start, end, name = mention
        if start < masked_to:
            continue
        if span := _value_after(text, mention) or _value_before(text, mention):
            masked_to = span.end
            yield span
        elif start >= read_to:
            read_to = block_end(text, start, end)
            yield from values_in(text, end, read_to, max(name.needs, Look.RANDOM))
            is_test_verdict = text.startswith(("PASS ", "PASS:"), start)
            if read_to == end and not is_test_verdict:
                read_to += match_length(_REST, text, end)
                yield from _later_in_line(text, mention, read_to)


def _value_after(text: str, mention: Mention) -> SecretSpan | None:
    is_flag = text.startswith("-", mention.start)
    for join in _JOINS:
        if joined := compiled(join.pattern).match(text, mention.end):
            needs = max(mention.name.needs, _grade_needed(text, mention, join, joined))
            if span := _value(text, mention, joined, needs):
                return span._replace(is_stated=is_flag or join is not _SPACED)
    return None


def _grade_needed(text: str, mention: Mention, join: _Join, joined: re.Match[str]) -> Look:
    """Return the grade that a value needs after this name and this join."""
    start, end, name = mention
    written = text[start:end]
    is_flag = written.startswith("-")
    needs = join.after_variable if is_flag or written.isupper() else join.after_word
    if join in (_SPACED, _TOLD):
        is_next_setting = compiled(r"[A-Za-z_-]+=[^=\s]").match(text, joined.end())
        if is_next_setting or is_about(joined[0].removesuffix(" is ")):
            return Look.NEVER
    if join is _SPACED and not is_flag and _follows(_NAMES_A_VARIABLE, text, start):
        return Look.GENERATED
    if joined[0] == "= " and written.isupper():  # `TOKEN= make` empties the variable
        return Look.RANDOM
    if join is _SPACED and (is_flag or _is_setting(text, start, joined.end())):
        needs = Look.WORD
    elif join in (_QUOTED, _SPACED, _TOLD) and compiled(_EVERYDAY).search(written):
        needs = Look.RANDOM
    if join is _CALLED:
        is_in_list = "," in joined[0] and not is_flag and not text.endswith("(", 0, start - 1)
        is_method = joined[0] == "(" and name.needs > Look.WORD
        if is_in_list or is_method:
            return Look.GENERATED
    is_in_path = text.endswith("/", 0, start) and join is not _PAIRED
    is_test_verdict = written == "PASS" and ":" in joined[0]
    return Look.RANDOM if is_in_path or is_test_verdict else needs


def _follows(pattern: str, text: str, at: int) -> re.Match[str] | None:
    """Match a pattern that ends at this place."""
    return compiled(pattern).search(text, max(0, at - _CONTEXT_CHARS), at)


def _is_setting(text: str, start: int, value_start: int) -> bool:
    """Recognise a line such as `requirepass x`: a name that is no plain word, and one value."""
    is_plain_word = text[start:value_start].strip().lower() in _PLAIN_WORDS
    is_alone = compiled(rf"[^\s\"]+{LINE_END}").match(text, value_start)
    return bool(is_alone and not is_plain_word and _follows(_OPENS_A_SETTING, text, start))


def _value(text: str, mention: Mention, joined: re.Match[str], needs: Look) -> SecretSpan | None:
    """Return the value that follows the join, if it reaches the grade."""
    at, kind = joined.end(), mention.name.kind
    is_json_field = compiled(r'":\s*$').search(joined[0])
    if not is_json_field and compiled(r"""["']\s*(?:[,:)}\]]|\+ |$)""").match(text, at):
        return None  # that quote ends a string
    if kind == "cookie" and needs < Look.NEVER and (cookies := _cookies(text, at)):
        return cookies
    scheme = match_length(rf"""["']?{_SCHEME}""", text, at) if kind != "password" else 0
    if not (found := compiled(_VALUE).match(text, at + scheme)):
        return None
    form = found.lastgroup or ""
    start, value = found.start(form), found[form]
    if form in ("line", "bare") and not scheme:
        if is_json_field and value.isdigit() and look(value) >= needs:
            return SecretSpan(start, start + len(value), kind, quote='"')
        if is_json_field or compiled(r"""["']\]?\s*[:=]""").match(joined[0]):
            return None  # a quoted name with a bare value is code
        if joined[0].endswith(" "):
            value = value.rstrip(".")
        if joined[0].isspace() and is_shell_word(value):
            return None
        needs = max(needs, _grade_without_quotes(text, mention, joined[0], value))
    return SecretSpan(start, start + len(value), kind) if meets(value, needs) else None


def _cookies(text: str, at: int) -> SecretSpan | None:
    """Mask a whole list of cookies if any of them looks like a credential."""
    jar = compiled(r"""["']?([^"'\\\n]{0,4096})""").match(text, at)
    if jar and any(look(one) > Look.LONG for one in compiled(r"=([^\s;]{12,})").findall(jar[1])):
        return SecretSpan(*jar.span(1), "cookie")
    return None


def _grade_without_quotes(text: str, mention: Mention, sign: str, value: str) -> Look:
    """Return the grade that tells a bare credential from code that fetches one."""
    written = text[mention.start : mention.end]
    opener = text[max(0, mention.start - 1) : mention.start]
    is_last = compiled(LINE_END).match(text, mention.end + len(sign) + len(value))
    is_variable_or_query = sign == "=" and (written.isupper() or opener in ("?", "&", ";"))
    if written.startswith("-") or is_variable_or_query:
        return Look.NEVER if compiled(r"[{<(]|[a-z_][a-z_.]*[(\[]").match(value) else Look.NONE
    if compiled(_CODE).match(value):
        return Look.GENERATED if is_last else Look.NEVER
    if sign.endswith(">") or not compiled(_VARIABLE_NAME).fullmatch(value):
        return Look.NONE
    is_type = written[0].islower() and not value.islower()
    is_setting = sign.strip() != "=" or (opener in ("", "\n", "|") and not judged(value))
    return Look.NONE if is_last and is_setting and value.isalpha() and not is_type else Look.RANDOM


def _value_before(text: str, mention: Mention) -> SecretSpan | None:
    """Find it as in `value="x" name="password"`, or `SET value = 'x' WHERE name = 'password'`."""
    found = _follows(_VALUE_FIRST, text, mention.start)
    if found and meets(found[1], max(mention.name.needs, Look.MIXED)):
        return SecretSpan(*found.span(1), mention.name.kind, is_stated=True)
    return None


def _later_in_line(text: str, mention: Mention, end: int) -> Iterator[SecretSpan]:
    """Find what could be nothing but a credential, where no rule knows the syntax."""
    name = mention.name
    for found in compiled(WORD_START + LOOSE_WORD).finditer(text, mention.end, end + len(".x")):
        label = text[max(0, found.start() - _LABEL_CHARS) : found.start()]
        is_next_to_key = name.kind == "api_key" and found.start() == mention.end + 1
        may_be_chosen = is_next_to_key or name.needs < Look.MIXED
        is_chosen = may_be_chosen and is_password(found[1]) and not judged(found[1])
        needs = Look.RANDOM if label.endswith((" -k ", " -t ")) else Look.GENERATED
        if (is_chosen or look(found[1]) >= needs) and not is_about(label):
            yield SecretSpan(*found.span(1), name.kind)


def block_end(text: str, start: int, end: int) -> int:
    """Return where the list or mapping under a name ends, be it in brackets or indented."""
    limit = end + _BLOCK_CHARS
    if found := compiled(r"""["']?\s*[:=]>?\s*[\[{][^\]}]*""").match(text, end, limit):
        return found.end()
    if not compiled(r":[ \r]*\n").match(text, end):
        return end
    if not (line := _follows(rf'(?:\A|[\n"]){MARGIN}[ -]*\Z', text, start)):
        return end
    indent = min(len(line[0]) - len(line[0].rstrip(" -")), _DEEPEST_INDENT)
    deeper = rf"[^\n]*(?:\n(?>(?: *\d+\|)?) {{{indent}}}(?: |- |\r?(?=\n))[^\n]*)*"
    return end + match_length(deeper, text[end:limit])


def values_in(text: str, start: int, end: int, needs: Look) -> Iterator[SecretSpan]:
    """Find the values in a block that holds credentials under any names."""
    for entry in compiled(_ENTRY).finditer(text, start, end):
        if look(entry["value"]) >= needs and not is_about(entry["key"] or ""):
            yield SecretSpan(*entry.span("value"), "secret")
