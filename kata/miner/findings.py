"""Defines what the miner finds: routines, what their steps run, and why some are held back."""

from dataclasses import dataclass
from enum import Enum, auto

from .. import effects
from ..events.chains import links
from ..model.history import Args, Baseline, Call, Example, Place
from ..model.run import StopError
from ..model.spec import Spec
from ..redaction.capture import digest
from ..templating.rendering import preview_step

_DOUBT = 0.6  # the spec's: what remains of the doubt about a routine after each conversation
_SIGNATURE_CHARS = 16
Head = tuple[str, ...]  # the tool, then whatever its command runs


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
    HABIT = auto()
    UNTIED = auto()


@dataclass(frozen=True, slots=True)
class Objection:
    """A reason, with the facts that its sentence needs."""

    reason: Reason
    step: int = 0  # counted from 1
    share: float = 0
    about: str = ""  # a kata's name, a command or a line of a result


@dataclass(frozen=True, slots=True)
class Finding:
    """A routine. It is a proposal unless it is held back, and then it may have no spec."""

    heads: tuple[tuple[str, ...], ...]  # of each step: its tool, then whatever its command runs
    support: int
    held_back: Objection | None = None
    fit: float = 0
    spec: Spec | None = None
    examples: tuple[Example, ...] = ()  # one for each of the newest conversations
    baseline: Baseline | None = None
    follow_through: tuple[float, ...] = ()  # how often each step followed the steps before it
    saves: float = 0  # requests that it may be expected to save, beyond those chosen before it
    drawback: Objection | None = None  # why it is proposed but not recommended
    asked: str = ""  # the request that it answers, if that came again and again
    requests: tuple[str, ...] = ()  # a few of the messages behind a routine that is held back
    places: tuple[Place, ...] = ()  # where such a routine occurred

    @property
    def confidence(self) -> float:
        return self.fit * (1 - _DOUBT**self.support)

    @property
    def is_recommended(self) -> bool:
        return self.drawback is None

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(head[0] for head in self.heads)


@dataclass(frozen=True, slots=True)
class ManualRun:
    """The routine done by hand. `inputs` is None where the calls no longer fit the kata."""

    calls: tuple[Call, ...]
    inputs: Args | None


def label(head: tuple[str, ...]) -> str:
    """Return a step in a word: its tool, or for a shell step what its command runs."""
    return ", ".join(head[1:]) or head[0]


def head_of(tool: str, args: Args) -> Head:
    """Return the call's tool, and then the programs that its command runs."""
    command = args.get(effects.shell_argument(tool) or "")
    if not isinstance(command, str):
        return (tool,)
    runs = [run for link in links(command) for run in link.symbol.split(" | ")]
    return (tool, *([run for run in runs if run != "cd"] or runs))


def step_heads(spec: Spec) -> list[Head]:
    heads = []
    for index, step in enumerate(spec.steps):
        try:
            heads.append(head_of(step.tool, preview_step(spec, index).args))
        except StopError:
            heads.append((step.tool,))
    return heads


def signature(spec: Spec) -> str:
    """Return a digest of what the spec always runs. Arguments and options may change."""
    always = (one for one, step in zip(step_heads(spec), spec.steps, strict=True) if not step.when)
    return digest([run for one in always for run in one[1:] or one])[:_SIGNATURE_CHARS]
