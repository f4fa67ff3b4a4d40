"""What the miner is told, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..model.history import Args, Call, Example
from ..model.spec import Effect, Spec

MIN_FIT = 0.9
MAX_EXAMPLES = 12


@dataclass(frozen=True, slots=True)
class Rules:
    min_support: int = 3
    min_confidence: float = 0.75
    max_steps: int = 8
    tool_effects: Mapping[str, Effect] = field(default_factory=dict)
    effort: int = 1  # multiplies the bounds on one run's work


@dataclass(frozen=True, slots=True)
class Baseline:
    """What the routine costs by hand, on average. Unless measured, it is an estimate."""

    requests: float
    tokens: float
    seconds: float
    measured: bool


@dataclass(frozen=True, slots=True)
class Finding:
    """A routine: a proposal, unless `held_back` says what it lacks."""

    signature: str
    spec: Spec | None
    support: int
    fit: float
    confidence: float
    examples: tuple[Example, ...]  # one for each of the newest conversations
    baseline: Baseline
    follow_through: tuple[float, ...]  # how often each step followed the steps before it
    saves: float  # requests that it may be expected to save, beyond the katas chosen before it
    held_back: str | None
    heads: tuple[tuple[str, ...], ...]  # of each step: its tool, then whatever its command runs

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(head[0] for head in self.heads)


@dataclass(frozen=True, slots=True)
class Sighting:
    """The routine done by hand. `inputs` is None where the calls no longer fit the kata."""

    calls: tuple[Call, ...]
    inputs: Args | None


def confidence(fit: float, support: int) -> float:
    return fit * (1 - 0.6**support)


def label(head: tuple[str, ...]) -> str:
    """A step in a word: its tool, or for a shell step what its command runs."""
    return ", ".join(head[1:]) or head[0]
