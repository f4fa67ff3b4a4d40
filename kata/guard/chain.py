"""Puts every action to the layers before it is issued, and scans every result after."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple, TypeAlias

from ..effects import classify, dangers, is_remote, targets
from ..model.history import Args
from ..model.run import Action, Decision, Reply, Status, StepRun, StopError, Verdict
from ..model.spec import Constant, Effect, Spec, Step
from ..templating.rendering import Preview, preview
from .layers import LAYERS, MAX_RUNS_A_MINUTE, Layer
from .origins import outline
from .pending import GuardFinding, Marks, PendingStep, Ruling, Surroundings, flattened, safe_line
from .policy import Policy
from .scan import Signal, scan
from .taint import mark

__all__ = ["MAX_RUNS_A_MINUTE", "Guard", "Judged", "Ruling", "Surroundings", "explain", "foresee"]

Ask: TypeAlias = Callable[[Action, Ruling], bool]

_STATUSES = {Verdict.DENY: Status.DENIED, Verdict.ESCALATE: Status.ESCALATED}


class Judged(NamedTuple):
    """A step as it looks before the run, with the chain's ruling on it."""

    preview: Preview
    ruling: Ruling


class Guard:
    """The chain for one run of one kata."""

    def __init__(
        self, spec: Spec, policy: Policy, surroundings: Surroundings, day: date | None = None
    ) -> None:
        self._spec, self._policy, self._surroundings = spec, policy, surroundings
        self._day = day or date.today()
        self._marks = Marks()
        self._granted: list[tuple[Preview, Decision]] = []
        self._admitted: dict[tuple[int, int], Ruling] = {}  # by step and item
        self._fresh: list[tuple[Action, Ruling]] = []  # judged ahead, and nothing happened since
        self._rulings: list[tuple[Action, Ruling]] = []  # for the audit log

    def preflight(self, inputs: Args | None, known: Sequence[Judged] = ()) -> tuple[Judged, ...]:
        """Decide all that can be decided before step 1. `known` rulings are taken as they are."""
        judged = []
        for at, shown in enumerate(preview(self._spec, inputs, self._day)):
            if at < len(known) and known[at].preview == shown:
                ruling = known[at].ruling
            else:
                ruling = self._judge(shown.action, exact=shown.exact, first=at == 0)
                if shown.exact:
                    self._fresh.append((shown.action, ruling))
            if ruling.stops:
                self._rulings.append((shown.action, ruling))
            judged.append(Judged(shown, ruling))
        return tuple(judged)

    def grant(self, preflighted: Iterable[Judged]) -> None:
        """Note that the owner said yes to these escalations. Any other still stops the run."""
        self._fresh.clear()  # the question took time
        for shown, ruling in preflighted:
            self._granted += ((shown, d) for d in ruling.decisions if d.verdict is Verdict.ESCALATE)

    def recall(self, line: StepRun) -> None:
        """Take in a result of the run that is being resumed, so that it still taints."""
        self._flags(line.step, line.reply.text)
        if line.reply.flags:  # what was flagged may lie in a part that was not stored
            self._marks.flagged.setdefault(line.step, f"step {line.step + 1} was flagged")

    def admit(self, action: Action, ask: Ask | None = None) -> None:
        """Judge a rendered step, and raise StopError unless it may be issued."""
        fresh = next((ruling for judged, ruling in self._fresh if judged == action), None)
        ruling = self._approved(action, fresh or self._judge(action, first=not self._admitted))
        try:
            if ruling.verdict is Verdict.ESCALATE and ask and ask(action, ruling):
                self.grant([Judged(Preview(action, True), ruling)])
                ruling = self._approved(action, ruling)
        finally:  # also when the question is interrupted
            self._rulings.append((action, ruling))
        if ruling.stops:
            raise StopError(_STATUSES[ruling.verdict], ruling.reason, ruling.decisions)
        self._admitted[action.step, action.item] = ruling
        if action.effect is not Effect.READ:
            self._fresh.clear()

    def decisions_on(self, action: Action) -> tuple[Decision, ...]:
        """Return what the layers said of an action that they admitted."""
        return self._admitted[action.step, action.item].decisions

    def inspect(self, action: Action, reply: Reply) -> Reply:
        """Scan an admitted step's result. The step has run, so it is marked and never withheld."""
        flags = self._flags(action.step, reply.text)
        decisions = self.decisions_on(action)
        if flags:
            noted = Decision("scan", Verdict.LOG_ONLY, f"the result is flagged: {', '.join(flags)}")
            self._rulings.append((action, Ruling.of([noted])))
            decisions += (noted,)
        untrusted = reply.untrusted or is_remote(action.tool, action.args)
        return Reply(reply.text, decisions + reply.decisions, reply.flags + flags, untrusted)

    def take_rulings(self) -> list[tuple[Action, Ruling]]:
        """Return the rulings since the last call. Log them before the next step is issued."""
        taken, self._rulings = self._rulings, []
        return taken

    def _approved(self, action: Action, ruling: Ruling) -> Ruling:
        granted = [decision for shown, decision in self._granted if _covers(shown, action)]
        return Ruling.of(
            Decision(d.layer, Verdict.ALLOW, f"approved by the owner: {d.reason}")
            if d in granted
            else d
            for d in ruling.decisions
        )

    def _judge(self, action: Action, *, exact: bool = True, first: bool = True) -> Ruling:
        decisions: list[Decision] = []
        name = "effects"  # the pending step is built from what the effect tables say
        try:
            pending = self._pending(action, exact, first)
            for name, layer in LAYERS.items():
                decisions += self._decisions(pending, name, layer)
                if any(decision.verdict is Verdict.DENY for decision in decisions):
                    break
        except Exception as error:
            decisions.append(Decision(name, Verdict.DENY, _failure(name, error)))
        return Ruling.of(dict.fromkeys(decisions))

    def _decisions(self, pending: PendingStep, name: str, layer: Layer) -> Iterator[Decision]:
        for said in layer(pending):
            if not isinstance(said, GuardFinding):
                yield said
            elif decision := self._policy.decide(pending, name, said):
                yield decision

    def _pending(self, action: Action, exact: bool, first: bool) -> PendingStep:
        tool, args, surroundings = action.tool, action.args, self._surroundings
        return PendingStep(
            action,
            self._spec,
            surroundings,
            self._marks,
            template=outline(self._spec.steps[action.step], self._day),
            effect=classify(tool, args, surroundings.tool_effects) if exact else action.effect,
            targets=targets(tool, args),
            exact=exact,
            first=first,
        )

    def _flags(self, step: int, result: str) -> tuple[str, ...]:
        self._fresh.clear()
        try:
            found = scan(result)
            mark(self._marks, self._spec, step, result, found)
        except Exception as error:
            return (self._marks.flagged.setdefault(step, _failure("scan", error)),)
        return tuple(signal.detail for signal in found.findings) if found.flagged else ()


