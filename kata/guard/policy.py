"""Turns the layers' findings into decisions, by a list of rules.

The list is a preset's rules and the owner's own. The first half of this file matches a rule against
a step, and the second reads the owner's rules from the settings.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from ..model.errors import InvalidError
from ..model.run import Decision, Verdict
from ..model.spec import Effect
from .layers import CONCERNS
from .origins import Origin
from .pending import GuardFinding, PendingStep, flattened, safe_line, severity

DEFAULT_PRESET = "balanced"
MAX_RULES = 1000
MAX_TEXT = 1000
_SHOWN_CHARS, _SHOWN_ITEMS = 60, 5
_PRINTABLE_BELOW = 10**18  # Python refuses to spell a huge number
OWNER_PRIORITY = 100
_PRESET_PRIORITY = 0
_DENIAL_PRIORITY = 1000  # above the owner's, so that a broad `allow` lifts no denial of a preset

_ORIGINS = {
    Origin.CONSTANT: "a constant",
    Origin.INPUT: "an input",
    Origin.LOCAL: "a local result",
    Origin.WEB: "a web or MCP result",
}


@dataclass(frozen=True, slots=True)
class Rule:
    """A rule matches if all its conditions hold. Of the values that one lists, any will do."""

    name: str
    action: Verdict
    priority: int = OWNER_PRIORITY
    tool: tuple[str, ...] = ()
    finding: tuple[str, ...] = ()
    effect: tuple[Effect, ...] = ()
    origin: tuple[Origin, ...] = ()
    host: tuple[str, ...] = ()
    argument: str = ""  # the one that `origin`, `contains` and `matches` look at; else any
    contains: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    reason: str = ""

    def describe(self) -> str:
        subject = self.argument or "an argument"
        is_bare = self.argument and not (self.origin or self.contains or self.matches)
        conditions = (
            ("", [CONCERNS[concern].wording for concern in self.finding]),
            ("its effect is ", self.effect),
            ("it contacts ", self.host),
            ("it has the argument ", [self.argument] if is_bare else []),
            (f"{subject} comes from ", [_ORIGINS[origin] for origin in self.origin]),
            (f"{subject} contains ", [f'"{text}"' for text in self.contains]),
            (f"{subject} matches ", [f'"{glob}"' for glob in self.matches]),
        )
        when = " and ".join(lead + " or ".join(values) for lead, values in conditions if values)
        verb = "log" if self.action is Verdict.LOG_ONLY else self.action.value
        calls = f"a call to {' or '.join(self.tool)}" if self.tool else "any call"
        return f"{verb} {calls}" + (f" if {when}" if when else "")

    def applies(self, pending: PendingStep, concern: str | None) -> bool | None:
        """Say whether the rule matches. Return None if that turns on a value not yet known."""
        if (
            (self.finding and concern not in self.finding)
            or (self.effect and pending.effect not in self.effect)
            or (self.tool and not _fits(pending.action.tool, self.tool))
        ):
            return False
        answers = (self._fits_host(pending), self._fits_argument(pending))
        if False in answers:
            return False
        return None if None in answers else True

    def _fits_host(self, pending: PendingStep) -> bool | None:
        if not self.host:
            return True
        fits = [_fits(host, self.host) for host in pending.targets.hosts]
        # One trusted host in a command must not let the others through.
        is_lenient = self.action in (Verdict.ALLOW, Verdict.LOG_ONLY)
        holds = any(fits) and (all(fits) or not is_lenient)
        return holds if pending.exact or (holds and not is_lenient) else None

    def _fits_argument(self, pending: PendingStep) -> bool | None:
        if not (self.argument or self.origin or self.contains or self.matches):
            return True
        names = [name for name in pending.action.args if self.argument in ("", name)]
        answers = [self._fits_value(pending, name) for name in names]
        if True in answers:
            return True
        return None if None in answers else False

    def _fits_value(self, pending: PendingStep, name: str) -> bool | None:
        if self.origin and pending.origins(name).isdisjoint(self.origin):
            return False
        if not (self.contains or self.matches):
            return True
        if not pending.is_known(name):
            return None
        text = flattened(pending.action.args[name]).lower()
        holds_text = not self.contains or any(part.lower() in text for part in self.contains)
        return holds_text and (not self.matches or _fits(text, self.matches))


def _fits(text: str, globs: tuple[str, ...]) -> bool:
    return any(fnmatchcase(text.lower(), glob.lower()) for glob in globs)


def _preset(name: str) -> tuple[Rule, ...]:
    rules = []
    for concern, verdicts in CONCERNS.items():
        action = getattr(verdicts, name)
        priority = _DENIAL_PRIORITY if action is Verdict.DENY else _PRESET_PRIORITY
        rules.append(Rule(f"{name} preset", action, priority, finding=(concern,)))
    return tuple(rules)


_ASKS = Rule("max preset", Verdict.ESCALATE, _PRESET_PRIORITY)
_SIDE_EFFECTS = (Effect.WRITE, Effect.EXTERNAL, Effect.UNKNOWN)
PRESETS = {
    "permissive": _preset("permissive"),
    "balanced": _preset("balanced"),
    "max": (
        *_preset("max"),
        replace(_ASKS, effect=_SIDE_EFFECTS, origin=(Origin.WEB,)),
        replace(_ASKS, effect=(Effect.UNKNOWN,)),
    ),
}


@dataclass(frozen=True, slots=True)
class Policy:
    preset: str
    rules: tuple[Rule, ...]  # in the order in which they are tried

    def decide(self, pending: PendingStep, layer: str, finding: GuardFinding) -> Decision | None:
        """Return what the first matching rule says, or None if none is known to match yet.

        A concern that no rule lists is denied.
        """
        if finding.concern and not any(finding.concern in rule.finding for rule in self.rules):
            reason = f"{safe_line(finding.reason)} (no rule lists {finding.concern})"
            return Decision(layer, Verdict.DENY, reason)
        undecided: list[Rule] = []
        for rule in self.rules:
            applies = rule.applies(pending, finding.concern)
            if applies is None:
                undecided.append(rule)
            elif applies:
                if any(severity(other.action) < severity(rule.action) for other in undecided):
                    return None
                reason = safe_line(finding.reason or rule.reason or rule.describe())
                return Decision(layer, rule.action, f"{reason} ({rule.name})")
        return None


def load_policy(preset: object, rules: object) -> Policy:
    """Return the policy that the settings `policy` and `policy_rules` describe."""
    for setting in (preset, rules):
        if isinstance(setting, InvalidError):  # its name was mistyped
            raise setting
    name = preset.strip().lower() if isinstance(preset, str) else preset
    name = DEFAULT_PRESET if name is None or name == "" else name
    if not isinstance(name, str) or name not in PRESETS:
        raise InvalidError(f"policy is {_shown(preset)}. Use one of {', '.join(PRESETS)}.")
    own = [_rule(number, entry) for number, entry in enumerate(_entries(rules), 1)]
    return Policy(name, tuple(sorted([*own, *PRESETS[name]], key=lambda rule: -rule.priority)))


def _entries(rules: object) -> list[object]:
    if isinstance(rules, str):
        try:
            rules = json.loads(rules.strip("\ufeff \t\r\n") or "[]", object_pairs_hook=_Pairs)
        except (ValueError, RecursionError) as error:
            raise InvalidError(f"policy_rules is not valid JSON: {error}. Correct it.") from None
    if rules is None:
        return []
    entries = [rules] if isinstance(rules, Mapping) else rules
    if not isinstance(entries, list | tuple):
        raise InvalidError(f"policy_rules is {_shown(rules)}. Give a list of rules.")
    if len(entries) > MAX_RULES:
        raise InvalidError(f"policy_rules has {len(entries)} rules. Keep it to {MAX_RULES}.")
    return list(entries)


class _Pairs(dict[str, object]):
    """A JSON object in which a repeated key is an error: half of that rule would be lost."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        for key, value in pairs:
            if key in self:
                raise ValueError(f"the field {_shown(key)} is given twice")
            self[key] = value


