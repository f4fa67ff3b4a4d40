"""The effect of a shell command: the worst of everything that it runs and redirects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from ..model.spec import Effect, worst
from ..shell import programs
from ..shell.cache import remembered
from ..shell.calls import Call, calls, input_texts
from ..shell.places import filter_program, is_code_variable
from ..shell.syntax import Redirect, Token
from . import command_rules as rules
from .expansions import Expansions
from .files import is_file, is_socket, remote_host
from .languages import awk_effect, sed_effect, sql_effect

READ, WRITE, EXTERNAL, UNKNOWN = Effect.READ, Effect.WRITE, Effect.EXTERNAL, Effect.UNKNOWN
_PROGRAMS = {key.partition(" ")[0] for key in rules.EFFECTS} | set(rules.VERSION_OPTIONS)


@remembered
def command_effect(command: str) -> Effect:
    found, error = calls(command)
    if error:
        return UNKNOWN
    expansions = Expansions(found)
    return worst(effect for call in found for effect in _effects(call, expansions))


def _effects(call: Call, expansions: Expansions) -> Iterator[Effect]:
    yield from map(_redirect_effect, call.command.redirects)
    for name, token in (*call.command.bindings, *call.settings):
        if is_code_variable(name) and not re.fullmatch(rules.HARMLESS_SETTINGS, token.value):
            yield EXTERNAL if token.literal and name == "PYTHONPATH" else UNKNOWN
    if call.command.function:
        yield UNKNOWN  # It stays defined in Hermes's shell, where it may stand in for a reader.
    yield call_effect(call, expansions)


def call_effect(call: Call, expansions: Expansions) -> Effect:
    """The effect of the program alone: not of its redirections, nor of what it wraps."""
    if not call.words:
        return READ
    if call.by_path or not call.program:
        return EXTERNAL if call.words[0].literal else UNKNOWN
    if _asks_about_itself(call):
        return READ
    base = _base_effect(call)
    return worst([base, *_option_effects(call), *_operand_effects(call, base, expansions)])


def _redirect_effect(redirect: Redirect) -> Effect:
    if redirect.is_text:
        return READ
    if is_socket(redirect.target.value):
        return EXTERNAL
    piped = redirect.target.value.startswith(">(")
    return WRITE if redirect.writes and is_file(redirect.target.value) and not piped else READ


def _asks_about_itself(call: Call) -> bool:
    if len(call.words) != 2 or call.program not in _PROGRAMS or call.program == "source":
        return False
    option = call.words[1].value
    if option == "--help":
        return call.program in programs.SUBCOMMANDS or rules.EFFECTS.get(call.key) is WRITE
    return option == "--version" or option in rules.VERSION_OPTIONS.get(call.program, ())


def _base_effect(call: Call) -> Effect:
    arguments = call.arguments
    if arguments.uncertain or not all(word.literal for word in arguments.subcommands):
        return UNKNOWN
    if _only_looks(call):
        return READ
    if special := _SPECIAL.get(call.key) or _SPECIAL.get(call.program):
        return special(call)
    return rules.EFFECTS.get(call.key, UNKNOWN)


def _only_looks(call: Call) -> bool:
    looking = rules.READ_OPTIONS.get(call.key)
    if not looking:
        return False
    options = call.arguments.options
    undone = any(o.name.startswith("--no-") and "--" + o.name[5:] in looking for o in options)
    return not undone and any(o.name in looking and o.value != "false" for o in options)


def _option_effects(call: Call) -> Iterator[Effect]:
    raising = [table for key in call.arguments.keys if (table := rules.RAISING_OPTIONS.get(key))]
    harmless = rules.HARMLESS_OPTIONS.get(call.key)
    for name, value, *_ in call.arguments.options:
        raised = [table[name] for table in raising if name in table]
        if harmless is not None:
            raised = raised or [READ if name in harmless else UNKNOWN]
        elif name.startswith("--") and name not in call.arguments.valued:
            raised += [e for table in raising for full, e in table.items() if full.startswith(name)]
        discarded = value is not None and not is_file(value) and call.program == "curl"
        yield from (effect for effect in raised if not (discarded and effect is WRITE))
    if call.program == "git":
        yield from _git_settings(call)


def _git_settings(call: Call) -> Iterator[Effect]:
    harmless = r"(?i)(?:color|user|advice)\..*|core\.(?:quotepath.*|pager=cat)"
    before = call.arguments.subcommands[0].start if call.arguments.subcommands else -1
    for option in call.arguments.given(("-c",)):
        if option.token.start < before and not re.fullmatch(harmless, option.value or ""):
            yield UNKNOWN
    if any(text.startswith("ext::") for text in call.arguments.texts):
        yield UNKNOWN


def _operand_effects(call: Call, base: Effect, expansions: Expansions) -> Iterator[Effect]:
    arguments = call.arguments
    if limit := rules.MOST_OPERANDS.get(call.key):
        count = sum(2 if expansions.may_be_many(word) else 1 for word in arguments.operands)
        if count > limit[0] and not arguments.has(rules.LISTING_OPTIONS.get(call.key, ())):
            yield limit[1]
    if any(word.expansions for word in call.shell_code) or (call.runs_input and base is READ):
        yield UNKNOWN
    if all(word.literal for word in call.words):
        return
    own = call.words[1:] if not call.wraps else [option.token for option in arguments.options]
    if call.key in rules.QUERYING and any(map(expansions.carries_data, own)):
        yield EXTERNAL
    if _options_matter(call, base) and expansions.may_add_options(call):
        yield UNKNOWN


def _options_matter(call: Call, base: Effect) -> bool:
    if call.program in ("printf", "date") or call.wraps:
        return False
    tables = (rules.RAISING_OPTIONS, rules.HARMLESS_OPTIONS, rules.READ_OPTIONS, _SPECIAL)
    listed = any(key in table for key in call.arguments.keys for table in tables)
    return listed or call.program in programs.RUN_OPTIONS or base is EXTERNAL


def _program_texts(call: Call, words: list[Token]) -> list[str] | None:
    """The program that an option or else these words give. None if an expansion hides it."""
    options = programs.FILTERS.get(call.program) or programs.DATABASES[call.program]
    given = call.arguments.given(options)
    if any(token.expansions for token in [option.token for option in given] or words):
        return None
    return [option.value or "" for option in given] or [word.value for word in words]


def _sed(call: Call) -> Effect:
    texts = _program_texts(call, filter_program(call))
    return sed_effect("\n".join(texts)) if texts else UNKNOWN


def _awk(call: Call) -> Effect:
    texts = _program_texts(call, filter_program(call))
    included = call.arguments.values("-i", "--include")
    if not texts or set(included) - {"inplace"}:
        return UNKNOWN
    return worst([awk_effect("\n".join(texts)), WRITE if included else READ])


def _database(call: Call) -> Effect:
    local = call.program == "sqlite3"
    statements = call.arguments.operands[1:] if local else []
    texts = _program_texts(call, statements)
    if texts is None or any(word.expansions for word in statements):
        return UNKNOWN
    if not texts:
        if call.program == "psql" and call.arguments.has(("-l", "--list")):
            return READ
        inputs = call.command.inputs
        if not inputs or not all(r.is_text and r.target.literal for r in inputs):
            return UNKNOWN
    texts = [*texts, *(word.value for word in statements), *input_texts(call)]
    # Without -readonly, even a query creates the file if it is missing.
    opening = WRITE if local and not call.arguments.has(("-readonly", "--readonly")) else READ
    return worst([opening, *(sql_effect(text, WRITE if local else EXTERNAL) for text in texts)])


def _curl(call: Call) -> Effect:
    arguments = call.arguments
    methods = {method.upper() for method in arguments.values("-X", "--request")}
    headers = arguments.values("-H", "--header")
    sends = any(text.startswith("@") or "method" in text.lower() for text in headers)
    schemes = {text.partition("://")[0].lower() for text in arguments.texts if "://" in text}
    if methods - {"GET", "HEAD"} or sends or schemes - {"http", "https", "file"}:
        return EXTERNAL
    return (
        WRITE if any("%output" in text for text in arguments.values("-w", "--write-out")) else READ
    )


def _wget(call: Call) -> Effect:
    outputs = call.arguments.values("-O", "--output-document")
    prints = outputs and not any(map(is_file, outputs))
    return READ if prints or call.arguments.has(("--spider",)) else WRITE


def _gh_api(call: Call) -> Effect:
    arguments = call.arguments
    methods = {method.upper() for method in arguments.values("-X", "--method")}
    fields = arguments.given(("-f", "-F", "--field", "--raw-field"))
    hidden = any(f.token.expansions or "=@" in (f.value or "") for f in fields)
    if hidden or methods - {"GET", "HEAD"} or arguments.has(("--input",)):
        return EXTERNAL
    if arguments.texts == ["graphql"]:
        return EXTERNAL if any("mutation" in (field.value or "") for field in fields) else READ
    return EXTERNAL if fields and not methods else READ


def _cloud(call: Call) -> Effect:
    verb = call.key.rpartition(" ")[2]
    if re.fullmatch(rules.CLOUD_READS, verb) and not re.fullmatch(rules.CLOUD_NOT_READS, verb):
        # An operand of `aws ... get-...` is the file to save into.
        saves = call.program == "aws" and verb.startswith("get-") and call.arguments.operands
        return WRITE if saves else READ
    return rules.EFFECTS.get(call.key, EXTERNAL if call.arguments.subcommands else UNKNOWN)


def _copy(call: Call) -> Effect:
    files = call.arguments.texts + call.arguments.values("-f", "--file")
    return EXTERNAL if any(map(remote_host, files)) else WRITE


def _shell(call: Call) -> Effect:
    """The commands in its text are calls of their own, so the shell itself adds nothing."""
    return READ if call.shell_code and call.program != "fish" else EXTERNAL


def _python(call: Call) -> Effect:
    modules = call.arguments.values("-m")
    if any(option.token.expansions for option in call.arguments.given(("-c",))):
        return UNKNOWN
    return READ if modules and modules[0] in rules.PYTHON_MODULES else EXTERNAL


def _date(call: Call) -> Effect:
    return READ if all(text.startswith("+") for text in call.arguments.texts) else EXTERNAL


def _sysctl(call: Call) -> Effect:
    return EXTERNAL if any("=" in text for text in call.arguments.texts) else READ


def _service(call: Call) -> Effect:
    return READ if call.arguments.texts[1:] == ["status"] else EXTERNAL


def _git_config(call: Call) -> Effect:
    return WRITE if call.arguments.texts[:1] == ["edit"] else READ


def _dd(call: Call) -> Effect:
    outputs = [text[3:] for text in call.arguments.texts if text.startswith("of=")]
    return WRITE if any(map(is_file, outputs)) else READ


def _media(call: Call) -> Effect:
    return EXTERNAL if any("://" in word.value for word in call.words) else WRITE


_SPECIAL: dict[str, Callable[[Call], Effect]] = programs.spread(
    {
        "sed": _sed,
        "awk": _awk,
        "sqlite3|psql|mysql": _database,
        "curl": _curl,
        "wget": _wget,
        "gh api": _gh_api,
        "aws|gcloud|az|doctl": _cloud,
        "rsync|tar": _copy,
        "sh|bash|zsh|dash|ksh|ash": _shell,
        "python": _python,
        "date": _date,
        "sysctl": _sysctl,
        "service": _service,
        "git config": _git_config,
        "dd": _dd,
        "ffmpeg": _media,
    }
)
