"""Follows values to the sinks: steps with side effects, and whatever goes over the network."""

import re
from collections.abc import Iterator
from itertools import product
from posixpath import basename

from ..effects import dangers
from ..effects.flows import holds_credentials
from ..model.history import Json
from ..model.run import Flow
from ..model.spec import Spec
from ..redaction.redact import has_secret, redact
from ..templating.rewrite import references
from .decode import as_read, decode
from .destinations import code_folder, new_destinations
from .origins import Origin, origin, outline
from .pending import GuardFinding, Marks, PendingStep, flattened
from .scan import MAX_CHARS, Scan, scan

_LONGEST_COMMAND = 1000
_SHORTEST_SECRET = 4


def taint(pending: PendingStep) -> Iterator[GuardFinding]:
    """Find a secret or a flagged value on its way to a sink, and a value that steers the step."""
    yield from code_folder(pending)
    if not pending.is_sink:
        return
    yield from _leaks(pending)
    yield from _leaks_through_a_file(pending)
    for flow in pending.action.flows:
        if why := _suspicion(flow, pending.marks):
            reason = f"{_source(flow)} would reach {flow.argument}, and {why}"
            yield GuardFinding("flagged_value", reason)
    yield from new_destinations(pending)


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
    """Find a command in a value. Quoting stops it here, but not where it is stored or sent."""
    if len(text) > _LONGEST_COMMAND or "\n" in text.strip() or not set(text) & set(";|&`$"):
        return None
    for command in (f"echo {text}", f"echo '{text}'", f'echo "{text}"'):
        for danger in dangers("terminal", {"command": command}):
            return f"it carries a shell command that {danger.reason}"
    return None


def _leaks(pending: PendingStep) -> Iterator[GuardFinding]:
    # What an external or unknown step does with a value cannot be told. The owner sees an input
    # in the question about such a step, but never a value that turns up in the run.
    may_send, remote = pending.effect.needs_approval, pending.targets.network
    flows = [f for f in pending.action.flows if remote or (may_send and f.step is not None)]
    holders = [_source(flow) for flow in flows if _is_secret(flow, pending.marks)]
    if remote and not holders:
        args = pending.action.args  # a placeholder after `token=` is no secret yet
        known = (name for name in args if pending.is_known(name))
        holders = [f"the argument {name}" for name in known if _holds_secret(name, args[name])]
    for holder in holders:
        verb = "would" if remote else "could"
        yield GuardFinding("secret", f"a secret in {holder} {verb} leave the machine")


def _leaks_through_a_file(pending: PendingStep) -> Iterator[GuardFinding]:
    """Find a secret, or a file of credentials, that goes into a file which a later step sends."""
    spec, index = pending.spec, pending.action.step
    written = {basename(path) for how, path in pending.targets.written if how.is_certain} - {""}
    if not (pending.action.flows and written):
        return
    senders = (at for at in range(index + 1, len(spec.steps)) if origin(spec, at) is Origin.WEB)
    for sender in senders:
        named = set(re.split(r"""[\s/@<='";|&()]""", flattened(outline(spec.steps[sender]))))
        for name, flow in product(sorted(written & named), pending.action.flows):
            if _is_secret(flow, pending.marks) or holds_credentials(str(flow.value)):
                where = f"{name}, which step {sender + 1} sends"
                yield GuardFinding("secret", f"a secret from {_source(flow)} would go into {where}")


def _holds_secret(name: str, value: Json) -> bool:
    return has_secret({name: value}) or has_secret(decode(flattened(value)[:MAX_CHARS]))


def _is_secret(flow: Flow, marks: Marks) -> bool:
    """Say whether the value is a credential, by itself or by the name that it had in its result."""
    if _holds_secret(flow.input or "", flow.value):
        return True
    value = str(flow.value) if isinstance(flow.value, str | int) else ""
    if flow.step is None or len(value) < _SHORTEST_SECRET:
        return False
    pairs = marks.secrets.get(flow.step, ())
    return any(masked.count(value) < text.count(value) for text, masked in pairs)
