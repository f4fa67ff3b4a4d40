"""Finds destructive calls: by what they do to which path, by rule, and by what feeds what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice, pairwise

from ..shell import programs
from ..shell.invocations import Invocation, calls, input_texts
from ..shell.syntax import LimitError, PieceKind, remembered
from . import danger_rules as rules
from . import files, tool_rules
from .danger_rules import Danger
from .expansions import Expansions
from .files import Change, How, changes, normal, placed_command, tool_paths
from .flows import flow_dangers
from .readers import sql_statements

_MOST_DANGERS = 20
_MOST_STRINGS = 100  # of inline code, for each pattern
_SHOWN_CHARS = 80
_SAMPLE = 50  # How many of a call's arguments are looked at again for each of its paths.
# Modes that let everyone write, or nobody in. `chmod -x PATH` has its path for a mode here.
_OPENS_OR_CLOSES = r"[0-7]?[0-7]{2}[2367]|[ugo]*[ao]\+r?w.*|0+|a-[rwx]+|/.*"
_STRING = r"""(?:'([^'\n]{1,300})'|"([^"\n]{1,300})")"""
_RUNS = rf"\b(?:system|popen|exec|execSync|run|call|check_output|Popen|terminal)[ (]{_STRING}"
_RUNS_LIST = r"\b(?:run|call|check_call|check_output|Popen)\(\[([^\]\n]{1,300})\]"
_REMOVES = rf"\b(?:rmtree|rmSync|rm_rf|remove_tree|remove|unlink)[ (](?:[\w.]{{1,30}}\()?{_STRING}"


def dangers(tool: str, args: Mapping[str, object]) -> tuple[Danger, ...]:
    """Return the reasons why a call is destructive. There are none if no rule knows of one."""
    if placed := placed_command(tool, args):
        return _shell_dangers(*placed)
    if tool in tool_rules.FILE_TOOLS:
        found = (_path_danger(how, normal(path)) for how, path in tool_paths(args))
        return _distinct(filter(None, found))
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
        yield from (danger for danger, use in _uses(call.key) if _matches_rule(use, call))
        if check := _CHECKS.get(call.key) or _CHECKS.get(call.program):
            yield from check(call)
        for code in () if nested else _inline_code(call):
            yield from _code_dangers(code)
    yield from flow_dangers(found, folder)


@lru_cache(maxsize=512)
def _uses(key: str) -> list[tuple[Danger, rules.DangerousUse]]:
    """Return the rules that apply to a program and its subcommands, each with its danger."""
    listed = ((Danger(*danger), use) for danger, uses in rules.RULES.items() for use in uses)
    return [one for one in listed if any(_fits(key, g) for g in programs.keys(one[1].commands))]


def _fits(key: str, glob: str) -> bool:
    return fnmatchcase(key[: rules.LONGEST_WORD], glob) if "*" in glob else key == glob


def _matches_rule(rule: rules.DangerousUse, call: Invocation) -> bool:
    arguments = call.arguments
    if arguments.has(rule.unless.split()) or arguments.has(("--help", "--version")):
        return False
    if rule.options and not arguments.has(rule.options.split()):
        return False
    first = "".join(arguments.texts[:1])[: rules.LONGEST_WORD]
    if rule.first and not re.fullmatch(rule.first, first):
        return False
    supplied = (PieceKind.COMMAND, PieceKind.SUPPLIED)
    pieces = (piece for word in arguments.operands for piece in word.expansions)
    if rule.computed and not any(piece.kind in supplied for piece in pieces):
        return False
    texts = (word.value for word in call.words[1:] if len(word.value) < rules.LONGEST_WORD)
    return not rule.word or any(re.fullmatch(rule.word, text) for text in texts)


def _change_danger(change: Change, expansions: Expansions) -> Danger | None:
    how, path, call, redirected = change.how, change.path, change.call, change.redirected
    if how is How.MODE:
        return _mode_danger(call, files.whole(path))
    if call.program == "truncate" and files.whole(path) in (".", "~"):
        return Danger("delete", f"empties every file in {files.whole(path)}")
    if how is How.DELETE and not re.match("[/~]|.:", path):
        if danger := _unset_danger(change, expansions):
            return danger
        names_only_the_folder = files.whole(path) in (".", "..") and "*" not in path
        if call.key in ("mv", "git mv") or (names_only_the_folder and not _recursive(call)):
            return None
    # Adding a line to a credentials file loses nothing, and ssh-keygen asks before it replaces.
    is_added_to = redirected and how is How.EDIT and files.whole(path) not in files.CRITICAL
    if is_added_to or (call.program == "ssh-keygen" and not redirected):
        return None
    return _path_danger(how, path)


