"""What a verb suggests about a tool or a request. It shapes proposals, and never grants reach."""

import re
from itertools import pairwise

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
# Acting verbs that are no nouns, and so count wherever they stand in a name.
_ONLY_VERBS = frozenset(
    """ack acknowledge add append apply approve assign cancel clear consume create delete destroy
    disable enable ensure execute generate insert modify notify purge register remove rename
    replace revoke send submit upsert write""".split()  # noqa: SIM905
)
_JOINERS = ("and", "or", "then", "else")


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def is_lookup(tool: str, effect: Effect) -> bool:
    """Whether a call seems made for its answer. Where the effect is unknown, its verbs decide."""
    return effect is Effect.READ or (effect is Effect.UNKNOWN and _only_looks(words(tool)))


def _only_looks(name: list[str]) -> bool:
    """`get_release` names a thing, but `get_or_create` and `find_and_replace` name a second act."""
    at = next((i for i, word in enumerate(name) if word in LOOKING or word in ACTING), None)
    if at is None or name[at] in ACTING:
        return False
    joined = (after for word, after in pairwise(name[at:]) if word in _JOINERS)
    # What is joined to the verb itself is a verb too, known or not.
    follows_verb = name[at + 1 : at + 2] in ([joiner] for joiner in _JOINERS)
    acts_too = any(word in ACTING or (follows_verb and word not in LOOKING) for word in joined)
    return not acts_too and _ONLY_VERBS.isdisjoint(name[at:])


def only_asks(call: Call) -> bool:
    return is_lookup(call.tool, effects.classify(call.tool, call.args, {}))


def acts(step: Step) -> bool:
    return not is_lookup(step.tool, step.effect)
