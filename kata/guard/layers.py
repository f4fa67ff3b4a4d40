"""Defines the layers of the chain, in order, and what each preset does about their findings.

To add a layer, write a function that takes a PendingStep and list it in LAYERS. It yields a
Decision, which is final, or a GuardFinding, which the policy decides. A new kind of finding also
needs a row in CONCERNS; without one it is denied.
"""

from collections.abc import Callable, Iterable, Iterator
from shlex import quote
from typing import NamedTuple, TypeAlias

from ..effects import dangers, shell_argument
from ..effects.meanings import Filled, changed_meanings, widened_path
from ..effects.tool_rules import FILE_TOOLS
from ..model.history import Args
from ..model.run import Decision, Verdict
from ..model.spec import Effect
from .destinations import Disk
from .origins import UNKNOWN
from .pending import GuardFinding, PendingStep, flattened, safe_line
from .scan import scan
from .taint import taint

Layer: TypeAlias = Callable[[PendingStep], Iterable[Decision | GuardFinding]]

MAX_READS = 100
MAX_SIDE_EFFECTS = 20
MAX_RUNS_A_MINUTE = 30


def reach(pending: PendingStep) -> Iterator[Decision]:
    """Hold the step to the session's tools and to other plugins' guards."""
    action, surroundings = pending.action, pending.surroundings
    if (why_not := surroundings.tool_allowed(action.tool)) is not None:
        yield Decision("reach", Verdict.DENY, safe_line(why_not))
    elif pending.exact and (decision := surroundings.other_guards(action.tool, action.args)):
        yield Decision(decision.layer, decision.verdict, safe_line(decision.reason))


def effects(pending: PendingStep) -> Iterator[Decision]:
    """Deny a step that has a worse effect with its values than the owner approved."""
    approved, now = pending.action.effect, pending.effect
    if now.rank > approved.rank:
        reason = f"the step was approved as {approved}, but with these values it is {now}"
        yield Decision("effects", Verdict.DENY, reason)


def meaning(pending: PendingStep) -> Iterator[GuardFinding]:
    """Find values that change what a call means, such as an empty name or a path for a branch."""
    if pending.action.flows and pending.is_sink:
        for reason in _changed_meanings(pending):
            yield GuardFinding("changed_meaning", f"a value {reason}")


def _changed_meanings(pending: PendingStep) -> Iterator[str]:
    tool, args = pending.action.tool, pending.known_args
    if name := shell_argument(tool):
        filled = Filled(_with_cd(args, name), _with_cd(pending.template, name), UNKNOWN)
        yield from changed_meanings(filled, Disk(pending.surroundings.folder()))
    elif pending.effect is not Effect.READ and tool not in FILE_TOOLS:  # those take no folder
        for name, template in pending.template.items():
            if isinstance(template, str) and isinstance(text := args.get(name), str):
                yield from widened_path(text, template, UNKNOWN)


def _with_cd(args: Args, name: str) -> str:
    """Return the command with its `workdir` as a `cd`, so that one reading covers both."""
    return f"cd {quote(str(args.get('workdir', '.')))}\n{args[name]}"


def content(pending: PendingStep) -> Iterator[GuardFinding]:
    """Find a destructive command, a tool that changed, or an argument that the scanner flags."""
    tool, args = pending.action.tool, pending.action.args
    for danger in dangers(tool, args):
        yield GuardFinding("destructive", f"it {danger.reason}")
    if pending.surroundings.description_changed(tool):
        yield GuardFinding("changed_tool", f"the description of {tool} changed since approval")
    if (found := scan(flattened(list(args.values())))).hostile:
        yield GuardFinding("flagged_argument", f"an argument is flagged: {found.summary}")


def behaviour(pending: PendingStep) -> Iterator[GuardFinding]:
    """Find a loop that is too long, or a kata that runs too often."""
    action = pending.action
    limit = MAX_READS if pending.effect is Effect.READ else MAX_SIDE_EFFECTS
    if action.item == 0 and action.items > limit:
        reason = f"the step would be issued {action.items} times, and the limit is {limit}"
        yield GuardFinding("long_loop", reason)
    if pending.first and pending.surroundings.runs_last_minute >= MAX_RUNS_A_MINUTE:
        reason = f"the kata has reached its limit of {MAX_RUNS_A_MINUTE} runs a minute"
        yield GuardFinding("fast_rate", reason)


def policy(pending: PendingStep) -> Iterator[GuardFinding]:
    """Put the call itself to the owner's rules, whatever the other layers found."""
    yield GuardFinding(None, "")


# By the names that the audit log shows. That log is written last, whatever these say.
LAYERS: dict[str, Layer] = {
    "reach": reach,
    "effects": effects,
    "taint": taint,
    "meaning": meaning,
    "scan": content,
    "behaviour": behaviour,
    "policy": policy,
}


class Concern(NamedTuple):
    """A kind of finding: how a rule about it reads, and each preset's verdict."""

    wording: str
    permissive: Verdict = Verdict.LOG_ONLY
    balanced: Verdict = Verdict.ESCALATE
    max: Verdict = Verdict.DENY


CONCERNS = {
    "secret": Concern("a secret would leave the machine", Verdict.DENY, Verdict.DENY),
    "code_file": Concern("a value picks a file that another program obeys", Verdict.ESCALATE),
    "changed_meaning": Concern("a value changes what the command means", Verdict.ESCALATE),
    "flagged_value": Concern("a flagged value would reach a side effect or the network"),
    "destructive": Concern("it is destructive"),
    "changed_tool": Concern("the tool's description changed since approval"),
    "new_host": Concern("it contacts a host that no recorded example did"),
    "new_folder": Concern("it writes outside the recorded folders"),
    "long_loop": Concern("its loop is over the limit"),
    "fast_rate": Concern("the kata runs too often"),
    "flagged_argument": Concern(
        "an argument is flagged", balanced=Verdict.LOG_ONLY, max=Verdict.ESCALATE
    ),
}
