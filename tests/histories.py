"""Small histories for the tests of the templater, the miner and the validator."""

import json
from itertools import count

from kata.events.results import Result
from kata.model.history import Call, Turn

_ids = count(1)


def call(tool, result="", request=None, **args):
    text = result if isinstance(result, str) else json.dumps(result)
    number = next(_ids)
    return Call(
        f"c{number}", tool, args, text, Result(text).failure is None, request or f"r{number}"
    )


def sh(command, output="", code=0, request=None, **args):
    result = {"output": output, "exit_code": code, "error": None}
    return call("terminal", result, request, command=command, **args)


def turn(*calls, message="", conversation=None):
    number = next(_ids)
    return Turn(f"t{number}", conversation or f"conversation {number}", message, calls)


def todo(name, matches=1, **options):
    """The spec's clean routine: search, read the first match, count its lines."""
    paths = [f"src/{name}{n or ''}.py" for n in range(matches)]
    found = [{"path": path, "line": 3, "content": f"# TODO({name})"} for path in paths]
    return turn(
        call(
            "search_files",
            {"total_count": matches, "matches": found},
            pattern=f"TODO({name})",
            path="src",
        ),
        call("read_file", {"content": "1|import os", "total_lines": 1}, path=paths[0]),
        sh(f"wc -l {paths[0]}", f"1 {paths[0]}"),
        **options,
    )


def sync(message, **extra):
    return turn(
        sh("git add -A"),
        sh(f'git commit -m "{message}"', f"[main 1a2b3c] {message}"),
        sh("git push", "To ../remote.git", **extra),
        message="Sync my notes",
    )


def nothing_to_sync():
    output = "On branch main\nnothing to commit, working tree clean"
    return turn(sh("git add -A"), sh('git commit -m "Again"', output, 1), message="Sync my notes")


def pull_requests(*numbers, request=None):
    listing = sh("gh pr list --json number", json.dumps([{"number": n} for n in numbers]))
    return turn(listing, *(sh(f"gh pr diff {n}", "+a line", request=request) for n in numbers))


def todos():
    return [todo("ann"), todo("bob"), todo("cy")]


def syncs():
    return [sync("Monday's notes"), sync("Add the recipe"), sync("Tidy up")]


def reviews():
    return [pull_requests(11, 12), pull_requests(21, 22, 23), pull_requests(31, 32, 33, 34, 35)]
