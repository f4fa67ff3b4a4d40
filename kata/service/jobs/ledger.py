"""Works out what a job costs and what Kata saves. Every door shows these figures and no others.

A day's cost is the mean of recorded ticks, times the ticks that the schedule gives in a day.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import Self

from ...events.prompts import is_silent
from ...events.results import readable
from ...model.history import ASSUMED_TOKENS, Call, Json, Turn
from ...model.text import count
from ...redaction.capture import digest
from ...store import job_costs
from ...store.database import Db
from ...store.job_costs import Tally
from ...store.katas import Version
from ..profile import Profile
from . import outlook

Prices = Mapping[str, Mapping[str, float]]  # the `token_prices` setting
RECENT = 96  # the ticks that a job's figures rest on
_LEAST_MEASURED = 3  # ticks since an approval; with fewer, the saving is a forecast
_MANY_REQUESTS = 20  # in a day; from here on, exact figures would claim too much
_PLACES = 4  # of an amount in dollars
_LEAST_IN_CENTS = 0.1  # dollars; a smaller amount is written with all of its places
_PRICED_TOKENS = 1_000_000  # a price is that of so many tokens


@dataclass(frozen=True, slots=True)
class Cost:
    """Holds what a tick or a day takes of the model."""

    requests: float = 0
    tokens: float = 0
    dollars: float | None = None  # None where the price is unknown

    def times(self, factor: float) -> "Cost":
        """Return the cost of so many of these."""
        dollars = None if self.dollars is None else self.dollars * factor
        return Cost(self.requests * factor, self.tokens * factor, dollars)

    def rounded(self) -> "Cost":
        """Return the cost as it is shown. Sums are taken of these, so that figures add up."""
        dollars = None if self.dollars is None else round(self.dollars, _PLACES)
        return Cost(round(self.requests, 1), round(self.tokens), dollars)

    def roughly(self) -> "Cost":
        """Return the cost in whole requests and thousands of tokens, with dollars as shown."""
        dollars = self.dollars
        if dollars and dollars >= _LEAST_IN_CENTS:
            dollars = round(dollars, 2)
        return Cost(round(self.requests), round(self.tokens, -3), dollars)

    def less(self, other: "Cost") -> "Cost":
        """Return by how much this is the greater in each unit, which is never less than 0."""
        dollars = None
        if self.dollars is not None and other.dollars is not None:
            dollars = max(0, self.dollars - other.dollars)
        requests, tokens = self.requests - other.requests, self.tokens - other.tokens
        return Cost(max(0, requests), max(0, tokens), dollars).rounded()


def total(costs: Iterable[Cost]) -> Cost:
    """Return the sum. Its dollars are those of the costs whose price is known."""
    every = list(costs)
    known = [cost.dollars for cost in every if cost.dollars is not None]
    requests, tokens = sum(cost.requests for cost in every), sum(cost.tokens for cost in every)
    return Cost(requests, tokens, sum(known) if known else None).rounded()


def dollars_text(amount: float) -> str:
    """Return an amount such as "$2.40" or "$0.0004"."""
    if amount >= _LEAST_IN_CENTS or amount == round(amount, 2):
        return f"${amount:,.2f}"
    return f"${amount:.{_PLACES}f}".rstrip("0")


def cost_text(cost: Json, *, is_measured: bool = True) -> str:
    """Return "576 requests, 7,200,000 tokens and about $2.40", with no dollars if unknown."""
    requests, tokens = count(cost["requests"], "request"), count(cost["tokens"], "token")
    if not is_measured:
        tokens = f"perhaps {tokens}"
    if cost["dollars"] is None:
        return f"{requests} and {tokens}"
    return f"{requests}, {tokens} and about {dollars_text(cost['dollars'])}"


@dataclass(frozen=True, slots=True)
class Account:
    """Holds what a job's day costs with a kata, and what the kata saves.

    A kata adds no request to a tick. So where ticks have grown dearer since the approval, they
    would have done so without it, and the saving is 0.
    """

    after: Cost
    saving: Cost

    @classmethod
    def of(cls, alone: Cost, helped: Cost, ticks_a_day: float) -> Self:
        """Return the day of a job whose ticks take `alone` with no kata, and `helped` with it."""
        before, after = alone.times(ticks_a_day), helped.times(ticks_a_day)
        if before.requests >= _MANY_REQUESTS:
            before, after = before.roughly(), after.roughly()
        return cls(after.rounded(), before.rounded().less(after.rounded()))

    @property
    def before(self) -> Cost:
        return total([self.after, self.saving])


class Ledger:
    """Tells from one job's recorded ticks what a tick takes, with and without a kata."""

    def __init__(self, db: Db, job: str, prices: Prices) -> None:
        self._prices = prices
        self.recent = list(islice(tallies(db, job), RECENT))  # newest first
        self._alone = self._made_alone(db, job)
        self._measured = [tick for tick in (*self.recent, *self._alone) if tick.tokens]

    def _made_alone(self, db: Db, job: str) -> list[Tally]:
        """Return the newest ticks that the model made alone, of the job as it last was."""
        alone = [tick for tick in self.recent if tick.is_alone]
        if len(self.recent) == RECENT:
            alone += job_costs.alone_before(db, job, self.recent[-1].at, RECENT - len(alone))
        return [tick for tick in alone if tick.setting == self.recent[0].setting]

    @cached_property
    def _dollars_a_token(self) -> float | None:
        """Return the mean for the model that the job now has, for ticks that have no own price."""
        model = next((tick.model for tick in self._measured if tick.model), "")
        own = (tick for tick in self._measured if tick.model == model)
        priced = [(_dollars_of(tick, self._prices), tick.tokens or 0) for tick in own]
        tokens = sum(tokens for dollars, tokens in priced if dollars is not None)
        return sum(dollars or 0 for dollars, _ in priced) / tokens if tokens else None

    @property
    def is_measured(self) -> bool:
        """Return whether Hermes counted the tokens of any tick."""
        return bool(self._measured)

    def alone(self, version: Version | None) -> Cost:
        """Return what a tick takes when the model makes it alone."""
        if self._alone:
            return self._mean_alone
        if version is None or not self.recent:
            return self._mean(self.recent)
        # Those ticks have expired. The version knows the requests of its steps; one more replies.
        baseline = version.evidence.baseline
        return self._estimate((baseline.requests if baseline else 0) + 1)

    @cached_property
    def _mean_alone(self) -> Cost:
        return self._mean(self._alone)

    def since(self, at: float) -> Cost | None:
        """Return what a tick has taken since then, or None while there are too few to tell."""
        ticks = [tick for tick in self.recent if tick.at >= at]
        return self._mean(ticks) if len(ticks) >= _LEAST_MEASURED else None

    def _mean(self, ticks: Sequence[Tally]) -> Cost:
        # A tick that broke off, as when the provider was down, says little of what one takes.
        finished = [tick for tick in ticks if tick.has_reply]
        costs = [self._cost(tick) for tick in finished or ticks]
        if not costs:
            return Cost()
        requests, tokens = sum(c.requests for c in costs), sum(c.tokens for c in costs)
        dollars = None if self._dollars_a_token is None else sum(c.dollars or 0 for c in costs)
        return Cost(requests, tokens, dollars).times(1 / len(costs))

    def _cost(self, tick: Tally) -> Cost:
        if not tick.tokens:
            return self._estimate(tick.requests)
        dollars = _dollars_of(tick, self._prices)
        if dollars is None:
            dollars = self._priced(tick.tokens)
        return Cost(tick.requests, tick.tokens, dollars)

    def _estimate(self, requests: float) -> Cost:
        """Return the cost of requests whose tokens nobody counted."""
        tokens = requests * self._tokens_a_request
        return Cost(requests, tokens, self._priced(tokens))

    @cached_property
    def _tokens_a_request(self) -> float:
        requests = sum(tick.requests for tick in self._measured)
        tokens = sum(tick.tokens or 0 for tick in self._measured)
        return tokens / requests if requests else ASSUMED_TOKENS

    def _priced(self, tokens: float) -> float | None:
        return None if self._dollars_a_token is None else tokens * self._dollars_a_token