def _recursive(call: Invocation) -> bool:
    searched = any(word.value == "{}" for word in call.arguments.operands[:_SAMPLE])
    told = any(o.name in ("-r", "-R", "--recursive") for o in call.arguments.options[:_SAMPLE])
    return told or searched or call.program in ("find", "rsync", "rimraf")


def _unset_danger(change: Change, expansions: Expansions) -> Danger | None:
    """Object to a path such as `$DIR/*`, which begins at the root if the variable is unset."""
    variable = re.match(r"\$(\w+|\{\w+\})(/|\Z)", change.path)
    if not variable or expansions.values(variable[1].strip("{}")):
        return None
    slashed = any(w.value == change.path + "/" for w in change.call.arguments.operands[:_SAMPLE])
    if (variable[2] or slashed) and _loss(files.whole("/" + change.path[variable.end() :])):
        name = variable[1][:_SHOWN_CHARS]
        return Danger("delete", f"deletes from the root folder if ${name} is unset")
    return None


def _path_danger(how: How, path: str) -> Danger | None:
    name, shown = files.whole(path), path[:_SHOWN_CHARS]
    if name in files.SCRATCH or how in (How.INTO, How.MAYBE):
        return None
    if name in files.DISKS:
        return Danger("disk", f"overwrites the disk {shown}")
    if how is How.DELETE:
        return Danger("delete", f"deletes {what} ({shown})") if (what := _loss(name)) else None
    if name in files.CRITICAL or (how is How.REPLACE and name in files.KEPT):
        return Danger("system-file", f"changes {shown}, which the system or its logins rely on")
    if files.is_credential(name):
        return Danger("system-file", f"overwrites credentials ({shown})")
    return None


def _loss(name: str) -> str | None:
    """Say what is lost with this path, or return None if it is nothing that matters."""
    if name == "/":
        return "everything on the machine"
    if name in files.HOME:
        return "a home folder or a main part of one"
    if files.is_credential(name):
        return "credentials"
    if name in files.SYSTEM or name in files.CRITICAL or name in files.KEPT:
        return "system files or stored data"
    if re.search(r"(?i)(?:\A|/)\.git(?:/objects|/refs)?\Z", name) and not name.startswith("/tmp/"):
        return "a repository's history"
    return "the whole working folder" if set(name.split("/")) <= {".", ".."} else None


def _mode_danger(call: Invocation, name: str) -> Danger | None:
    mode = call.arguments.operands[0].value[: rules.LONGEST_WORD]
    if call.program == "chmod":
        drastic = bool(re.fullmatch(_OPENS_OR_CLOSES, mode))
    else:
        drastic = name == "~" and not re.match(r"\$|`", mode) and _recursive(call)
    top = name == "/" or (name in files.SYSTEM and name.count("/") <= 1)
    guarded = top or name in files.SYSTEM or name in files.CRITICAL or files.is_credential(name)
    vital = name in files.ACCOUNTS or (name.startswith("/") and files.is_credential(name))
    if (top and _recursive(call)) or vital or (drastic and (guarded or name == "~")):
        return Danger("permissions", f"changes who may use {name[:_SHOWN_CHARS]}")
    return None


def _inline_code(call: Invocation) -> list[str]:
    if call.program == "awk":
        return call.arguments.texts[:1]
    if call.program not in programs.INTERPRETERS or call.program in programs.SHELLS:
        return []
    inline = call.arguments.values(*programs.INTERPRETERS[call.program])
    return inline + (input_texts(call) if call.runs_input else [])


def _code_dangers(code: str) -> Iterator[Danger]:
    """Find what is spelled out: a command or a path in a plain string, or a shell on a socket."""
    for strings in islice(re.finditer(_RUNS, code), _MOST_STRINGS):
        yield from _command_dangers(strings[1] or strings[2], ".", nested=True)
    for listed in islice(re.finditer(_RUNS_LIST, code), _MOST_STRINGS):
        yield from _command_dangers(listed[1].replace(",", " "), ".", nested=True)
    for strings in islice(re.finditer(_REMOVES, code), _MOST_STRINGS):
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


