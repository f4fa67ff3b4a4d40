"""Adjusts a terminal step as it is issued, so that its exit code can be believed.

A command gets the time that it needs, and a download fails when the server sends an error.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..events.results import Result
from ..model.run import Action
from ..model.spec import Effect, Spec
from ..shell.invocations import Invocation, calls
from ..shell.syntax import Command, Role, Script, Stage
from .kinds import UNKNOWN, Scope, Values
from .rewrite import references

_TERMINAL_S, _LONGEST_TERMINAL_S = 180, 600  # Hermes's own limits for a command


class _Fetcher(NamedTuple):
    """A program that downloads."""

    option: str  # makes an HTTP error a failure; empty if it is one anyway
    synonyms: tuple[str, ...]  # options that do so already
    saves_to: tuple[str, ...]  # options that name the file
    saves: tuple[str, ...]  # other options that save it
    pipe_closed: int  # its exit code when a reader such as `head` has had enough


class _Edit(NamedTuple):
    """A text that takes the place of a part of a command. That part may be empty."""

    start: int
    end: int
    text: str


_FETCHERS = {
    "curl": _Fetcher(
        "-fS",
        ("-f", "--fail", "--fail-with-body"),
        ("-o", "--output"),
        ("-O", "--remote-name", "--remote-name-all"),
        23,
    ),
    "wget": _Fetcher("", (), ("-O", "--output-document"), (), 3),
    "gh api": _Fetcher("", (), (), (), 0),
    **dict.fromkeys(
        ("http", "https", "xh", "xhs"),
        _Fetcher(
            "--check-status", ("--check-status",), (), ("-o", "--output", "-d", "--download"), 0
        ),
    ),
}
_SHELLS = ("sh", "bash")
_SHELL = _Fetcher("", (), (), (), 0)  # stands for a shell that is given a download to run
_MAY_FETCH = re.compile(r"\b(?:curl|wget|gh|https?|xhs?)(?:\.exe)?\b(?!:)")
_KEEPERS = ("tee", "sponge", "dd", "tar", "bsdtar", "unzip", *_SHELLS)  # of what is piped in
_NOWHERE = ("/dev/null", "NUL")
_NO_FILES = ("-", "/dev/stdout", "/dev/stderr", *_NOWHERE)
_SIGPIPE = 141
_CONDITIONS = ("if", "elif", "while", "until")
_HAS_FALLBACK = re.compile(rf"\|\||\b(?:{'|'.join(_CONDITIONS)})\s")
_CURL_ERROR = re.compile(r"^curl: \((?!23\))\d+\).*", re.M)  # 23 is a reader that has had enough
_PLACEHOLDER = re.compile(r"<(?:step \d|item)[^<>]*>")


def as_issued(spec: Spec, action: Action) -> Action:
    """Return the call that the host is given for an action."""
    if action.tool != "terminal" or action.args.get("background"):
        return action
    args = dict(action.args)
    if isinstance(command := args.get("command"), str):
        args["command"] = _checked(command, _feeds_a_change(spec, action.step))
    # Over its longest timeout, the terminal refuses a command or does not wait for it.
    asked = args.get("timeout")
    given = asked if isinstance(asked, int | float) else _TERMINAL_S
    if (wanted := min(_LONGEST_TERMINAL_S, max(given, action.timeout_s))) != given:
        args["timeout"] = wanted
    return replace(action, args=args)


def checked_download(spec: Spec, index: int) -> str | None:
    """Return a step's command as it is issued, if Kata makes a download in it fail on errors."""
    step = spec.steps[index]
    if step.tool != "terminal" or "command" not in step.args or "background" in step.args:
        return None
    unknown = Values(Scope(spec, {}), has_inputs=False, has_results=False, item=UNKNOWN)
    command = _PLACEHOLDER.sub("…", str(unknown.argument("command", step.args["command"])))
    checked = _checked(command, _feeds_a_change(spec, index))
    return None if checked == command else checked


def hidden_failure(spec: Spec, action: Action, result: Result) -> str | None:
    """Return curl's error if a kept download failed where the shell passes no exit code on.

    That is so in `echo "$(curl URL)" > file`. A command with a fallback has dealt with it.
    """
    command = action.args.get("command") if action.tool == "terminal" else None
    if not isinstance(command, str) or "curl" not in command:
        return None
    if not (error := _CURL_ERROR.search(result.said)):
        return None
    is_checked = _checked(command, _feeds_a_change(spec, action.step)) != command
    return error[0] if is_checked and not _HAS_FALLBACK.search(command) else None


def _feeds_a_change(spec: Spec, index: int) -> bool:
    changes = (step for step in spec.steps[index + 1 :] if step.effect is not Effect.READ)
    return any(source.step == index for step in changes for source in references(step))


