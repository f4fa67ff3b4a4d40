"""Follows values to the sinks: steps with side effects, and whatever goes over the network."""

from collections.abc import Iterator

from ..effects import dangers
from ..model.history import Json
from ..model.run import Flow
from ..model.spec import Spec
from ..redaction.redact import has_secret, redact
from ..templating.rewrite import references
from .case import Case, Concern, Finding, Marks
from .code_files import code_folder
from .decode import as_read, decode
from .destinations import new_destinations
from .scan import MAX_CHARS, Scan, scan
from .wording import flattened

_LONGEST_COMMAND = 1000
_SHORTEST_SECRET = 4


def check(case: Case) -> Iterator[Finding]:
    yield from code_folder(case)
    if not case.is_sink:
        return
    yield from _leaks(case)
    for flow in case.action.flows:
        if why := _suspicion(flow, case.marks):
            reason = f"{_source(flow)} would reach {flow.argument}, and {why}"
            yield Finding(Concern.FLAGGED_VALUE, reason)
    yield from new_destinations(case)


def mark(marks: Marks, spec: Spec, step: int, result: str, found: Scan) -> None:
    """Note what later values will inherit from this result."""
    if found.holds_secret:
        text = result[:MAX_CHARS]
        marks.secrets.setdefault(step, []).append((as_read(text), as_read(redact(text))))
    if found.hostile:
        marks.flagged[step] = f"the result of step {step + 1} is flagged: {found.summary}"
    # Whoever chose the file also chose what was read from it.
    for part in references(spec.steps[step]) if marks.flagged else ():
        if part.step in marks.flagged:
            marks.flagged.setdefault(step, marks.flagged[part.step])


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


def _leaks(case: Case) -> Iterator[Finding]:
    # What an external or unknown step does with a value cannot be told. The owner sees an input
    # in the question about such a step, but never a value that turns up in the run.
    may_send, remote = case.effect.needs_approval, case.targets.network
    flows = [f for f in case.action.flows if remote or (may_send and f.step is not None)]
    holders = [
        _source(flow)
        for flow in flows
        if _holds_secret(flow.input or "", flow.value) or _was_secret(flow, case.marks)
    ]
    if remote and not holders:
        args = case.action.args  # a placeholder after `token=` is no secret yet
        known = (name for name in args if case.is_known(name))
        holders = [f"the argument {name}" for name in known if _holds_secret(name, args[name])]
    for holder in holders:
        verb = "would" if remote else "could"
        yield Finding(Concern.SECRET, f"a secret in {holder} {verb} leave the machine")


def _holds_secret(name: str, value: Json) -> bool:
    return has_secret({name: value}) or has_secret(decode(flattened(value)[:MAX_CHARS]))


def _was_secret(flow: Flow, marks: Marks) -> bool:
    """A password gives itself away only by its name, which stayed behind in the result."""
    value = str(flow.value) if isinstance(flow.value, str | int) else ""
    if flow.step is None or len(value) < _SHORTEST_SECRET:
        return False
    pairs = marks.secrets.get(flow.step, ())
    return any(masked.count(value) < text.count(value) for text, masked in pairs)
