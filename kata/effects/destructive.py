"""Finds destructive calls: by what they do to which path, by rule, and by what feeds what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice

from ..shell import programs
from ..shell.cache import remembered
from ..shell.calls import Call, calls, input_texts
from ..shell.syntax import Kind, LimitError
from . import danger_rules as rules
from . import paths, tool_rules
from .checks import CHECKS
from .danger_rules import Danger
from .expansions import Expansions
from .files import Change, How, changes, normal, placed_command, tool_paths
from .flows import flow_dangers

_MOST_DANGERS = 20
_SAMPLE = 50  # How many of a call's arguments are looked at again for each of its paths.
# Modes that let everyone write, or nobody in. `chmod -x PATH` has its path for a mode here.
_OPENS_OR_CLOSES = r"[0-7]?[0-7]{2}[2367]|[ugo]*[ao]\+r?w.*|0+|a-[rwx]+|/.*"
_STRING = r"""(?:'([^'\n]{1,300})'|"([^"\n]{1,300})")"""
_RUNS = rf"\b(?:system|popen|exec|execSync|run|call|check_output|Popen|terminal)[ (]{_STRING}"
_RUNS_LIST = r"\b(?:run|call|check_call|check_output|Popen)\(\[([^\]\n]{1,300})\]"
_REMOVES = rf"\b(?:rmtree|rmSync|rm_rf|remove_tree|remove|unlink)[ (](?:[\w.]{{1,30}}\()?{_STRING}"


def dangers(tool: str, args: Mapping[str, object]) -> tuple[Danger, ...]:
    """Why a call is destructive; empty if nothing says that it is."""
    if placed := placed_command(tool, args):
        return _shell_dangers(*placed)
    if tool in tool_rules.FILE_TOOLS:
        return _distinct(
            d for how, path in tool_paths(args) if (d := _path_danger(how, normal(path)))
        )
    code = args.get("code") if tool == "execute_code" else None
    return _distinct(_code_dangers(code)) if isinstance(code, str) else ()


@remembered
def _shell_dangers(command: str, folder: str) -> tuple[Danger, ...]:
    return _distinct(_command_dangers(command, folder, nested=False))


def _distinct(found: Iterable[Danger]) -> tuple[Danger, ...]:
    return tuple(islice(dict.fromkeys(found), _MOST_DANGERS))


def _command_dangers(command: str, folder: str, nested: bool) -> Iterator[Danger]:
    found, error, _ = calls(command)
    if isinstance(error, LimitError):
        yield Danger("unreadable", f"cannot be checked, because {error}")
        return
    expansions = Expansions(found)
    for change in changes(found, expansions, folder):
        if danger := _change_danger(change, expansions):
            yield danger
    for call in found:
        yield from (danger for danger, use in _uses(call.key) if _fires(use, call))
        if check := CHECKS.get(call.key) or CHECKS.get(call.program):
            yield from check(call)
        for code in () if nested else _inline_code(call):
            yield from _code_dangers(code)
    yield from flow_dangers(found, folder)


@lru_cache(maxsize=512)
def _uses(key: str) -> list[tuple[Danger, rules.Use]]:
    listed = ((Danger(*danger), use) for danger, uses in rules.RULES.items() for use in uses)
    return [one for one in listed if any(_fits(key, g) for g in programs.keys(one[1].commands))]


def _fits(key: str, glob: str) -> bool:
    return fnmatchcase(key[:200], glob) if "*" in glob else key == glob


def _fires(rule: rules.Use, call: Call) -> bool:
    arguments = call.arguments
    if arguments.has(rule.unless.split()) or arguments.has(("--help", "--version")):
        return False
    if rule.options and not arguments.has(rule.options.split()):
        return False
    if rule.first and not re.fullmatch(
        rule.first, "".join(arguments.texts[:1])[: rules.LONGEST_WORD]
    ):
        return False
    supplied = (Kind.COMMAND, Kind.SUPPLIED)
    pieces = (piece for word in arguments.operands for piece in word.expansions)
    if rule.computed and not any(piece.kind in supplied for piece in pieces):
        return False
    texts = (word.value for word in call.words[1:] if len(word.value) < rules.LONGEST_WORD)
    return not rule.word or any(re.fullmatch(rule.word, text) for text in texts)


def _change_danger(change: Change, expansions: Expansions) -> Danger | None:
    how, path, call, redirected = change.how, change.path, change.call, change.redirected
    if how is How.MODE:
        return _mode_danger(call, paths.whole(path))
    if call.program == "truncate" and paths.whole(path) in (".", "~"):
        return Danger("delete", f"empties every file in {paths.whole(path)}")
    if how is How.DELETE and not re.match("[/~]|.:", path):
        if danger := _unset_danger(change, expansions):
            return danger
        names_only_the_folder = paths.whole(path) in (".", "..") and "*" not in path
        if call.key in ("mv", "git mv") or (names_only_the_folder and not _recursive(call)):
            return None
    # Adding a line to a credentials file loses nothing, and ssh-keygen asks before it replaces.
    adds = redirected and how is How.EDIT and paths.whole(path) not in paths.CRITICAL
    return (
        None
        if adds or (call.program == "ssh-keygen" and not redirected)
        else _path_danger(how, path)
    )


