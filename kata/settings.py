"""The owner's settings. A bad value costs a warning and falls back to a safe one."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .model.text import as_boolean

EFFECTS = ("read", "write", "external", "unknown")


@dataclass(frozen=True, slots=True)
class Settings:
    min_support: int = 3
    min_confidence: float = 0.75
    max_steps: int = 8
    step_timeout_s: float = 60
    read_retries: int = 1
    retention_days: float = 30
    record: bool = True
    conversation_gap_h: float = 6
    spot_check_every: int = 20
    chat_read_only: bool = False
    tool_effects: Mapping[str, str] = field(default_factory=dict)
    # The guard reads these two, and stops katas rather than fall back to a weaker policy.
    policy: object = "balanced"
    policy_rules: object = ()
    warnings: tuple[str, ...] = ()


def _number(low: float, high: float, *, whole: bool = False) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not low <= number <= high or (whole and not number.is_integer()):
            raise ValueError(f"a {'whole ' if whole else ''}number from {low:g} to {high:g}")
        return int(number) if number.is_integer() else number

    return parse


def _switch(value: Any) -> bool:
    if (switch := as_boolean(value)) is None:
        raise ValueError("true or false")
    return switch


def _effects(value: Any) -> dict[str, str]:
    try:
        table = json.loads(value) if isinstance(value, str) else value
        effects = {str(glob): effect.strip().lower() for glob, effect in table.items()}
        if set(effects.values()) <= set(EFFECTS):
            return effects
    except (AttributeError, ValueError, RecursionError):
        pass
    raise ValueError(f"a mapping from tool names to one of {', '.join(EFFECTS)}")


PARSERS: dict[str, Callable[[Any], Any]] = {
    "min_support": _number(2, 100, whole=True),
    "min_confidence": _number(0, 1),
    "max_steps": _number(2, 32, whole=True),
    "step_timeout_s": _number(0.1, 86_400),
    "read_retries": _number(0, 10, whole=True),
    "retention_days": _number(1, 36_500),
    "record": _switch,
    "conversation_gap_h": _number(0.01, 8_760),
    "spot_check_every": _number(2, 10_000, whole=True),
    "chat_read_only": _switch,
    "tool_effects": _effects,
    "policy": lambda value: value,
    "policy_rules": lambda value: value,
}


# For these, the default could erase history or open chat against the owner's wish.
_CAUTIOUS: dict[str, Any] = {"retention_days": 36_500, "chat_read_only": True}


def read_settings(raw: Mapping[str, Any]) -> Settings:
    values: dict[str, Any] = {}
    warnings = []
    for key, value in raw.items():
        if key not in PARSERS:
            warnings.append(f"{key} is no setting of Kata's. They are: {', '.join(PARSERS)}.")
        elif value is not None and value != "":
            try:
                values[key] = PARSERS[key](value)
            except ValueError as wanted:
                values[key] = _CAUTIOUS.get(key, getattr(Settings(), key))
                used = json.dumps(values[key])
                warnings.append(f"{key} is {value!r:.60} but must be {wanted}; using {used}.")
    return Settings(**values, warnings=tuple(warnings))
