"""The rule by which a kata takes a scheduled job's ticks, as its owner approves it."""

import operator
import re
from dataclasses import dataclass
from typing import TypeAlias

from .errors import InvalidError
from .text import code

# The usual result of one step. Its blocks come in order, and the lines of a block in any order.
# In a line, `{name}` stands for a value, and a brace of the result's own is doubled.
Block: TypeAlias = tuple[str, ...]
Usual: TypeAlias = tuple[Block, ...]

COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_SPELLINGS = {"≥": ">=", "≤": "<=", "≠": "!=", "==": "=", "=>": ">=", "=<": "<=", "−": "-"}
_LIMIT = re.compile(
    rf"\s*\{{?(\w+)\}}?\s*({'|'.join(COMPARISONS)})\s*"
    r"([-+]?(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d{1,9})?)\s*%?\s*"
)
_SHOWN_CHARS = 80


@dataclass(frozen=True, slots=True)
class Limit:
    """A comparison that wakes the model when it is true of a value, such as `disk > 90`."""

    name: str
    comparison: str
    number: float

    @classmethod
    def parse(cls, text: str) -> "Limit":
        """Read a limit as its owner typed it."""
        plain = text
        for spelling, meaning in _SPELLINGS.items():
            plain = plain.replace(spelling, meaning)
        if not (found := _LIMIT.fullmatch(plain)):
            raise InvalidError(
                f"{code(text, _SHOWN_CHARS)} is no limit. Write a value's name, a comparison and "
                "one plain number, as in `disk > 90` or `price <= 0.5`."
            )
        return cls(found[1].casefold(), found[2], float(found[3].replace(",", "")))

    def is_met_by(self, number: float) -> bool:
        return bool(COMPARISONS[self.comparison](number, self.number))

    def __str__(self) -> str:
        return f"{self.name} {self.comparison} {f'{self.number:.9f}'.rstrip('0').rstrip('.')}"


@dataclass(frozen=True, slots=True)
class JobRule:
    """Ties a kata to a job as it was then worded, and says which ticks the kata may answer."""

    job: str
    setting: str  # digest of the job's words, skills and folder
    # First what Hermes put into the prompt, then each step's result, as far as they were alike.
    # None until it has been learned from this profile's ticks.
    usual: tuple[Usual, ...] | None = None
    answer: str | None = None  # what the model mostly said to those results
    # The rest is the owner's.
    wake_on: tuple[str, ...] = ()  # if given, every tick is answered unless a result holds one
    wake_if: tuple[Limit, ...] = ()  # each takes the place of its value's learned bounds
    reply: str | None = None  # in place of `answer`
    always_ask: bool = False

    @property
    def goes_past_the_model(self) -> bool:
        """Return whether the owner lets Kata answer results that the model has not passed."""
        return bool(self.wake_on or self.wake_if)
