"""Reads the effect of some programs out of their arguments, and of sed, awk and SQL texts."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from ..model.spec import Effect, worst
from ..shell import programs
from ..shell.invocations import Invocation, filter_program, input_texts
from ..shell.lexer import DEPTH_CHANGES
from ..shell.programs import names
from ..shell.syntax import Token
from . import command_rules as rules
from .files import dd_outputs, is_file, remote_host

READ, WRITE, EXTERNAL, UNKNOWN = Effect.READ, Effect.WRITE, Effect.EXTERNAL, Effect.UNKNOWN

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


def _program_texts(call: Invocation, words: list[Token]) -> list[str] | None:
    """Return the program that an option or these words give, or None if an expansion hides it."""
    options = programs.FILTERS.get(call.program) or programs.DATABASES[call.program]
    given = call.arguments.given(options)
    if any(token.expansions for token in [option.token for option in given] or words):
        return None
    return [option.value or "" for option in given] or [word.value for word in words]


def _sed(call: Invocation) -> Effect:
    texts = _program_texts(call, filter_program(call))
    return _sed_effect("\n".join(texts)) if texts else UNKNOWN


def _awk(call: Invocation) -> Effect:
    texts = _program_texts(call, filter_program(call))
    included = call.arguments.values("-i", "--include")
    if not texts or set(included) - {"inplace"}:
        return UNKNOWN
    return worst([_awk_effect("\n".join(texts)), WRITE if included else READ])


def _database(call: Invocation) -> Effect:
    local = call.program == "sqlite3"
    statements = call.arguments.operands[1:] if local else []
    texts = _program_texts(call, statements)
    if texts is None or any(word.expansions for word in statements):
        return UNKNOWN
    if not texts:
        if call.program == "psql" and call.arguments.has(("-l", "--list")):
            return READ
        inputs = [r for r in call.command.redirects if not r.writes]
        if not inputs or not all(r.is_text and r.target.literal for r in inputs):
            return UNKNOWN
    texts = [*texts, *(word.value for word in statements), *input_texts(call)]
    # Without -readonly, even a query creates the file if it is missing.
    by_uri = "".join(call.arguments.texts[:1]).endswith("?mode=ro")
    guarded = by_uri or call.arguments.has(("-readonly", "--readonly"))
    opening = WRITE if local and not guarded else READ
    return worst([opening, *(_sql_effect(text, WRITE if local else EXTERNAL) for text in texts)])


def _curl(call: Invocation) -> Effect:
    arguments = call.arguments
    methods = {method.upper() for method in arguments.values("-X", "--request")}
    headers = arguments.values("-H", "--header")
    sends = any(text.startswith("@") or "method" in text.lower() for text in headers)
    schemes = {text.partition("://")[0].lower() for text in arguments.texts if "://" in text}
    if methods - {"GET", "HEAD"} or sends or schemes - {"http", "https", "file"}:
        return EXTERNAL
    saves = any("%output" in text for text in arguments.values("-w", "--write-out"))
    return WRITE if saves else READ


def _wget(call: Invocation) -> Effect:
    outputs = call.arguments.values("-O", "--output-document")
    prints = outputs and not any(map(is_file, outputs))
    return READ if prints or call.arguments.has(("--spider",)) else WRITE


def _gh_api(call: Invocation) -> Effect:
    arguments = call.arguments
    methods = {method.upper() for method in arguments.values("-X", "--method")}
    fields = arguments.given(("-f", "-F", "--field", "--raw-field"))
    hidden = any(f.token.expansions or "=@" in (f.value or "") for f in fields)
    if hidden or methods - {"GET", "HEAD"} or arguments.has(("--input",)):
        return EXTERNAL
    if arguments.texts == ["graphql"]:
        return EXTERNAL if any("mutation" in (field.value or "") for field in fields) else READ
    return EXTERNAL if fields and not methods else READ


def _cloud(call: Invocation) -> Effect:
    verb = call.key.rpartition(" ")[2]
    if re.fullmatch(rules.CLOUD_READS, verb) and not re.fullmatch(rules.CLOUD_NOT_READS, verb):
        # An operand of `aws ... get-...` is the file to save into.
        unfamiliar = [option for option in call.arguments.options if option.value is None]
        has_operand = len(call.arguments.operands) > len(unfamiliar)
        return WRITE if call.program == "aws" and verb.startswith("get-") and has_operand else READ
    return rules.EFFECTS.get(call.key, EXTERNAL if call.arguments.subcommands else UNKNOWN)


def _copy(call: Invocation) -> Effect:
    files = call.arguments.texts + call.arguments.values("-f", "--file")
    return EXTERNAL if any(map(remote_host, files)) else WRITE


def _shell(call: Invocation) -> Effect:
    """Count a shell that is given text as a read. The commands in the text are judged apart."""
    return READ if call.shell_code and call.program != "fish" else EXTERNAL


def _python(call: Invocation) -> Effect:
    modules = call.arguments.values("-m")
    if any(option.token.expansions for option in call.arguments.given(("-c",))):
        return UNKNOWN
    return READ if modules and modules[0] in rules.PYTHON_MODULES else EXTERNAL


def _date(call: Invocation) -> Effect:
    return READ if all(text.startswith("+") for text in call.arguments.texts) else EXTERNAL


def _sysctl(call: Invocation) -> Effect:
    return EXTERNAL if any("=" in text for text in call.arguments.texts) else READ


def _service(call: Invocation) -> Effect:
    return READ if call.arguments.texts[1:] == ["status"] else EXTERNAL


def _git_config(call: Invocation) -> Effect:
    texts = call.arguments.texts
    asks = texts[:1] == ["get"] or call.arguments.has(("--get", "--get-all", "--get-regexp"))
    many = len(texts) > 1 or not all(word.literal for word in call.arguments.operands)
    return WRITE if texts == ["edit"] or (many and not asks) else READ


def _dd(call: Invocation) -> Effect:
    return WRITE if any(map(is_file, dd_outputs(call))) else READ


def _tee(call: Invocation) -> Effect:
    if any(text.startswith(rules.KERNEL_FOLDERS) for text in call.arguments.texts):
        return EXTERNAL
    return WRITE if any(map(is_file, call.arguments.texts)) else READ


def _tls_client(call: Invocation) -> Effect:
    """Count it as a read only if it has no input to send."""
    files = [redirect.target.value for redirect in call.command.inputs]
    piped = [word.value for command in call.command.upstream[:2] for word in command.words]
    return EXTERNAL if any(map(is_file, files)) or set(piped) - {"echo", "true", "Q"} else READ


def _pdftotext(call: Invocation) -> Effect:
    return READ if call.arguments.texts[1:] == ["-"] else WRITE


def _bucket_copy(call: Invocation) -> Effect:
    texts = call.arguments.texts
    return READ if texts[1:] == ["-"] and texts[0].startswith("s3://") else EXTERNAL


def _media(call: Invocation) -> Effect:
    return EXTERNAL if any("://" in word.value for word in call.words) else WRITE


def _sed_effect(script: str) -> Effect:
    start, plain = re.compile(_SED_START, re.S), re.compile(_SED_PLAIN, re.S)
    swap = re.compile(rf"[sy]([^\\\n\w\s]){_SED_PART}{_SED_PART}[gpiImM0-9]*+", re.S)
    saving = re.compile(r"[wW][^\n]++")
    effect, position = READ, 0
    while position < len(script):
        position = address.end() if (address := start.match(script, position)) else position
        if found := saving.match(script, position):
            effect = WRITE
        elif not (found := swap.match(script, position) or plain.match(script, position)):
            return UNKNOWN
        position = found.end()
    return effect


def _awk_effect(program: str) -> Effect:
    # Looked for even inside strings, because awk's slashes can be read in two ways.
    if re.search(
        r"\bsystem[\s\\]*+\(|@(?:load|include|\w++\s*+\()|/inet|\|&|\|\s*+getline", program
    ):
        return UNKNOWN
    effect, printing, depth = READ, False, 0
    tokens = re.findall(_AWK_TOKENS, "\n" + program.replace("\\\n", ""), re.S)
    strings = [token for token in tokens if token[0] == '"']
    maybe_code = strings if "/" in tokens or "#" in tokens else [s for s in strings if s[-1] != '"']
    if any(">" in text or "|" in text for text in maybe_code):
        return UNKNOWN
    for token in tokens:
        if token == "|":
            return UNKNOWN
        if token in ("print", "printf"):
            printing, depth = True, 0
        elif token in (";", "}"):
            printing = False
        elif token == ">" and printing and depth <= 0:
            effect = WRITE
        depth += DEPTH_CHANGES.get(token, 0)
    return effect


def sql_statements(text: str) -> Iterator[list[str]]:
    """Yield each statement as lower-case words and signs, without its strings and comments."""
    bare = re.sub(_SQL_NOISE, " ", text).lower()
    for statement in map(str.strip, re.split(r";|\n(?=[.\\])", bare)):
        lines = statement.split("\n", 1) if statement.startswith((".", "\\")) else [statement]
        yield from filter(None, (re.findall(r"[.\\]?\w++\+?|\S", line) for line in lines))


def _sql_effect(text: str, change: Effect) -> Effect:
    """Return the effect of some SQL. `change` is that of changing this client's database."""
    # Databases disagree on these, so what is quoted here may be a statement there.
    if re.search(r"""\\'|\$\w*+\$|["`\[#][^"`\]\n']{0,200}+'|--\S|/\*[^*]{0,200}+/\*""", text):
        return UNKNOWN
    return worst(_statement_effect(words, change) for words in sql_statements(text))