def _dollars_of(tick: Tally, prices: Prices) -> float | None:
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


def forecast(alone: Cost, replayed: outlook.Outlook | None) -> Cost:
    """Return what a tick would take with a version, by the share that it saved in a replay."""
    if not (replayed and replayed.requests):
        return alone
    return alone.times(max(0, 1 - replayed.saved / replayed.requests))


def tallies(db: Db, job: str) -> Iterator[Tally]:
    """Yield the job's ticks, newest first. One that has no stored tally yet is read whole."""
    for turn, stored in job_costs.newest(db, job):
        yield stored or _tally_of(job_costs.whole_turn(db, turn))


def tally(profile: Profile, job: str) -> None:
    """Store a tally of each of the job's recent ticks that has none."""
    with profile.store.read() as db:
        missing = [turn for turn, stored in islice(job_costs.newest(db, job), RECENT) if not stored]
        new = [_tally_of(job_costs.whole_turn(db, turn)) for turn in missing]
    if new:
        with profile.store.write() as db:
            job_costs.add(db, new)


def _tally_of(turn: Turn) -> Tally:
    tick = turn.tick
    assert tick
    requests = len({call.request for call in turn.calls[tick.issued :]})
    if not tick.answered:
        requests += 1  # the reply's
    printed = [_printed(call) for call in turn.calls]
    is_quiet = tick.reply is not None and is_silent(tick.reply)
    is_one_command = [call.tool for call in turn.calls] == ["terminal"]
    return Tally(
        turn=int(turn.id),
        at=turn.at,
        conversation=turn.conversation,
        setting=tick.setting,
        requests=requests,
        tokens=tick.tokens,
        output_tokens=tick.output_tokens,
        cache_read_tokens=tick.cache_read_tokens,
        cache_write_tokens=tick.cache_write_tokens,
        model=tick.model,
        dollars=tick.dollars,
        is_alone=not (tick.issued or tick.answered),
        is_answered=tick.answered,
        has_failed=not tick.answered and outlook.failure_of(turn) is not None,
        has_reply=tick.reply is not None,
        is_silent=is_quiet,
        is_blank=bool(printed) and not tick.given and not any(printed),
        is_relay=is_one_command and printed == ["" if is_quiet else tick.reply],
        results=digest([tick.given, printed]) if tick.given or printed else "",
        tools=sorted({call.tool for call in turn.calls}),
    )


def _printed(call: Call) -> str:
    """Return what a command printed or a file holds, or else the whole of the result."""
    value = readable(call.result)
    if isinstance(value, dict) and call.ok:
        value = value.get("output", value.get("content", value)) or ""
    return value.strip() if isinstance(value, str) else call.result