def _rule(number: int, entry: object) -> Rule:
    where = f"Rule {number} of policy_rules"
    if not isinstance(entry, Mapping):
        raise InvalidError(f"{where} is {_shown(entry)}. Give fields, such as tool and action.")
    fields: dict[str, Any] = {}
    for key, value in entry.items():
        name = key.strip().lower() if isinstance(key, str) else ""
        if name not in _FIELDS:
            raise InvalidError(f"{where} has the field {_shown(key)}. Use {', '.join(_FIELDS)}.")
        if name in fields:
            raise InvalidError(f"{where} has the field {name} twice. Remove one.")
        try:
            fields[name] = _FIELDS[name](value)
        except ValueError as error:
            raise InvalidError(f"{where}: {name} is {_shown(value)}. Give {error}.") from None
    if "action" not in fields:
        raise InvalidError(f"{where} has no action. Give one of {', '.join(Verdict)}.")
    return Rule(**{"name": f"rule {number}", **fields})


def _shown(value: object) -> str:
    """Quote a bad setting briefly, whatever its type and size."""
    if isinstance(value, str):
        return f'"{safe_line(value[:_SHOWN_CHARS])}"'
    if isinstance(value, list | tuple):
        first = value[:_SHOWN_ITEMS]
        if not any(isinstance(item, list | tuple) for item in first):
            more = ", ..." if len(value) > _SHOWN_ITEMS else ""
            return f"[{', '.join(map(_shown, first))}{more}]"
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < _PRINTABLE_BELOW):
        return str(value)
    return "empty" if value is None else f"of the type {type(value).__name__.strip('_')}"


