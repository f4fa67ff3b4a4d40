"""Reads the owner's settings. A bad value costs a warning and falls back to a safe one."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from .model.errors import InvalidError
from .model.text import as_boolean

_EFFECTS = ("read", "write", "external", "unknown")
_TOKEN_KINDS = ("input", "output", "cache_read", "cache_write")
_MOST_DOLLARS = 100_000  # for a million tokens
# For these, the default could erase history or open chat against the owner's wish.
_CAUTIOUS: dict[str, Any] = {"retention_days": 36_500, "chat_read_only": True}
_ALIKE = 0.7  # `retention` is that near to `retention_days`, and `poll_rate` to no name


@dataclass(frozen=True, slots=True)
class Settings:
    """Holds the settings as Kata uses them. docs/reference.md explains each."""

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
    token_prices: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    # The guard reads these two, and stops katas rather than fall back to a weaker policy. Each
    # is the error to raise if its name was mistyped.
    policy: object = "balanced"
    policy_rules: object = ()
    warnings: tuple[str, ...] = ()


def _number(low: float, high: float, *, whole: bool = False) -> Callable[[Any], float]:
    """Return a parser of numbers. Like every parser, it raises ValueError with what it wants."""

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
        if set(effects.values()) <= set(_EFFECTS):
            return effects
    except (AttributeError, ValueError, RecursionError):
        pass
    raise ValueError(f"a mapping from tool names to one of {', '.join(_EFFECTS)}")


def _prices(value: Any) -> dict[str, dict[str, float]]:
    dollars = _number(0, _MOST_DOLLARS)
    try:
        table = json.loads(value) if isinstance(value, str) else value
        prices = {
            str(glob): {kind: dollars(str(price).lstrip("$")) for kind, price in kinds.items()}
            for glob, kinds in table.items()
        }
        if all(
            {"input", "output"} <= kinds.keys() <= set(_TOKEN_KINDS) for kinds in prices.values()
        ):
            return prices
    except (AttributeError, ValueError, RecursionError):
        pass
    raise ValueError(
        "a mapping from model names to dollars for a million tokens, "
        "such as {my-model: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}}"
    )


PARSERS: dict[str, Callable[[Any], Any]] = {
    "min_support": _number(2, 100, whole=True),
    "min_confidence": _number(0, 1),
    "max_steps": _number(2, 32, whole=True),
    "step_timeout_s": _number(0.1, 86_400),
    "read_retries": _number(0, 10, whole=True),
    "retention_days": _number(1, 36_500),
    "record": _switch,
    "conversation_gap_h": _number(0.01, 8_760),
    "spot_check_every": _number(0, 10_000, whole=True),  # 0 is never
    "chat_read_only": _switch,
    "tool_effects": _effects,
    "token_prices": _prices,
    "policy": lambda value: value,
    "policy_rules": lambda value: value,
}


def written_in(entry: object) -> dict[str, Any]:
    """Return the settings in Kata's entry of config.yaml. A misplaced one keeps its path."""
    written: dict[str, Any] = {}
    for key, value in entry.items() if isinstance(entry, Mapping) else ():
        if key == "settings" and isinstance(value, Mapping):
            written |= value
        elif isinstance(value, Mapping) and get_close_matches(str(key).lower(), ["settings"]):
            written |= {f"kata.{key}.{name}": item for name, item in value.items()}
        elif _meant(str(key)):  # the others are Hermes's own
            written[f"kata.{key}"] = value
    return written


def read_settings(raw: Mapping[str, Any]) -> Settings:
    """Return the settings, with a safe value and a warning for each that is bad or mistyped."""
    values: dict[str, Any] = {}
    faults: dict[str, str] = {}
    warnings = []
    for key, value in raw.items():
        is_given = value is not None and value != ""
        if key in PARSERS and is_given:
            try:
                values[key] = PARSERS[key](value)
            except ValueError as wanted:
                faults[key] = f"{key} is {value!r:.60} but must be {wanted}"
        elif key not in PARSERS:
            unknown = f"{key!s:.60} is no setting of Kata's"
            if is_given and (name := _meant(str(key))):
                place = ", directly under settings" if "." in str(key) else ""
                faults[name] = f"{unknown} (did you mean {name}{place}?)"
            else:
                warnings.append(f"{unknown}. They are: {', '.join(PARSERS)}.")
    for name, fault in faults.items():
        if name.startswith("policy"):
            values[name] = InvalidError(f"{fault}. No kata runs until that is corrected.")
        else:
            values[name] = _CAUTIOUS.get(name, getattr(Settings(), name))
            warnings.append(f"{fault}; using {json.dumps(values[name])}.")
    return Settings(**values, warnings=tuple(warnings))


@lru_cache(maxsize=64)
def _meant(key: str) -> str | None:
    """Return the setting that a name is a slip for, by its letters or by its words."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", key.split(".")[-1]).lower())
    alike = get_close_matches("_".join(words)[:60], PARSERS, 1, _ALIKE)
    alike += (name for name in PARSERS if words and {*words} <= {*name.split("_")})
    return alike[0] if alike else None
