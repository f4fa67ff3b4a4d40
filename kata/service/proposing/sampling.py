"""Choosing which turns the miner reads, so that its work is bounded however long history is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from ...store import turns
from ...store.database import Db, Store

MOST_CONVERSATIONS = 100  # for each key, newest first
TURNS_SEARCHED = 1000
CONTEXT_TURNS = 30  # before a sampled turn: what was said there can be an input
CONTEXT_CHARS = 100_000
# A batch is the larger, the more is new: small after one turn, and large after an import.
SMALLEST_BATCH_CHARS, LARGEST_BATCH_CHARS = 2_000_000, 16_000_000
_CHARS_FOR_EACH_NEW = 4
_SPARE_CONVERSATIONS = 2  # beyond what a proposal needs, so that an odd one does not sink it
_DEEPENING_SHARE = 1 / 3


@dataclass(slots=True)
class Batch:
    """Keys, and turns enough to judge them. Other routines in those turns are seen in part."""

    keys: set[str] = field(default_factory=set)
    turns: set[int] = field(default_factory=set)
    chars: int = 0

    def add(self, db: Db, turn: int) -> None:
        room = CONTEXT_CHARS
        for earlier, size in turns.with_context(db, turn, CONTEXT_TURNS).items():
            if earlier != turn and (room := room - size) < 0:
                return
            if earlier not in self.turns:
                self.turns.add(earlier)
                self.chars += size


def batches(store: Store, keys: Iterable[str], new_chars: int, support: int) -> Iterator[Batch]:
    """Every key that recurs is in one batch, the most widely shared in the first."""
    budget = min(LARGEST_BATCH_CHARS, SMALLEST_BATCH_CHARS + _CHARS_FOR_EACH_NEW * new_chars)
    with store.read() as db:
        newest = {key: found for key in keys if len(found := _newest(db, key)) > 1}
    waiting = dict(sorted(newest.items(), key=lambda pair: -len(pair[1])))
    while waiting:
        with store.read() as db:
            batch = _filled(db, waiting, budget, support + _SPARE_CONVERSATIONS)
        waiting = {key: found for key, found in waiting.items() if key not in batch.keys}
        yield batch


def _newest(db: Db, key: str) -> list[int]:
    """The last turn with this key in each of the newest conversations."""
    last: dict[str, int] = {}
    for turn, conversation in turns.newest_with_key(db, key, TURNS_SEARCHED):
        last.setdefault(conversation, turn)
    return list(last.values())[:MOST_CONVERSATIONS]


def _filled(db: Db, waiting: Mapping[str, Sequence[int]], budget: int, least: int) -> Batch:
    """First `least` conversations for as many keys as fit; then more for each of those in turn."""
    batch = Batch()
    for key, found in waiting.items():
        absent = [turn for turn in found if turn not in batch.turns]
        lacking = absent[: max(0, least - (len(found) - len(absent)))]
        if not lacking or batch.chars < budget * (1 - _DEEPENING_SHARE):
            batch.keys.add(key)
            for turn in lacking:
                batch.add(db, turn)
    rounds = zip_longest(*(found for key, found in waiting.items() if key in batch.keys))
    for turn in filter(None, chain.from_iterable(rounds)):
        if batch.chars >= budget:
            break
        if turn not in batch.turns:
            batch.add(db, turn)
    return batch
