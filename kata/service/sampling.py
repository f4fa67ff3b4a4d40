"""Choosing which turns the miner reads, so that its work is bounded however long history is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..store import turns
from ..store.database import Db, Store

CONVERSATIONS = 100  # the newest, for each key
TURNS_SEARCHED = 1000
CONTEXT_TURNS = 30  # before a sampled turn: what was said there can be an input
KEY_CHARS = 8_000_000
BATCH_CHARS = 24_000_000


@dataclass(slots=True)
class Batch:
    """Keys, and a sample of turns that is complete for them. Other routines in it are partial."""

    keys: set[str] = field(default_factory=set)
    sizes: dict[int, int] = field(default_factory=dict)
    chars: int = 0


def batches(store: Store, keys: Iterable[str]) -> Iterator[Batch]:
    """The most widely shared keys come first, so that the best routines are ranked together."""
    with store.read() as db:
        spread = {key: len(_newest(db, key)) for key in keys}
    batch = Batch()
    for key in sorted((key for key in spread if spread[key] > 1), key=lambda key: -spread[key]):
        with store.read() as db:
            sample = _sample(db, key)
        batch.keys.add(key)
        batch.chars += sum(size for turn, size in sample.items() if turn not in batch.sizes)
        batch.sizes.update(sample)
        if batch.chars >= BATCH_CHARS:
            yield batch
            batch = Batch()
    if batch.keys:
        yield batch


def _newest(db: Db, key: str) -> list[int]:
    """The last turn with this key in each of the newest conversations."""
    last: dict[str, int] = {}
    for turn, conversation in turns.newest_with_key(db, key, TURNS_SEARCHED):
        last.setdefault(conversation, turn)
    return list(last.values())[:CONVERSATIONS]


def _sample(db: Db, key: str) -> dict[int, int]:
    """Each turn gets an equal share for its context, so that one long chat cannot fill it."""
    newest = _newest(db, key)
    sample: dict[int, int] = {}
    chars = 0
    for turn in newest:
        share = KEY_CHARS // len(newest)
        for earlier, size in turns.with_context(db, turn, CONTEXT_TURNS).items():
            if earlier != turn and size > share:
                break
            sample[earlier] = size
            share, chars = share - size, chars + size
        if chars >= KEY_CHARS:
            break
    return sample
