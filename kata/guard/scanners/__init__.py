"""Each scanner looks for one kind of trouble in a text, and yields a Signal for each sign."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Signal:
    """One sign of trouble. `detail` is Kata's own words, so it is safe to print or to pass on."""

    kind: str
    detail: str
    weight: float  # 1.0 is enough alone
