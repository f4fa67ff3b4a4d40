"""Follows values to the sinks: steps with side effects, and whatever goes over the network."""

import posixpath
from collections.abc import Iterator

from ..effects import dangers
from ..model.history import Json
from ..model.run import Action, Flow
from ..redact import has_secret, redact
from .case import Case, Concern, Finding, Marks
from .decode import as_read, decode
from .scan import MAX_CHARS, Scan, scan
from .text import flattened

_LONGEST_COMMAND = 1000
_SHORTEST_SECRET = 4


def check(case: Case) -> Iterator[Finding]:
    if not case.is_sink:
        return
    if case.remote and (holder := _secret_holder(case)):
        yield Finding(Concern.SECRET, f"a secret in {holder} would leave the machine")
    for flow in case.action.flows:
        if why := _suspicion(flow, case.marks):
            reason = f"{_source(flow)} would reach {flow.argument}, and {why}"
            yield Finding(Concern.FLAGGED_VALUE, reason)
    # With no flow the destination is a constant, which the owner approved as it stands.
    if case.action.flows:
        yield from _new_destinations(case)


def mark(marks: Marks, action: Action, result: str, found: Scan) -> None:
    """Note what later values will inherit from this result."""
    if found.holds_secret:
        marks.secret_bearing.setdefault(action.step, []).append(result[:MAX_CHARS])
    if found.hostile:
        marks.flagged[action.step] = (
            f"the result of step {action.step + 1} is flagged: {found.summary}"
        )
    for flow in action.flows:  # whoever chose the file also chose what was read from it
        if flow.step is not None and flow.step in marks.flagged:
            marks.flagged.setdefault(action.step, marks.flagged[flow.step])


def _source(flow: Flow) -> str:
    return f"the input {flow.input}" if flow.step is None else f"a value from step {flow.step + 1}"


def _suspicion(flow: Flow, marks: Marks) -> str | None:
    if flow.step is not None and flow.step in marks.flagged:
        return marks.flagged[flow.step]
    text = flattened(flow.value)
    if (found := scan(text)).hostile:
        return f"it is flagged: {found.summary}"
    return _smuggled_command(text) if flow.step is not None else None


def _smuggled_command(text: str) -> str | None:
    """Quoting keeps such a value from running here, but not wherever it is stored or sent."""
    if len(text) > _LONGEST_COMMAND or "\n" in text.strip() or not set(text) & set(";|&`$"):
        return None
    for command in (f"echo {text}", f"echo '{text}'", f'echo "{text}"'):
        for danger in dangers("terminal", {"command": command}):
            return f"it carries a shell command that {danger.reason}"
    return None


def _secret_holder(case: Case) -> str | None:
    for flow in case.action.flows:
        if _holds_secret(flow.input or "", flow.value) or _was_secret(flow, case.marks):
            return _source(flow)
    for name, value in case.action.args.items():
        # A placeholder after `token=` is no secret yet.
        if case.is_known(name) and _holds_secret(name, value):
            return f"the argument {name}"
    return None


def _holds_secret(name: str, value: Json) -> bool:
    return has_secret({name: value}) or has_secret(decode(flattened(value)[:MAX_CHARS]))


def _was_secret(flow: Flow, marks: Marks) -> bool:
    """A password gives itself away only by its name, which stayed behind in the result."""
    value = str(flow.value) if isinstance(flow.value, str | int) else ""
    if flow.step is None or len(value) < _SHORTEST_SECRET:
        return False
    texts = map(as_read, marks.secret_bearing.get(flow.step, ()))
    return any(value in text and value not in redact(text) for text in texts)


def _new_destinations(case: Case) -> Iterator[Finding]:
    given = flattened([flow.value for flow in case.action.flows]).lower()
    hosts = {host.lower() for host in case.step.hosts}
    for host in case.targets.hosts:
        if host.lower() not in hosts and (case.exact or host.lower() in given):
            yield Finding(Concern.NEW_HOST, f"no recorded example of this step contacted {host}")
    for folder in case.targets.folders:
        is_recorded = any(_is_within(folder, recorded) for recorded in case.step.folders)
        if not is_recorded and (case.exact or folder.lower() in given):
            yield Finding(Concern.NEW_FOLDER, f"no recorded example of this step wrote in {folder}")


def _is_within(folder: str, recorded: str) -> bool:
    folder, recorded = posixpath.normpath(folder), posixpath.normpath(recorded)
    if recorded == ".":
        return not folder.startswith(("/", "~", "$")) and folder.split("/")[0] != ".."
    rest = f"{folder}/".removeprefix(recorded.rstrip("/") + "/")
    return rest != f"{folder}/" and not rest.startswith("../")
