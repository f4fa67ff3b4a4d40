"""Reads the effect of some programs out of their arguments, with one function for each."""

import re
from collections.abc import Callable

from ..model.spec import Effect, worst
from ..shell import programs
from ..shell.calls import Invocation, filter_program, input_texts
from ..shell.syntax import Token
from . import command_rules as rules
from .files import dd_outputs, is_file, remote_host
from .languages import awk_effect, sed_effect, sql_effect

READ, WRITE, EXTERNAL, UNKNOWN = Effect.READ, Effect.WRITE, Effect.EXTERNAL, Effect.UNKNOWN


def _program_texts(call: Invocation, words: list[Token]) -> list[str] | None:
    """Return the program that an option or these words give, or None if an expansion hides it."""
    options = programs.FILTERS.get(call.program) or programs.DATABASES[call.program]
    given = call.arguments.given(options)
    if any(token.expansions for token in [option.token for option in given] or words):
        return None
    return [option.value or "" for option in given] or [word.value for word in words]


def _sed(call: Invocation) -> Effect:
    texts = _program_texts(call, filter_program(call))
    return sed_effect("\n".join(texts)) if texts else UNKNOWN


def _awk(call: Invocation) -> Effect:
    texts = _program_texts(call, filter_program(call))
    included = call.arguments.values("-i", "--include")
    if not texts or set(included) - {"inplace"}:
        return UNKNOWN
    return worst([awk_effect("\n".join(texts)), WRITE if included else READ])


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
    return worst([opening, *(sql_effect(text, WRITE if local else EXTERNAL) for text in texts)])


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
    """Return the commands in its text are calls of their own, so the shell itself adds nothing."""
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
