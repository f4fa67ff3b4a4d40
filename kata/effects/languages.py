"""Works out the effect of a program in sed, awk or SQL."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..model.spec import Effect, worst
from ..shell.lexer import DEPTH_CHANGES
from ..shell.programs import names

_SED_ADDRESS = r"(?:[0-9]++(?:~[0-9]++)?|\$|[+~][0-9]++|/(?:[^/\\\n]|\\.)*+/[IM]*+)"
_SED_START = rf"[\s;]*+(?:{_SED_ADDRESS}(?:\s*+,\s*+{_SED_ADDRESS})?)?[\s!]*+"
_SED_PLAIN = r"[{}=dDgGhHnNpPxzF]|[lqQ] *+[0-9]*+|[:btT] *+[\w-]*+|[#aicrR](?:[^\\\n]|\\.)*+|\Z"
_SED_PART = r"(?:(?!\1)[^\\\n]|\\.)*+\1"
_AWK_TOKENS = (
    r""""(?:[^"\\\n]|\\.)*+"?|(?<=[~(,{};!&|\n])[ ]*+/(?:[^/\\\n]|\\.)++/|\w++|\|\||>=|."""
)
_SQL_NOISE = r"""'(?:[^']|'')*+'?|--[^\n]*+|/\*(?!!)(?:[^*]|\*(?!/))*+(?:\*/)?"""
_SQL_READS = names("select show explain describe desc with values table")
_SQL_CHANGES = names(
    "insert update delete merge replace into create drop alter truncate lock call copy grant"
)
# Words that may stand before a parenthesis in a query that only reads.
_SQL_CALLS = names(
    """count sum avg min max round abs length lower upper coalesce cast now version date date_trunc
    strftime substr substring concat extract to_char group_concat string_agg array_agg row_number
    pg_size_pretty pg_database_size pg_relation_size pg_total_relation_size current_database
    in as on and or not from join where exists over select using values distinct filter by"""
)
_SQL_PRAGMAS = names("table_info index_list foreign_key_list integrity_check quick_check")
_CLIENT_READS = r"\\(?:[dl]\w*\+?|x|conninfo)|\.(?:tables|schema|indexes|headers|mode|dump)"


def sed_effect(script: str) -> Effect:
    start, plain = re.compile(_SED_START, re.S), re.compile(_SED_PLAIN, re.S)
    swap = re.compile(rf"[sy]([^\\\n\w\s]){_SED_PART}{_SED_PART}[gpiImM0-9]*+", re.S)
    saving = re.compile(r"[wW][^\n]++")
    effect, position = Effect.READ, 0
    while position < len(script):
        position = address.end() if (address := start.match(script, position)) else position
        if found := saving.match(script, position):
            effect = Effect.WRITE
        elif not (found := swap.match(script, position) or plain.match(script, position)):
            return Effect.UNKNOWN
        position = found.end()
    return effect


def awk_effect(program: str) -> Effect:
    # Looked for even inside strings, because awk's slashes can be read in two ways.
    if re.search(
        r"\bsystem[\s\\]*+\(|@(?:load|include|\w++\s*+\()|/inet|\|&|\|\s*+getline", program
    ):
        return Effect.UNKNOWN
    effect, printing, depth = Effect.READ, False, 0
    tokens = re.findall(_AWK_TOKENS, "\n" + program.replace("\\\n", ""), re.S)
    strings = [token for token in tokens if token[0] == '"']
    doubtful = strings if "/" in tokens or "#" in tokens else [s for s in strings if s[-1] != '"']
    if any(">" in text or "|" in text for text in doubtful):
        return Effect.UNKNOWN
    for token in tokens:
        if token == "|":
            return Effect.UNKNOWN
        if token in ("print", "printf"):
            printing, depth = True, 0
        elif token in (";", "}"):
            printing = False
        elif token == ">" and printing and depth <= 0:
            effect = Effect.WRITE
        depth += DEPTH_CHANGES.get(token, 0)
    return effect


def sql_statements(text: str) -> Iterator[list[str]]:
    """Yield each statement as lower-case words and signs, without its strings and comments."""
    bare = re.sub(_SQL_NOISE, " ", text).lower()
    for statement in map(str.strip, re.split(r";|\n(?=[.\\])", bare)):
        lines = statement.split("\n", 1) if statement.startswith((".", "\\")) else [statement]
        yield from filter(None, (re.findall(r"[.\\]?\w++\+?|\S", line) for line in lines))


def sql_effect(text: str, change: Effect) -> Effect:
    """Return the effect of some SQL. `change` is that of changing this client's database."""
    # Databases disagree on these, so what is quoted here may be a statement there.
    if re.search(r"""\\'|\$\w*+\$|["`\[#][^"`\]\n']{0,200}+'|--\S|/\*[^*]{0,200}+/\*""", text):
        return Effect.UNKNOWN
    return worst(_statement_effect(words, change) for words in sql_statements(text))


def _statement_effect(words: list[str], change: Effect) -> Effect:
    if any(word[0] == "\\" for word in words[1:]) or {"load_extension", "edit"} & set(words):
        return Effect.UNKNOWN
    if words[0][0] in ".\\":
        plain = re.fullmatch(_CLIENT_READS, words[0]) and "`" not in words
        return Effect.READ if plain else Effect.UNKNOWN
    if words[0] == "pragma" and "=" not in words and words[1:2] and words[1] in _SQL_PRAGMAS:
        return Effect.READ
    called = {word for word, after in pairwise(words) if after == "("}
    strange = any(word not in _SQL_CALLS and re.search(r'[\w"`]', word) for word in called)
    changes = words[0] != "show" and not _SQL_CHANGES.isdisjoint(words)
    return Effect.READ if words[0] in _SQL_READS and not strange and not changes else change
