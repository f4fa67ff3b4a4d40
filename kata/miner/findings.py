"""What the miner is told, and what it answers."""

from dataclasses import dataclass
from enum import Enum, auto

from ..model.history import Args, Call, Example
from ..model.spec import Spec

RARE = 300  # requests; a pair of calls that comes up less than once in so many pays for no schema
ASSUMED_TOKENS = 15_000  # of Hermes's system prompt and tool definitions, where none were measured


class Reason(Enum):
    """Why a routine is not proposed, from the nearest miss to the farthest."""

    KNOWN = auto()
    SECRET = auto()
    UNSURE = auto()
    MISFIT = auto()
    COST = auto()
    PART = auto()
    UNSOUND = auto()
    RARE = auto()
    DECISION = auto()
    ONE_REPLY = auto()
    RETRY = auto()
    UNKNOWABLE = auto()
    VARIED = auto()
    OVERLAP = auto()
    HABIT = auto()
    UNTIED = auto()
    CHANCE = auto()


@dataclass(frozen=True, slots=True)
class Objection:
    reason: Reason
    step: int = 0  # counted from 1
    share: float = 0
    about: str = ""  # a kata's name, a command or a line of a result


@dataclass(frozen=True, slots=True)
class Baseline:
    """What the routine costs by hand, on average. Unless measured, it is an estimate."""

    requests: float
    tokens: float
    seconds: float
    measured: bool


@dataclass(frozen=True, slots=True)
class Finding:
    """A routine: a proposal, unless it is held back. Then it may be a sketch, with no examples."""

    heads: tuple[tuple[str, ...], ...]  # of each step: its tool, then whatever its command runs
    support: int
    held_back: Objection | None = None
    fit: float = 0
    spec: Spec | None = None
    examples: tuple[Example, ...] = ()  # one for each of the newest conversations
    baseline: Baseline | None = None
    follow_through: tuple[float, ...] = ()  # how often each step followed the steps before it
    saves: float = 0  # requests that it may be expected to save, beyond those chosen before it
    asked: str = ""  # the request that it answers, if that came again and again

    @property
    def confidence(self) -> float:
        return confidence(self.fit, self.support)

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
