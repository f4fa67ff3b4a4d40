"""Defines a rule of the policy, what it matches and how it reads, and the presets."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ..model.run import Verdict
from ..model.spec import Effect
from .layers import CONCERNS
from .origins import Origin
from .pending import PendingStep, flattened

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
