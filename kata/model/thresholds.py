"""What a routine must meet to become a kata."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .spec import Effect

MIN_FIT = 0.9  # the spec's
NEWS = 0.1  # of a routine's conversations; if fewer are new, they change nothing about it
MAX_EXAMPLES = 12  # enough to validate and review on, and few enough to keep with each version


@dataclass(frozen=True, slots=True)
class Rules:
    min_support: int = 3
    min_confidence: float = 0.75
    max_steps: int = 8
    tool_effects: Mapping[str, Effect] = field(default_factory=dict)