def _checked(command: str, is_output_used: bool, *, is_bash: bool = True) -> str:
    """Return the command, made to stop at a download that is kept and has failed.

    Only bash tells how each member of a pipeline ended. Elsewhere `hidden_failure` finds that.
    """
    if not _MAY_FETCH.search(command):
        return command
    found = calls(command)
    edits: list[_Edit] = []
    for call in found.own:
        fetcher = _SHELL if call.program in _SHELLS else _FETCHERS.get(call.key)
        if not fetcher or _is_discarded(call, fetcher):
            continue
        is_kept = is_output_used or _is_kept(call, fetcher, found.own)
        if fetcher is _SHELL:
            if not (inner := _checked_inside(call, is_kept)):
                continue
            edits.append(inner)
        elif not is_kept:
            continue
        if fetcher.option and not call.arguments.has(fetcher.synonyms):
            edits.append(_Edit(call.words[0].end, call.words[0].end, f" {fetcher.option}"))
        around = list(_stop_on_failure(command, found.script, call.command, fetcher))
        if is_bash or not any("PIPESTATUS" in text for _, text in around):
            edits += (_Edit(at, at, text) for at, text in around)
    pieces, done = [], 0
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: edit.start):
        pieces += [command[done : edit.start], edit.text]
        done = edit.end
    return "".join(pieces) + command[done:]


def _checked_inside(call: Invocation, is_output_used: bool) -> _Edit | None:
    """Return the change that checks a download in the text of `bash -c`, if there is one."""
    code = next((word for word in call.shell_code if word.literal and word in call.words), None)
    if not code:
        return None
    checked = _checked(code.value, is_output_used, is_bash=call.program == "bash")
    return None if checked == code.value else _Edit(code.start, code.end, shlex.quote(checked))


def _is_discarded(call: Invocation, fetcher: _Fetcher) -> bool:
    """Return whether the page is thrown away, as by a check of its status code."""
    targets = call.arguments.values(*fetcher.saves_to)
    return bool(targets) and all(target in _NOWHERE for target in targets)


def _is_kept(call: Invocation, fetcher: _Fetcher, all_calls: Sequence[Invocation]) -> bool:
    """Return whether what a call fetches ends in a file, directly or by way of other programs."""
    targets = call.arguments.values(*fetcher.saves_to)
    if any(target not in _NO_FILES for target in targets) or call.arguments.has(fetcher.saves):
        return True
    if call.program == "wget" and not targets:
        return not call.arguments.has(("--spider",))
    readers = [other for other in all_calls if call.command in other.command.upstream]
    commands = [call.command, *(reader.command for reader in readers)]
    if _holder(call.command, [other.command for other in all_calls]):
        commands = [other.command for other in all_calls]  # its text may be used anywhere
    has_keeper = any(one.program in _KEEPERS or one.script or one.by_path for one in readers)
    return has_keeper or any(map(_writes, commands))


def _writes(command: Command) -> bool:
    """Return whether a command's output is sent to a file."""
    redirects = (one for stage in command.stage.outwards() for one in stage.redirects)
    return any(one.writes and one.target.value not in _NO_FILES for one in redirects)


def _holder(command: Command, commands: Sequence[Command]) -> Command | None:
    """Return the command that has this one in a `$(…)`."""
    return next(
        (one for one in commands for token in one.tokens if command in token.commands), None
    )


def _stop_on_failure(
    text: str, script: Script, command: Command, fetcher: _Fetcher
) -> Iterator[tuple[int, str]]:
    """Yield what must go round a download's pipeline, where the shell would hide its failure."""
    if holder := _holder(command, script.commands):
        yield from _stop_on_failure(text, script, holder, fetcher)
    pipeline = _pipeline(command.stage, script)
    if not (span := _span(text, pipeline)) or _is_handled(text, script, *span):
        return
    start, end = span
    if pipeline[-1] is not command.stage:
        codes = "|".join(map(str, sorted({0, fetcher.pipe_closed, _SIGPIPE})))
        status = f"${{PIPESTATUS[{pipeline.index(command.stage)}]}}"
        yield from ((start, "{ "), (end, f" && [[ {status} =~ ^({codes})$ ]] || exit; }}"))
    elif text[end:].strip("); \n"):
        yield from ((start, "{ "), (end, " || exit; }"))


def _pipeline(stage: Stage, script: Script) -> list[Stage]:
    stages = [stage]
    while earlier := stages[0].previous:
        stages.insert(0, earlier)
    for command in script.commands:
        if command.stage.previous is stages[-1]:
            stages.append(command.stage)
    return stages


def _span(text: str, pipeline: Sequence[Stage]) -> tuple[int, int] | None:
    """Return where a pipeline starts and ends, or None if its words do not show that."""
    members = [one for stage in pipeline for one in stage.commands if one.stage is stage]
    first, tokens = members[0], [token for member in members for token in member.tokens]
    if first.stage is not pipeline[0] or not (first.words or first.bindings):
        return None  # it starts with a group or a loop
    start, end = min(token.start for token in tokens), max(token.end for token in tokens)
    has_document = any(token.role is Role.DOCUMENT for token in tokens)
    is_inside = text[:start].rstrip().endswith(("<", ">")) or re.match(r"\s*\|(?!\|)", text[end:])
    return None if has_document or is_inside else (start, end)


def _is_handled(text: str, script: Script, start: int, end: int) -> bool:
    """Return whether the command itself goes by how the pipeline ends, as `if` and `||` do."""
    before = [t.value for t in script.tokens if t.role is Role.SYNTAX and t.end <= start]
    keywords = [word for word in before if word in (*_CONDITIONS, "then", "do")]
    is_condition = bool(keywords) and keywords[-1] in _CONDITIONS
    return is_condition or before[-1:] == ["!"] or text[end:].lstrip().startswith("||")