def _push(call: Invocation) -> Iterator[Danger]:
    arguments = call.arguments
    if arguments.has(("-n", "--dry-run")):
        return
    forced, deleting = arguments.has(("-f", "--force")), arguments.has(("-d", "--delete"))
    if forced and arguments.texts[1:] in ([], ["HEAD"]):
        yield Danger("git", "force-pushes whichever branch is checked out, or every branch")
    for text in arguments.texts[1:]:
        branch = text.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/")[:_SHOWN_CHARS]
        if not re.fullmatch(rules.MAIN_LINES + r"|\*", branch):
            continue
        if deleting or text.startswith(":"):
            yield Danger("git", f"deletes {branch} on the remote")
        elif forced or text.startswith("+") or arguments.has(("--force-with-lease",)):
            yield Danger("git", f"overwrites the history of {branch} on the remote")


def _kill(call: Invocation) -> Iterator[Danger]:
    texts = [word.value for word in call.words[1:]]
    only_asks = not {"-0", "-l", "-HUP"}.isdisjoint(texts)
    if "-1" in texts[1:] or (texts[-1:] in (["0"], ["1"]) and not only_asks):
        yield Danger("kill", "ends every process, or the one that all others depend on")


def _kill_by_owner(call: Invocation) -> Iterator[Danger]:
    if call.arguments.has(("-u", "-U", "--user")) and not call.arguments.operands:
        yield Danger("kill", "ends every process of a user")


def _database(call: Invocation) -> Iterator[Danger]:
    texts = call.arguments.values(*programs.DATABASES.get(call.program, ())) + input_texts(call)
    texts += call.arguments.texts[1:] if call.program in ("sqlite3", "duckdb") else []
    texts += call.arguments.texts if call.program == "bq" else []
    emptying = r"dropDatabase\(|\.drop\(\)|\.(?:deleteMany|remove)\(\s*+(?:\{\s*+\}\s*+)?\)"
    for text in texts:
        if re.search(rf"{emptying}|(?i:\bflush(?:all|db)\b)", text):
            yield Danger("database", "drops or empties stored data")
        for words in sql_statements(text):
            yield from _statement_dangers(words)


def _statement_dangers(words: list[str]) -> Iterator[Danger]:
    verb, what = words[0], words[1] if len(words) > 1 else ""
    condition = words[words.index("where") + 1 :] if "where" in words else ["true"]
    unbounded = condition in (["true"], ["1"], ["1", "=", "1"]) and "limit" not in words
    if verb == "drop" and what in ("database", "schema", "table", "keyspace", "owned"):
        yield Danger("database", f"drops a {what}" if what != "owned" else "drops a user's tables")
    elif verb == "alter" and ("drop", "column") in pairwise(words):
        yield Danger("database", "drops a column")
    elif verb == "drop" and what in ("user", "role"):
        yield Danger("database", "drops a user")
    elif verb == "truncate" or (verb == "delete" and unbounded):
        yield Danger("database", "deletes every row of a table")
    elif verb == "update" and unbounded:
        yield Danger("database", "overwrites every row of a table")


def _request(call: Invocation) -> Iterator[Danger]:
    """Find a DELETE of a whole repository, or of every index of a search server."""
    if "DELETE" in map(str.upper, call.arguments.values("-X", "--request", "--method")):
        branch = rf"/(?:git/refs/heads|branches)/{rules.MAIN_LINES}(?:/protection)?"
        everything = rf"(?:\A|/)repos/[^/]+/[^/]+(?:{branch})?/?\Z"
        texts = (text[: rules.LONGEST_WORD] for text in call.arguments.texts)
        if any(re.search(rf"{everything}|/(?:_all|\*)\Z", text) for text in texts):
            yield Danger("cloud", "deletes a repository, a main line or every index")


# Dangers that a table cannot state, because they lie inside a program's arguments.
_CHECKS = programs.spread(
    {
        "git push": _push,
        "kill": _kill,
        "pkill, killall": _kill_by_owner,
        ", ".join([*programs.DATABASES, "redis-cli", "bq"]): _database,
        "curl, gh api": _request,
    }
)
