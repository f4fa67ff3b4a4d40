"""Puts a price on a tick, and writes costs out for an owner."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from ...model.history import Json
from ...model.text import count
from ...store.job_costs import Tally

Prices = Mapping[str, Mapping[str, float]]  # the `token_prices` setting
PLACES = 4  # of an amount in dollars
_PRICED_TOKENS = 1_000_000
_LEAST_IN_CENTS = 0.1  # dollars; a smaller amount is written with all of its places


def dollars_of(tick: Tally, prices: Prices) -> float | None:
    """Return the tick's cost at the owner's prices, or else as Hermes recorded it, or None."""
    model = tick.model.lower()
    own = next((prices[glob] for glob in prices if fnmatchcase(model, glob.lower())), None)
    if own is None or tick.tokens is None or tick.output_tokens is None:
        return tick.dollars
    parts = {
        "output": tick.output_tokens,
        "cache_read": tick.cache_read_tokens,
        "cache_write": tick.cache_write_tokens,
    }
    parts["input"] = tick.tokens - sum(parts.values())
    return sum(n * own.get(kind, own["input"]) for kind, n in parts.items()) / _PRICED_TOKENS


def dollars_text(amount: float) -> str:
    if amount >= _LEAST_IN_CENTS or amount == round(amount, 2):
        return f"${amount:,.2f}"
    return f"${amount:.{PLACES}f}".rstrip("0")


def cost_text(cost: Json, *, is_measured: bool = True) -> str:
    """Return "576 requests, 7,200,000 tokens and about $2.40", with no dollars if unknown."""
    requests, tokens = count(cost["requests"], "request"), count(cost["tokens"], "token")
    if not is_measured:
        tokens = f"perhaps {tokens}"
    if cost["dollars"] is None:
        return f"{requests} and {tokens}"
    return f"{requests}, {tokens} and about {dollars_text(cost['dollars'])}"