def explain(
    tool: str, args: Args, policy: Policy, tool_effects: Mapping[str, Effect]
) -> tuple[Effect, Ruling, tuple[Signal, ...]]:
    """Return the verdict on one call, as a step of constants approved at its own effect."""
    effect = classify(tool, args, tool_effects)
    step = Step(tool, {name: Constant(value) for name, value in args.items()}, effect)
    guard = Guard(Spec(tool, "", (), (step,)), policy, Surroundings(tool_effects))
    destructive = (Signal(d.kind, safe_line(f"it {d.reason}"), 1.0) for d in dangers(tool, args))
    findings = (*destructive, *scan(flattened(list(args.values()))).findings)
    return effect, guard._judge(Action(0, tool, args, effect)), findings


def foresee(spec: Spec, policy: Policy, tool_effects: Mapping[str, Effect]) -> dict[int, Ruling]:
    """Return the steps that the chain will escalate or deny whatever their values, by index."""
    try:
        judged = Guard(spec, policy, Surroundings(tool_effects)).preflight(None)
    except StopError:  # a step that cannot be rendered fails validation
        return {}
    return {shown.action.step: ruling for shown, ruling in judged if ruling.stops}


def _covers(shown: Preview, action: Action) -> bool:
    """Return whether a yes holds. It does for these arguments, or for any if none were shown."""
    asked = shown.action
    return asked.step == action.step and (not shown.exact or asked.args == action.args)


def _failure(layer: str, error: Exception) -> str:
    return f"the {layer} layer failed ({type(error).__name__}: {safe_line(str(error))})"
