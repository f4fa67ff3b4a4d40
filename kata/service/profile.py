"""One Hermes profile, as every service function is handed it."""

import time
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Protocol

from ..settings import Settings
from ..store.database import Store


class Catalog(Protocol):
    """The host's tools. Both methods give a tool's schema, or None."""

    def peek(self, tool: str) -> Any: ...

    def find(self, tool: str, *, connect: bool = False) -> Any: ...


class Profile:
    def __init__(
        self,
        database: Path,
        settings: Callable[[], Settings] = Settings,
        catalog: Catalog | None = None,  # None in a process without Hermes
        connect: Callable[[], Connection] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.store = Store(database, connect)
        self.settings = settings
        self.catalog = catalog
        self.clock = clock

    @property
    def home(self) -> Path:
        return self.store.path.parents[2]

    def retained_since(self) -> float:
        return self.clock() - self.settings().retention_days * 86_400
