"""What the user calls a routine: the verb and topic that their requests for it share."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from ..guard.scan import scan
from ..model.history import Args
from ..model.spec import Constant, Step
from ..redaction.redact import is_masked
from ..templating.following import leaves
from ..templating.verbs import ACTING, LOOKING

_MESSAGE_CHARS = 400  # a longer message asks for more than one thing
_SHARE = 0.6
_VERBS = LOOKING | ACTING | {"run"}
_PLAIN = re.compile(r"[a-z]{2,15}|[A-Z]{2,5}s?")  # not a name, a number or an address
_SKIPPED = frozenset(
    """a again all also an any can could current hey hi it just latest me my new now ok our please
    some that the them these this those today us would you your""".split()  # noqa: SIM905
)
_BREAKS = frozenset(
    """about and as at by for from if in into of on or so then to with""".split()  # noqa: SIM905
)


def intent(steps: Sequence[Step], asked: Sequence[tuple[str, Args]]) -> list[str]:
    """Such as `sync notes`, or nothing. `asked` has a message and inputs for each conversation."""
    fixed = [
        value.value
        for step in steps
        for name, value in step.args.items()
        if isinstance(value, Constant) and name not in ("path", "workdir", "command")
    ]
    phrases = [_phrase(message, [dict(inputs), fixed]) for message, inputs in asked]
    least = max(2, _SHARE * len(asked))
    counts = Counter(word for phrase in phrases for word in set(phrase))
    shared = (
        [word for word in phrase if counts[word] >= least]
        for phrase in phrases
        if phrase and counts[phrase[0]] >= least
    )
    found = max(shared, key=len, default=[])
    is_unsafe = found and any(is_masked(m) or scan(m[:_MESSAGE_CHARS]).flagged for m, _ in asked)
    return [] if is_unsafe else found


def _phrase(message: str, values: object) -> list[str]:
    """The verb that opens a request, and up to three plain words of its object."""
    if len(message) > _MESSAGE_CHARS:
        return []
    for value in (str(leaf) for leaf in leaves(values) if 0 < len(str(leaf)) < _MESSAGE_CHARS):
        message = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", " ", message, flags=re.IGNORECASE)
    tokens = list(dropwhile(lambda token: token.lower().strip(",!") in _SKIPPED, message.split()))
    if not tokens or tokens[0].lower() not in _VERBS:
        return []
    clause = re.split(r"[,.:;!?](?: |$)", " ".join(tokens[1:]))[0].split()
    topic = takewhile(lambda w: w not in _BREAKS, dropwhile(_BREAKS.__contains__, clause))
    plain = [word.lower() for word in topic if _PLAIN.fullmatch(word) and word not in _SKIPPED]
    return [tokens[0].lower(), *plain[:3]]
