"""What a verb suggests about a tool or a command. It shapes proposals, and never grants reach."""

import re
from itertools import pairwise

from ..model.spec import Effect

LOOKING = frozenset(
    """analyse analyze audit browse can check compare count describe diagnose extract fetch find
    get inspect investigate list look lookup query read research review scan search show status
    summarise summarize test triage verify view""".split()  # noqa: SIM905
)
ACTING = frozenset(
    """add append apply archive assign back backup book build bump cancel claim clean close commit
    compress convert copy create delete deploy disable download edit enable export format generate
    grant import install invite lint log mark merge migrate modify move open pack post prepare
    publish pull push rebase reboot rebuild record refresh release reload remove rename renew reset
    restart restore rotate save schedule send set ship start stop submit sync tag tidy toggle update
    upgrade upload upsert write""".split()  # noqa: SIM905
)
# Acting verbs that are no nouns, and so count wherever they stand in a name.
_ONLY_VERBS = frozenset(
    """ack acknowledge add append apply approve assign cancel clear consume create delete destroy
    disable enable ensure execute generate insert modify notify purge register remove rename
    replace revoke send submit upsert write""".split()  # noqa: SIM905
)
# Looking verbs that no option turns into an action, as `--fix` or `--force` can with the others.
SHOWING = frozenset(
    {"count", "describe", "find", "get", "list", "search", "show", "status", "view"}
)
_JOINING = frozenset({"and", "or", "then", "else"})


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def is_verb(word: str) -> bool:
    return word in LOOKING or word in ACTING


def is_lookup(name: str, effect: Effect) -> bool:
    """Say whether a call seems made for its answer. Where the effect is unknown, its verbs decide.

    Only the first verb counts in `get_post`, and both do in `get_or_create_user`.
    """
    if effect is not Effect.UNKNOWN:
        return effect is Effect.READ
    said = words(name)
    first = next((at for at, word in enumerate(said) if is_verb(word)), None)
    if first is None or said[first] not in LOOKING:
        return False
    joined = [(at, after) for at, (word, after) in enumerate(pairwise(said)) if word in _JOINING]
    # What is joined to the verb itself is a verb too, known or not.
    is_question = said[first] == "can"  # `can_send` sends nothing
    return (is_question or _ONLY_VERBS.isdisjoint(said[first:])) and not any(
        word in ACTING or (at == first + 1 and word not in LOOKING) for at, word in joined
    )
