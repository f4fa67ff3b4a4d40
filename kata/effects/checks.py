"""Dangers that a table cannot state, because they lie inside a program's arguments."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..shell import programs
from ..shell.calls import Call, input_texts
from . import danger_rules as rules
from .danger_rules import Danger
from .languages import sql_statements


def _push(call: Call) -> Iterator[Danger]:
    arguments = call.arguments
    if arguments.has(("-n", "--dry-run")):
        return
    forced, deleting = arguments.has(("-f", "--force")), arguments.has(("-d", "--delete"))
    if forced and arguments.texts[1:] in ([], ["HEAD"]):
        yield Danger("git", "force-pushes whichever branch is checked out, or every branch")
    for text in arguments.texts[1:]:
        branch = text.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/")[:80]
        if not re.fullmatch(rules.MAIN_LINES + r"|\*", branch):
            continue
        if deleting or text.startswith(":"):
            yield Danger("git", f"deletes {branch} on the remote")
        elif forced or text.startswith("+") or arguments.has(("--force-with-lease",)):
            yield Danger("git", f"overwrites the history of {branch} on the remote")


def _kill(call: Call) -> Iterator[Danger]:
    texts = [word.value for word in call.words[1:]]
    if "-1" in texts[1:] or (
        texts[-1:] in (["0"], ["1"]) and not {"-0", "-l", "-HUP"} & set(texts)
    ):
        yield Danger("kill", "ends every process, or the one that all others depend on")


def _kill_by_owner(call: Call) -> Iterator[Danger]:
    if call.arguments.has(("-u", "-U", "--user")) and not call.arguments.operands:
        yield Danger("kill", "ends every process of a user")


def _database(call: Call) -> Iterator[Danger]:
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


def _request(call: Call) -> Iterator[Danger]:
    """A DELETE of a whole repository, or of every index of a search server."""
    if "DELETE" in map(str.upper, call.arguments.values("-X", "--request", "--method")):
        branch = rf"/(?:git/refs/heads|branches)/{rules.MAIN_LINES}(?:/protection)?"
        everything = rf"(?:\A|/)repos/[^/]+/[^/]+(?:{branch})?/?\Z"
        texts = (text[: rules.LONGEST_WORD] for text in call.arguments.texts)
        if any(re.search(rf"{everything}|/(?:_all|\*)\Z", text) for text in texts):
            yield Danger("cloud", "deletes a repository, a main line or every index")


CHECKS = programs.spread(
    {
        "git push": _push,
        "kill": _kill,
        "pkill, killall": _kill_by_owner,
        ", ".join([*programs.DATABASES, "redis-cli", "bq"]): _database,
        "curl, gh api": _request,
    }
)
