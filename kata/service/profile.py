"""Defines the Hermes profile that every service function is handed."""

import time
from collections.abc import Callable
from copy import copy
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, Protocol

from ..settings import Settings
from ..store.database import Store

if TYPE_CHECKING:
    from ..redaction.known_secrets import Secrets

_DAY_S = 86_400


class Catalog(Protocol):
    """The host's tools. `peek` and `find` give a tool's schema, or None."""

    def peek(self, tool: str) -> Any: ...

    def find(self, tool: str, *, connect: bool = False) -> Any: ...

    def is_gone(self, tool: str) -> bool: ...


class Library(Protocol):
    """The host's skills and memory. A write is False if it waits for the host's own approval."""

    def skill(self, name: str) -> str | None: ...

    def write_skill(self, name: str, text: str) -> bool: ...

    def facts(self) -> list[str]: ...

    def room(self) -> int: ...

    def write_fact(self, text: str) -> bool: ...

    def pending(self) -> set[str]: ...


class Profile:
    """A profile's database, settings and clock, and what the host can tell about it."""

    def __init__(
        self,
        database: Path,
        settings: Callable[[], Settings] = Settings,
        catalog: Catalog | None = None,  # None in a process without Hermes
        connect: Callable[[], Connection] | None = None,
        clock: Callable[[], float] = time.time,
        library: Library | None = None,  # None in a process without Hermes
        zone: Callable[[], tzinfo | None] = lambda: None,  # the owner's; None is the system's
        is_withheld: Callable[[str], bool] = lambda reply: False,  # Hermes takes it for silence
    ) -> None:
        self.store = Store(database, connect)
        self.settings = settings
        self.catalog = catalog
        self.clock = clock
        self.library = library
        self.zone = zone
        self.is_withheld = is_withheld

    def moment(self, at: float | None = None) -> datetime:
        """Return a time on the owner's clock; by default, now."""
        return datetime.fromtimestamp(self.clock() if at is None else at).astimezone(self.zone())

    @cached_property
    def secrets(self) -> "Secrets":
        """Return the credentials that this process has met, in any turn or run."""
        from ..redaction.known_secrets import Secrets  # not needed to start Hermes

        return Secrets()

    def with_fixed_settings(self) -> "Profile":
        """Return this profile with its settings read once, for one tick or one write."""
        fixed, settings = copy(self), self.settings()
        fixed.settings, fixed.secrets = lambda: settings, self.secrets
        return fixed

    @cached_property
    def home(self) -> Path:
        return self.store.path.parents[2]

    def retained_since(self, now: float | None = None) -> float:
        """Return the time before which history has expired."""
        return (now or self.clock()) - self.settings().retention_days * _DAY_S
