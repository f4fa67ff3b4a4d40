"""Large histories for the benchmarks: copies of real conversations, each with its own values."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path

from kata.importers import conversations
from kata.model.history import Call, Json, Turn
from kata.service.profile import Profile
from kata.service.recording import importing

_DIGITS = "123456789"  # without 0, which would make some JSON numbers invalid


def shapes(traces: Sequence[Path]) -> list[list[Turn]]:
    found = [turns for path in traces for turns in conversations.from_file(path, 0, print)]
    random.Random(0).shuffle(found)
    return found


def dated(originals: Sequence[Sequence[Turn]], at: float) -> Iterator[list[Turn]]:
    """Yield the conversations as they are, but each with a name of its own and this time."""
    for number, turns in enumerate(originals):
        yield [replace(turn, conversation=f"trace-{number}", at=at) for turn in turns]


def copies(originals: Sequence[Sequence[Turn]], label: str, at: float) -> Iterator[list[Turn]]:
    """Endless conversations. Each permutes the digits of an original, throughout."""
    chance = random.Random(label)
    for number, turns in zip(count(), cycle(originals)):
        table = str.maketrans(_DIGITS, "".join(chance.sample(_DIGITS, len(_DIGITS))))
        yield [
            Turn("", f"{label}-{number}", t.message.translate(table), _varied(t.calls, table), at)
            for t in turns
        ]


def _varied(calls: Sequence[Call], table: dict[int, int]) -> tuple[Call, ...]:
    def varied(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: varied(item) for key, item in value.items()}
        if isinstance(value, list):
            return [varied(item) for item in value]
        return value.translate(table) if isinstance(value, str) else value

    return tuple(replace(c, args=varied(c.args), result=varied(c.result)) for c in calls)


def fill(profile: Profile, source: Iterator[list[Turn]], calls: int) -> None:
    tally = importing.Imported()
    while tally.calls < calls:
        importing.keep(profile, [next(source)], tally)
