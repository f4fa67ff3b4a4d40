"""A rule of the policy: what it matches, how it reads, and the presets."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..model.run import Verdict
from ..model.spec import Effect
from .case import Case, Concern
from .origins import Origin
from .wording import flattened

OWNER_PRIORITY = 100

_CONCERNS = {
    Concern.SECRET: "a secret would leave the machine",
    Concern.FLAGGED_VALUE: "a flagged value would reach a side effect or the network",
    Concern.NEW_HOST: "it contacts a host that no recorded example did",
    Concern.NEW_FOLDER: "it writes outside the recorded folders",
    Concern.CODE_FILE: "a value picks a file that another program obeys",
    Concern.CHANGED_MEANING: "a value changes what the command means",
    Concern.DESTRUCTIVE: "it is destructive",
    Concern.FLAGGED_ARGUMENT: "an argument is flagged",
    Concern.CHANGED_TOOL: "the tool's description changed since approval",
    Concern.LONG_LOOP: "its loop is over the limit",
    Concern.FAST_RATE: "the kata runs too often",
}
_ORIGINS = {
    Origin.CONSTANT: "a constant",
    Origin.INPUT: "an input",
    Origin.LOCAL: "a local result",
    Origin.WEB: "a web or MCP result",
}


@dataclass(frozen=True, slots=True)
class Rule:
    """Every condition must hold; of the values that one lists, any will do."""

    name: str
    action: Verdict
    priority: int = OWNER_PRIORITY
    tool: tuple[str, ...] = ()
    finding: tuple[Concern, ...] = ()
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
            ("", [_CONCERNS[concern] for concern in self.finding]),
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

    def applies(self, case: Case, concern: Concern | None) -> bool | None:
        """None where it turns on a value that is not known before step 1."""
        if (
            (self.finding and concern not in self.finding)
            or (self.effect and case.effect not in self.effect)
            or (self.tool and not _fits(case.action.tool, self.tool))
        ):
            return False
        answers = (self._fits_host(case), self._fits_argument(case))
        return False if False in answers else None if None in answers else True

    def _fits_host(self, case: Case) -> bool | None:
        if not self.host:
            return True
        fits = [_fits(host, self.host) for host in case.targets.hosts]
        # One trusted host in a command must not let the others through.
        is_lenient = self.action in (Verdict.ALLOW, Verdict.LOG_ONLY)
        holds = any(fits) and (all(fits) or not is_lenient)
        return holds if case.exact or (holds and not is_lenient) else None

    def _fits_argument(self, case: Case) -> bool | None:
        if not (self.argument or self.origin or self.contains or self.matches):
            return True
        names = [name for name in case.action.args if self.argument in ("", name)]
        answers = [self._fits_value(case, name) for name in names]
        return True if True in answers else None if None in answers else False

    def _fits_value(self, case: Case, name: str) -> bool | None:
        if self.origin and case.origins(name).isdisjoint(self.origin):
            return False
        if not (self.contains or self.matches):
            return True
        if not case.is_known(name):
            return None
        text = flattened(case.action.args[name]).lower()
        holds_text = not self.contains or any(part.lower() in text for part in self.contains)
        return holds_text and (not self.matches or _fits(text, self.matches))


def _fits(text: str, globs: tuple[str, ...]) -> bool:
    return any(fnmatchcase(text.lower(), glob.lower()) for glob in globs)


_LOG, _ESCALATE, _DENY = Verdict.LOG_ONLY, Verdict.ESCALATE, Verdict.DENY
_COLUMNS = ("permissive", "balanced", "max")
_ACTIONS = {
    Concern.SECRET: (_DENY, _DENY, _DENY),
    Concern.CODE_FILE: (_ESCALATE, _ESCALATE, _DENY),
    Concern.CHANGED_MEANING: (_ESCALATE, _ESCALATE, _DENY),
    Concern.FLAGGED_VALUE: (_LOG, _ESCALATE, _DENY),
    Concern.DESTRUCTIVE: (_LOG, _ESCALATE, _DENY),
    Concern.CHANGED_TOOL: (_LOG, _ESCALATE, _DENY),
    Concern.NEW_HOST: (_LOG, _ESCALATE, _DENY),
    Concern.NEW_FOLDER: (_LOG, _ESCALATE, _DENY),
    Concern.LONG_LOOP: (_LOG, _ESCALATE, _DENY),
    Concern.FAST_RATE: (_LOG, _ESCALATE, _DENY),
    Concern.FLAGGED_ARGUMENT: (_LOG, _LOG, _ESCALATE),
}
_SIDE_EFFECTS = (Effect.WRITE, Effect.EXTERNAL, Effect.UNKNOWN)
_EXTRA = {
    "max": (
        Rule("max preset", _ESCALATE, 0, effect=_SIDE_EFFECTS, origin=(Origin.WEB,)),
        Rule("max preset", _ESCALATE, 0, effect=(Effect.UNKNOWN,)),
    )
}


def _preset(name: str, column: int) -> tuple[Rule, ...]:
    # A denial outranks the owner's default priority, so that a broad `allow` does not lift it.
    rows = ((concern, actions[column]) for concern, actions in _ACTIONS.items())
    rules = (
        Rule(f"{name} preset", action, 1000 if action is _DENY else 0, finding=(concern,))
        for concern, action in rows
    )
    return (*rules, *_EXTRA.get(name, ()))


PRESETS = {name: _preset(name, column) for column, name in enumerate(_COLUMNS)}
