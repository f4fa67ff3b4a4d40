"""Keeps turns in files beside the database while it cannot be written."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..model.history import Call, Json, Tick, Turn
from .database import pack
from .turns import call_to_json

LIMIT = 1000
_uncounted: Counter[Path] = Counter()  # dropped while not even the count could be written


class Spool:
    def __init__(self, database: Path) -> None:
        self._folder = database.with_name("spool")
        self._dropped = database.with_name("dropped")

    def put(self, turn: Turn, schemas: Mapping[str, Json]) -> bool:
        """Keep a turn. Return False if there is no room for it here either."""
        path = self._folder / f"{time.time_ns()}-{os.getpid()}.part"
        calls = [call_to_json(call) for call in turn.calls]
        tick = [asdict(turn.tick)] if turn.tick else []
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            if len(self.waiting()) >= LIMIT:
                return False
            path.write_text(pack([turn.conversation, turn.message, calls, turn.at, schemas, *tick]))
            path.rename(path.with_suffix(".json"))
        except OSError:
            with suppress(OSError):
                path.unlink()
            return False
        return True

    def waiting(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))

    def turns(self) -> Iterator[tuple[Path, Turn, Mapping[str, Json]]]:
        for path in self.waiting():
            try:
                lineage, message, calls, at, schemas, *tick = json.loads(path.read_text())
                made, ticked = tuple(Call(**c) for c in calls), (Tick(**t) for t in tick)
                yield path, Turn("", lineage, message, made, at, *ticked), schemas
            except (ValueError, TypeError):
                path.rename(path.with_suffix(".damaged"))
                self.count_dropped()

    def count_dropped(self) -> None:
        """Count a lost turn as one more empty byte of a file, which takes no room on the disk."""
        _uncounted[self._dropped] += 1
        with suppress(OSError), self._dropped.open("ab") as tally:
            tally.truncate(tally.tell() + _uncounted[self._dropped])
            del _uncounted[self._dropped]

    def dropped(self) -> int:
        counted = self._dropped.stat().st_size if self._dropped.is_file() else 0
        return counted + _uncounted[self._dropped]

    def forgive_dropped(self) -> None:
        self._dropped.unlink(missing_ok=True)
        _uncounted.pop(self._dropped, None)

    def clear(self) -> None:
        for path in self._folder.glob("*"):
            path.unlink(missing_ok=True)