def _text(value: object) -> str:
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) < _PRINTABLE_BELOW:
        return str(value)
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_TEXT:
        raise ValueError(f"text of 1 to {MAX_TEXT} characters")
    return value


def _label(value: object) -> str:
    return safe_line(_text(value).strip())


def _glob(value: object) -> str:
    if not re.fullmatch(r"[^\s,|/]+", glob := _text(value).strip()):
        raise ValueError("a bare name or a glob such as mcp_* or *.example.com, or a list of them")
    return glob


def _priority(value: object) -> int:
    is_number = isinstance(value, str | float) or (
        isinstance(value, int) and abs(value) < _PRINTABLE_BELOW
    )
    if not is_number or not re.fullmatch(r"[+-]?[0-9]{1,9}(?:\.0)?", text := str(value).strip()):
        raise ValueError("a whole number of up to 9 digits")
    return int(float(text))


def _choice(choices: Iterable[str], value: object) -> str:
    name = re.sub(r"[ -]", "_", value.strip().lower()) if isinstance(value, str) else ""
    for choice in choices:
        if choice == name:
            return choice
    raise ValueError(f"one of {', '.join(choices)}")


def _several(read: Callable[[object], object]) -> Callable[[object], tuple[object, ...]]:
    # An empty list is refused like any other bad value: as no condition it would match everything.
    return lambda value: tuple(
        map(read, value if isinstance(value, list | tuple) and value else [value])
    )


_FIELDS: dict[str, Callable[[object], object]] = {
    "action": partial(_choice, Verdict),
    "priority": _priority,
    "tool": _several(_glob),
    "argument": lambda value: _text(value).strip(),
    "contains": _several(_text),
    "matches": _several(_text),
    "origin": _several(partial(_choice, Origin)),
    "effect": _several(partial(_choice, Effect)),
    "host": _several(_glob),
    "finding": _several(partial(_choice, CONCERNS)),
    "name": _label,
    "reason": _label,
}
