"""What a verb suggests about a tool or a request. It shapes proposals, and never grants reach."""

import re

from .. import effects
from ..model.history import Call
from ..model.spec import Effect, Step

LOOKING = frozenset(
    """analyse analyze audit browse can check compare count describe diagnose extract fetch find
    get inspect investigate list look lookup query read research review scan search show
    summarise summarize test triage verify view""".split()  # noqa: SIM905
)
ACTING = frozenset(
    """add append apply archive assign back backup book build bump cancel clean close commit
    convert copy create delete deploy disable download edit enable export format generate
    grant import install invite lint log mark merge migrate modify move open post prepare
    publish pull push rebase rebuild record refresh release remove rename reset restart restore
    rotate save schedule send set ship start stop submit sync tag tidy toggle update upgrade
    upload write""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def is_lookup(tool: str, effect: Effect) -> bool:
    """Whether a call seems made for its answer. Where the effect is unknown, its verb decides."""
    verb = next((word for word in words(tool) if word in LOOKING or word in ACTING), None)
    return effect is Effect.READ or (effect is Effect.UNKNOWN and verb in LOOKING)


def only_asks(call: Call) -> bool:
    return is_lookup(call.tool, effects.classify(call.tool, call.args, {}))


def acts(step: Step) -> bool:
    return not is_lookup(step.tool, step.effect)
