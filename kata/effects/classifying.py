"""Works out the effect of a tool call or a shell command, and what it runs as code."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from types import MappingProxyType

from ..model.spec import Effect, worst
from ..shell import programs
from ..shell.arguments import Option
from ..shell.invocations import Invocation, calls, is_code_variable, scripts
from ..shell.syntax import PieceKind, Redirect, remembered
from . import command_rules as rules
from . import tool_rules
from .expansions import Expansions
from .files import is_file, is_socket, normal, remote_host, with_folders
from .readers import READERS

READ, WRITE, EXTERNAL, UNKNOWN = Effect.READ, Effect.WRITE, Effect.EXTERNAL, Effect.UNKNOWN
_PROGRAMS = {key.partition(" ")[0] for key in rules.EFFECTS} | set(rules.VERSION_OPTIONS)


def classify(
    tool: str, args: Mapping[str, object], overrides: Mapping[str, Effect] = MappingProxyType({})
) -> Effect:
    """Return a call's effect. An override wins: by the tool's name, else by the first glob."""
    for glob in (tool, *overrides):
        if glob in overrides and (glob == tool or fnmatchcase(tool, glob)):
            return overrides[glob]
    raised = [e for name, e in tool_rules.RAISING_ARGUMENTS.get(tool, {}).items() if args.get(name)]
    return worst([_own_effect(tool, args), *raised])


def _own_effect(tool: str, args: Mapping[str, object]) -> Effect:
    if name := shell_argument(tool):
        command = args.get(name)
        return _command_effect(command) if isinstance(command, str) else UNKNOWN
    action = args.get("action")
    if isinstance(action, str) and action in tool_rules.READ_ACTIONS.get(tool, ()):
        return READ
    return tool_rules.EFFECTS.get(tool, UNKNOWN)


def shell_argument(tool: str) -> str | None:
    """Return the name of the argument that a shell runs."""
    return tool_rules.SHELL_ARGUMENTS.get(tool)


def code_arguments(tool: str) -> tuple[str, ...]:
    """Return the names of the arguments that something other than a shell runs."""
    return tool_rules.CODE_ARGUMENTS.get(tool, ())


@remembered
def scripts_run(command: str) -> tuple[str, ...]:
    """Return the files that a command executes, as normalised paths with `cd` followed."""
    placed = with_folders(calls(command).calls, ".")
    # What follows `::` names a test inside the file.
    found = (
        normal(word.value.partition("::")[0], folder)
        for call, folder in placed
        for word in scripts(call)
    )
    return tuple(dict.fromkeys(found))


@remembered
def _command_effect(command: str) -> Effect:
    """Return the worst effect of all that a command runs and redirects."""
    found, error, _ = calls(command)
    if error:
        return UNKNOWN
    expansions = Expansions(found)
    effects = [effect for call in found for effect in _effects(call, expansions)]
    left_running = any(stage.background for c in found for stage in c.command.stage.outwards())
    if left_running and not any(call.program == "wait" for call in found):
        effects.append(EXTERNAL)
    return worst(effects)


def _effects(call: Invocation, expansions: Expansions) -> Iterator[Effect]:
    yield from map(_redirect_effect, call.command.redirects)
    for name, token in (*call.command.bindings, *call.settings):
        if is_code_variable(name) and not re.fullmatch(rules.HARMLESS_SETTINGS, token.value):
            yield EXTERNAL if token.literal and name == "PYTHONPATH" else UNKNOWN
    if _sets_by_name(call):
        yield UNKNOWN
    if call.command.function:
        yield UNKNOWN  # It stays defined in Hermes's shell, where it may stand in for a reader.
    yield call_effect(call, expansions)


def _sets_by_name(call: Invocation) -> bool:
    """Say whether a builtin may set a variable such as PATH, or run code in a subscript."""
    words = [token for _, token in call.command.bindings]
    if call.program in rules.NAME_TAKERS:
        words += call.words
        if any(is_code_variable(text) for text in call.arguments.texts):
            return call.program not in ("test", "[", "[[")
    texts = ("".join(p.text for p in word.pieces if p.kind is PieceKind.TEXT) for word in words)
    return any("[" in text and ("$(" in text or "`" in text) for text in texts)


def call_effect(call: Invocation, expansions: Expansions) -> Effect:
    """Return the effect of the program alone: not of its redirections, nor of what it wraps."""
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
    to_kernel = redirect.writes and redirect.target.value.startswith(rules.KERNEL_FOLDERS)
    if to_kernel or is_socket(redirect.target.value):
        return EXTERNAL
    piped = redirect.target.value.startswith(">(")
    return WRITE if redirect.writes and is_file(redirect.target.value) and not piped else READ


def _asks_about_itself(call: Invocation) -> bool:
    """Say whether a known program is only asked for its help or its version."""
    if len(call.words) != 2 or call.program not in _PROGRAMS or call.program == "source":
        return False
    option = call.words[1].value
    if option == "--help":
        return call.program in programs.SUBCOMMANDS or rules.EFFECTS.get(call.key) is WRITE
    return option == "--version" or option in rules.VERSION_OPTIONS.get(call.program, ())


def _base_effect(call: Invocation) -> Effect:
    arguments = call.arguments
    if arguments.uncertain or not all(word.literal for word in arguments.subcommands):
        return UNKNOWN
    if _only_looks(call):
        return READ
    if special := READERS.get(call.key) or READERS.get(call.program):
        return special(call)
    is_module = call.parent and call.parent.program == "python"
    return rules.EFFECTS.get(call.key, EXTERNAL if is_module else UNKNOWN)


def _only_looks(call: Invocation) -> bool:
    """Say whether an option such as `--dry-run` makes a read of it."""
    looking = rules.READ_OPTIONS.get(call.key)
    if not looking:
        return False
    options = call.arguments.options
    is_negated = any(
        o.name.startswith("--no-") and o.name.replace("no-", "", 1) in looking for o in options
    )
    reaches_out = any(text.startswith("+") or remote_host(text) for text in call.arguments.texts)
    is_given = any(o.name in looking and o.value != "false" for o in options)
    return is_given and not (is_negated or reaches_out)


def _option_effects(call: Invocation) -> Iterator[Effect]:
    """Yield what its options add to a program's effect, as `--output` adds a write."""
    raising = [table for key in call.arguments.keys if (table := rules.RAISING_OPTIONS.get(key))]
    harmless = rules.HARMLESS_OPTIONS.get(call.key)
    for name, value, _, offset in call.arguments.options if raising or harmless else ():
        # A value may be an option after all, in a version where the one before it takes none.
        spelled = (name, value.partition("=")[0]) if value and not offset else (name,)
        raised = [table[each] for table in raising for each in spelled if each in table]
        if harmless is not None:
            raised = raised or [READ if name in harmless else UNKNOWN]
        elif name.startswith("--") and name not in call.arguments.valued:
            raised += [e for table in raising for full, e in table.items() if full.startswith(name)]
        discarded = value is not None and not is_file(value) and call.program == "curl"
        yield from (effect for effect in raised if not (discarded and effect is WRITE))
    is_plain_wrapper = call.wraps and rules.EFFECTS.get(call.key) is READ
    if call.program == "git":
        yield from _git_settings(call)
    elif is_plain_wrapper and any(map(_may_take_value, call.arguments.options)):
        yield UNKNOWN


