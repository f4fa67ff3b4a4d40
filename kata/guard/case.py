"""What every layer of the chain is given, and what it gives back."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from ..effects import Targets
from ..model.history import Args
from ..model.run import Action, Decision, Verdict
from ..model.spec import Effect, Spec, Step
from .origins import UNKNOWN, Origin, origins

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
    """What the chain cannot know by itself. The defaults object to nothing and record nothing."""

    tool_effects: Mapping[str, Effect] = field(default_factory=dict)
    tool_allowed: Callable[[str], str | None] = lambda tool: None  # gives why not
    other_guards: Callable[[str, Args], Decision | None] = lambda tool, args: None
    description_changed: Callable[[str], bool] = lambda tool: False
    runs_last_minute: int = 0
    audit: Callable[[Action, Ruling], None] = lambda action, ruling: None
    folder: Callable[[], str] = os.getcwd  # where a relative path leads just now
    profile: str = "~/.hermes"


@dataclass(slots=True)
class Marks:
    """What a run has learnt about its results so far, by step."""

    flagged: dict[int, str] = field(default_factory=dict)  # why values drawn from it are suspect
    secrets: dict[int, list[tuple[str, str]]] = field(default_factory=dict)  # plain and masked


@dataclass(frozen=True, slots=True)
class Case:
    """One action before the chain."""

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
        """The arguments, with UNKNOWN for what earlier results will supply."""
        return {
            name: value if self.is_known(name) else _PLACEHOLDER.sub(UNKNOWN, value)
            for name, value in self.action.args.items()
            if isinstance(value, str) or self.is_known(name)
        }

    def origins(self, argument: str) -> set[Origin]:
        return origins(self.spec, self.action.step, argument)

    def is_known(self, argument: str) -> bool:
        """Whether the argument holds no placeholder."""
        given = {Origin.INPUT} if self.action.flows else set()  # a review has no inputs
        return self.exact or self.origins(argument) <= {Origin.CONSTANT, *given}


class Concern(StrEnum):
    """What a layer can find. The policy says what follows from each."""

    SECRET = "secret"
    FLAGGED_VALUE = "flagged_value"
    NEW_HOST = "new_host"
    NEW_FOLDER = "new_folder"
    CODE_FILE = "code_file"
    CHANGED_MEANING = "changed_meaning"
    DESTRUCTIVE = "destructive"
    FLAGGED_ARGUMENT = "flagged_argument"
    CHANGED_TOOL = "changed_tool"
    LONG_LOOP = "long_loop"
    FAST_RATE = "fast_rate"


@dataclass(frozen=True, slots=True)
class Finding:
    concern: Concern | None  # None stands for the call as such
    reason: str


# A Decision is final. A Finding becomes one by the first rule of the policy that matches it.
Layer: TypeAlias = Callable[[Case], Iterable[Decision | Finding]]