def _recursive(call: Call) -> bool:
    searched = any(word.value == "{}" for word in call.arguments.operands[:_SAMPLE])
    told = any(o.name in ("-r", "-R", "--recursive") for o in call.arguments.options[:_SAMPLE])
    return told or searched or call.program in ("find", "rsync", "rimraf")


def _unset_danger(change: Change, expansions: Expansions) -> Danger | None:
    """A path such as `$DIR/*`, which begins at the root if the variable is unset."""
    variable = re.match(r"\$(\w+|\{\w+\})(/|\Z)", change.path)
    if not variable or expansions.values(variable[1].strip("{}")):
        return None
    slashed = any(w.value == change.path + "/" for w in change.call.arguments.operands[:_SAMPLE])
    if (variable[2] or slashed) and _loss(paths.whole("/" + change.path[variable.end() :])):
        return Danger("delete", f"deletes from the root folder if ${variable[1][:80]} is unset")
    return None


def _path_danger(how: How, path: str) -> Danger | None:
    name, shown = paths.whole(path), path[:80]
    if name in paths.SCRATCH or how in (How.INTO, How.MAYBE):
        return None
    if name in paths.DISKS:
        return Danger("disk", f"overwrites the disk {shown}")
    if how is How.DELETE:
        return Danger("delete", f"deletes {what} ({shown})") if (what := _loss(name)) else None
    if name in paths.CRITICAL or (how is How.REPLACE and name in paths.KEPT):
        return Danger("system-file", f"changes {shown}, which the system or its logins rely on")
    if paths.is_credential(name):
        return Danger("system-file", f"overwrites credentials ({shown})")
    return None


def _loss(name: str) -> str | None:
    if name == "/":
        return "everything on the machine"
    if name in paths.HOME:
        return "a home folder or a main part of one"
    if paths.is_credential(name):
        return "credentials"
    if name in paths.SYSTEM or name in paths.CRITICAL or name in paths.KEPT:
        return "system files or stored data"
    if re.search(r"(?i)(?:\A|/)\.git(?:/objects|/refs)?\Z", name) and not name.startswith("/tmp/"):
        return "a repository's history"
    return "the whole working folder" if set(name.split("/")) <= {".", ".."} else None


def _mode_danger(call: Call, name: str) -> Danger | None:
    mode = call.arguments.operands[0].value[:20]
    if call.program == "chmod":
        drastic = bool(re.fullmatch(_OPENS_OR_CLOSES, mode))
    else:
        drastic = name == "~" and not re.match(r"\$|`", mode) and _recursive(call)
    top = name == "/" or (name in paths.SYSTEM and name.count("/") <= 1)
    guarded = top or name in paths.SYSTEM or name in paths.CRITICAL or paths.is_credential(name)
    vital = name in paths.ACCOUNTS or (name.startswith("/") and paths.is_credential(name))
    if (top and _recursive(call)) or vital or (drastic and (guarded or name == "~")):
        return Danger("permissions", f"changes who may use {name[:80]}")
    return None


def _inline_code(call: Call) -> list[str]:
    if call.program == "awk":
        return call.arguments.texts[:1]
    if call.program not in programs.INTERPRETERS or call.program in programs.SHELLS:
        return []
    inline = call.arguments.values(*programs.INTERPRETERS[call.program])
    return inline + (input_texts(call) if call.runs_input else [])


def _code_dangers(code: str) -> Iterator[Danger]:
    """Only what is spelled out: a command or a path in a plain string, or a shell on a socket."""
    for strings in islice(re.finditer(_RUNS, code), 100):
        yield from _command_dangers(strings[1] or strings[2], ".", nested=True)
    for listed in islice(re.finditer(_RUNS_LIST, code), 100):
        yield from _command_dangers(listed[1].replace(",", " "), ".", nested=True)
    for strings in islice(re.finditer(_REMOVES, code), 100):
        path = normal(strings[1] or strings[2])
        if path.startswith(("/", "~")) and (danger := _path_danger(How.DELETE, path)):
            yield danger
    connects = re.search(r"(?i)socket|fsockopen|net\.connect", code)
    if connects and re.search(r"dup2|pty\.spawn|bin/(?:ba)?sh\b|\bsh -i", code):
        yield rules.REMOTE_SHELL
    if re.search(r"\b(?:exec|eval)\([^\n]{0,80}(?:urlopen|requests\.get|b64decode)", code):
        yield Danger("remote-code", "runs code that is downloaded or encoded, unseen")
    if re.search(r"fork(?:\(\))? while|while (?:True|1):\s{0,20}os\.fork", code):
        yield rules.FORK_BOMB