def _may_take_value(option: Option) -> bool:
    """Say whether an unfamiliar option may take the next word, so that another program runs."""
    is_unfamiliar = option.name.startswith("--") and option.name not in programs.SWITCHES
    return is_unfamiliar and option.value is None


def _git_settings(call: Invocation) -> Iterator[Effect]:
    harmless = r"(?i)(?:color|user|advice)\..*|core\.(?:quotepath.*|pager=cat)"
    before = call.arguments.subcommands[0].start if call.arguments.subcommands else -1
    for option in call.arguments.given(("-c",)):
        if option.token.start < before and not re.fullmatch(harmless, option.value or ""):
            yield UNKNOWN
    if any(text.startswith("ext::") for text in call.arguments.texts):
        yield UNKNOWN


def _operand_effects(call: Invocation, base: Effect, expansions: Expansions) -> Iterator[Effect]:
    """Yield what its operands add, by their number or by what an expansion may hold."""
    arguments = call.arguments
    if limit := rules.MOST_OPERANDS.get(call.key):
        most, effect = limit
        spreading = [word for word in arguments.operands if expansions.may_be_many(word)]
        has_more = len(arguments.operands) + len(spreading) > most
        if has_more and not arguments.has(rules.LISTING_OPTIONS.get(call.key, ())):
            yield effect
    if any(word.expansions for word in call.shell_code) or (call.runs_input and base is READ):
        yield UNKNOWN
    if all(word.literal for word in call.words):
        return
    if call.key in rules.QUERYING and any(map(expansions.carries_data, call.words[1:])):
        yield EXTERNAL
    if _options_matter(call) and expansions.may_add_options(call):
        yield UNKNOWN


def _options_matter(call: Invocation) -> bool:
    """Say whether some option could change the program's effect."""
    if call.program in ("printf", "date", "python", "tee"):
        return False
    tables = (rules.RAISING_OPTIONS, rules.READ_OPTIONS, rules.MOST_OPERANDS, READERS)
    listed = any(key in table for key in call.arguments.keys for table in tables)
    return listed or call.wraps or call.program in programs.RUN_OPTIONS
