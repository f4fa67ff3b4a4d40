"""Defines what every layer of the chain is given, and what it gives back."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ..effects import Targets
from ..model.history import Args, Json
from ..model.run import Action, Decision, Verdict
from ..model.spec import Effect, Spec, Step
from ..model.text import one_line
from ..redaction.redact import redact
from .origins import UNKNOWN, Origin, origins

_LONGEST_REASON = 400
_SEVERITY = list(Verdict)
_PLACEHOLDER = re.compile(r"<(?:step \d|item)[^<>]*>")


@dataclass(frozen=True, slots=True)
class Ruling:
    """The chain's verdict on one action: the gravest of its layers' decisions."""

    verdict: Verdict
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def of(cls, decisions: Iterable[Decision]) -> "Ruling":
        made = tuple(decisions)
        return cls(max((d.verdict for d in made), key=severity, default=Verdict.ALLOW), made)

    @property
    def reason(self) -> str:
        reasons = (d.reason for d in self.decisions if d.verdict is self.verdict)
        return "; ".join(reasons) or "no layer objected"

    @property
    def stops(self) -> bool:
        return self.verdict in (Verdict.ESCALATE, Verdict.DENY)


def severity(verdict: Verdict) -> int:
    return _SEVERITY.index(verdict)


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What the chain cannot know by itself. The defaults object to nothing."""

    tool_effects: Mapping[str, Effect] = field(default_factory=dict)
    tool_allowed: Callable[[str], str | None] = lambda tool: None  # gives why not
    other_guards: Callable[[str, Args], Decision | None] = lambda tool, args: None
    description_changed: Callable[[str], bool] = lambda tool: False
    runs_last_minute: int = 0
    folder: Callable[[], str] = os.getcwd  # where a relative path leads just now
    profile: str = "~/.hermes"


@dataclass(slots=True)
class Marks:
    """What a run has learnt about its results so far, by step."""

    flagged: dict[int, str] = field(default_factory=dict)  # why values drawn from it are suspect
    secrets: dict[int, list[tuple[str, str]]] = field(default_factory=dict)  # plain and masked


@dataclass(frozen=True, slots=True)
class PendingStep:
    """A rendered step that waits for the chain's verdict."""

    action: Action
    spec: Spec
    surroundings: Surroundings
    marks: Marks
    template: Args  # the step's arguments, with UNKNOWN for each value
    effect: Effect  # as rendered
    targets: Targets
    exact: bool  # False before step 1, where placeholders stand for earlier results
    first: bool  # nothing was issued before it

    @property
    def step(self) -> Step:
        return self.spec.steps[self.action.step]

    @property
    def is_sink(self) -> bool:
        return self.targets.network or self.effect is not Effect.READ

    @property
    def known_args(self) -> Args:
        """Return the arguments, with UNKNOWN for what earlier results will supply."""
        return {
            name: value if self.is_known(name) else _PLACEHOLDER.sub(UNKNOWN, value)
            for name, value in self.action.args.items()
            if isinstance(value, str) or self.is_known(name)
        }

    def origins(self, argument: str) -> set[Origin]:
        return origins(self.spec, self.action.step, argument)

    def is_known(self, argument: str) -> bool:
        """Say whether the argument holds no placeholder."""
        given = {Origin.INPUT} if self.action.flows else set()  # a review has no inputs
        return self.exact or self.origins(argument) <= {Origin.CONSTANT, *given}


@dataclass(frozen=True, slots=True)
class GuardFinding:
    """What a layer noticed. The first rule of the policy that matches it gives the verdict."""

    concern: str | None  # a key of CONCERNS, or None for the call as such
    reason: str


def flattened(value: Json) -> str:
    """Return every key and plain value inside this one, a line each."""
    lines, pending = [], [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Mapping):
            pending += reversed([part for pair in value.items() for part in pair])
        elif isinstance(value, list | tuple):
            pending += reversed(value)
        else:
            lines.append(str(value))
    return "\n".join(lines)


def safe_line(text: str) -> str:
    """Return one short line with no secret, control or invisible character."""
    return one_line(redact(text), _LONGEST_REASON)
