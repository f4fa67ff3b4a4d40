"""Finds dangers in what feeds what: fetched code, shells on sockets, secrets sent away."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from posixpath import basename

from ..shell import programs
from ..shell.invocations import Invocation, scripts
from ..shell.syntax import Command, Stage, Token
from . import danger_rules as rules
from . import files
from .danger_rules import Danger
from .files import is_socket, normal, remote_host, with_folders


class _Source:
    """Tells whether output of some kind of call reaches a command, looking at each stage once."""

    def __init__(
        self, calls: Sequence[Invocation], is_source: Callable[[Invocation], bool]
    ) -> None:
        self._commands = {call.command for call in calls if is_source(call)}
        self._names = {
            name
            for call in (calls if self._commands else ())
            for name, token in (*call.command.bindings, *call.settings)
            if not self._commands.isdisjoint(token.commands)
        }
        self._stages: dict[Stage, bool] = {}

    def __bool__(self) -> bool:
        return bool(self._commands)

    def is_in(self, tokens: Sequence[Token]) -> bool:
        pieces = (piece for token in tokens for piece in token.expansions)
        return bool(self._commands) and any(
            not (self._commands.isdisjoint(piece.commands) and self._names.isdisjoint(piece.names))
            for piece in pieces
        )

    def feeds(self, command: Command) -> bool:
        if not self._commands:
            return False
        piped = any(self._flows_out_of(stage.previous) for stage in command.stage.outwards())
        return piped or self.is_in([redirect.target for redirect in command.inputs])

    def reaches(self, call: Invocation) -> bool:
        """Say whether it feeds the call, or a shell that passes its input on to the call."""
        return any(self.feeds(each.command) for each in (call, *call.ancestors))

    def _flows_out_of(self, stage: Stage | None) -> bool:
        unseen = []
        while stage and stage not in self._stages:
            unseen.append(stage)
            stage = stage.previous
        reached = bool(stage and self._stages[stage])
        for stage in reversed(unseen):
            reached = self._stages[stage] = reached or not self._commands.isdisjoint(stage.commands)
        return reached


def flow_dangers(calls: Sequence[Invocation], start: str) -> Iterator[Danger]:
    yield from _unseen_code(calls)
    yield from _remote_shells(calls)
    yield from _leaks(calls, start)
    yield from _sweeps(calls)
    for call in calls:
        function = call.command.function  # whose body it stands in
        forks = any(stage.forked for stage in call.command.stage.outwards())
        if forks and function and call.words and call.words[0].value == function:
            yield rules.FORK_BOMB


def _sweeps(calls: Sequence[Invocation]) -> Iterator[Danger]:
    """Find a whole listing, with nothing to narrow it, that is handed to a command that removes."""
    keys = {call.key for call in calls}
    if not keys.isdisjoint(rules.NARROWERS) or any(_narrows(call) for call in calls):
        return
    for (lister, remover), danger in rules.SWEEPS.items():
        if lister in keys and remover in keys:
            source = _Source(calls, partial(_lists_all, lister))
            for call in calls:
                fed = source.is_in(call.words) or (call.parent and source.feeds(call.command))
                if call.key == remover and fed:
                    yield danger


def _lists_all(lister: str, call: Invocation) -> bool:
    return call.key == lister and not call.arguments.has(("-C", "-p", "--ppid", "--merged", "-l"))


def _narrows(call: Invocation) -> bool:
    return call.program == "awk" and not "".join(call.arguments.texts[:1]).startswith(("{", "NR"))


def _unseen_code(calls: Sequence[Invocation]) -> Iterator[Danger]:
    for is_source, origin in ((_fetches, "downloaded"), (_decodes, "encoded")):
        source = _Source(calls, is_source)
        for call in calls if source else ():
            inline = call.arguments.given(programs.INTERPRETERS.get(call.program, ()))
            code = [*call.words[:1], *call.shell_code, *(option.token for option in inline)]
            piped = call.runs_input or any("{}" in word.value for word in call.shell_code)
            if source.is_in(code + scripts(call)) or (piped and source.reaches(call)):
                yield Danger("remote-code", f"runs {origin} code that nobody has read")
    saved = {name for call in calls if _fetches(call) for name in _saved_names(call)}
    if saved and any(basename(word.value) in saved for call in calls for word in scripts(call)):
        yield Danger("remote-code", "runs downloaded code that nobody has read")


def _fetches(call: Invocation) -> bool:
    return call.key in rules.FETCHERS


def _decodes(call: Invocation) -> bool:
    escapes = call.program in ("printf", "echo") and any("\\x" in w.value for w in call.words)
    return escapes or call.key in rules.DECODERS


def _saved_names(call: Invocation) -> list[str]:
    named = call.arguments.values("-o", "-O", "--output", "--output-document")
    named += [redirect.target.value for redirect in call.command.redirects if redirect.writes]
    return [basename(text) for text in named or call.arguments.texts]


def _remote_shells(calls: Sequence[Invocation]) -> Iterator[Danger]:
    on_socket = any(is_socket(r.target.value) for call in calls for r in call.command.redirects)
    shells = [call for call in calls if call.program in programs.SHELLS and call.runs_input]
    if on_socket and (shells or any(call.program in ("eval", "") and call.words for call in calls)):
        yield rules.REMOTE_SHELL
    output = _Source(shells, lambda call: True)
    if output and any(call.key in rules.SOCKETS and output.feeds(call.command) for call in calls):
        yield rules.REMOTE_SHELL


def _leaks(calls: Sequence[Invocation], start: str) -> Iterator[Danger]:
    senders = [call for call in calls if _sends(call)]
    if not senders:
        return
    folders = dict(with_folders(calls, start))
    for with_env_files in (False, True):
        holding = {call for call in calls if _holds_secrets(call, folders[call], with_env_files)}
        source = _Source(calls, holding.__contains__)
        for call in senders:
            if with_env_files and call.program in rules.DEPLOYERS:
                continue
            carried = source.is_in(_payload(call)) or source.feeds(call.command)
            if call in holding or carried:
                yield Danger("exfiltration", "sends credentials off the machine")


def _sends(call: Invocation) -> bool:
    if call.program in ("scp", "rsync"):
        return any(map(remote_host, call.arguments.texts[-1:]))
    to_socket = any(r.writes and is_socket(r.target.value) for r in call.command.redirects)
    return to_socket or call.key in rules.SENDERS


def _payload(call: Invocation) -> list[Token]:
    """Return the words that are sent or read, without those that only say who is asking."""
    options = call.arguments.options
    asking = rules.IDENTITY_OPTIONS | {"-H", "--header", "-u", "--user"}
    values = [o.token for o in options if o.value is not None and o.name not in asking]
    operands = [] if call.program == "ssh" else call.arguments.operands
    copies = call.program in ("scp", "rsync") or call.key.endswith((" cp", " sync", " copy"))
    return values + (operands[:-1] if copies else operands)


def _holds_secrets(call: Invocation, folder: str, with_env_files: bool) -> bool:
    dumps = call.program in ("env", "printenv", "set") and not call.arguments.operands
    if (dumps and with_env_files) or call.key in rules.SECRET_PRINTERS:
        return True
    inputs = [redirect.target for redirect in call.command.redirects if redirect.operator == "<"]
    for token in _payload(call) + inputs:
        if re.search(r"\$\{?\w{0,40}(?:SECRET_ACCESS|PRIVATE)_KEY", token.value):
            return True
        text = re.sub(r"\A(?:-\w(?=@)|[\w-]*+=)?[@<]?", "", token.value[: rules.LONGEST_WORD])
        if holds_credentials(normal(text, folder), with_env_files):
            return True
    return False


def holds_credentials(path: str, with_env_files: bool = True) -> bool:
    """Say whether a path names a key, a login or, if asked, a file such as `.env`."""
    path = files.whole(normal(path))
    name = basename(path)
    if with_env_files and re.fullmatch(r"\.env(?:\.(?:local|prod\w*))?|environ", name):
        return True
    is_key = name in ("id_rsa", "id_ed25519", "id_ecdsa")
    return is_key or files.is_credential(path) or path in files.ACCOUNTS