def _statement_effect(words: list[str], change: Effect) -> Effect:
    if any(word[0] == "\\" for word in words[1:]) or {"load_extension", "edit"} & set(words):
        return UNKNOWN
    if words[0][0] in ".\\":
        plain = re.fullmatch(_CLIENT_READS, words[0]) and "`" not in words
        return READ if plain else UNKNOWN
    if words[0] == "pragma" and "=" not in words and words[1:2] and words[1] in _SQL_PRAGMAS:
        return READ
    called = {word for word, after in pairwise(words) if after == "("}
    strange = any(word not in _SQL_CALLS and re.search(r'[\w"`]', word) for word in called)
    changes = words[0] != "show" and not _SQL_CHANGES.isdisjoint(words)
    return READ if words[0] in _SQL_READS and not strange and not changes else change


READERS: dict[str, Callable[[Invocation], Effect]] = programs.spread(
    {
        "sed": _sed,
        "awk": _awk,
        "sqlite3, psql, mysql": _database,
        "curl": _curl,
        "wget": _wget,
        "gh api": _gh_api,
        "aws, gcloud, az, doctl": _cloud,
        "rsync, tar": _copy,
        "sh, bash, zsh, dash, ksh, ash": _shell,
        "python": _python,
        "date": _date,
        "sysctl": _sysctl,
        "service": _service,
        "git config": _git_config,
        "dd": _dd,
        "pdftotext": _pdftotext,
        "aws s3 cp": _bucket_copy,
        "tee": _tee,
        "openssl s_client": _tls_client,
        "ffmpeg": _media,
    }
)
