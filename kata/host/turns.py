"""Keeps track of the turns under way in this process.

Hermes fires no `on_session_end` when a provider fails. So a turn also ends when the thread that ran
it has ended, when its session or its job begins another, when it has long been idle, and when
the process exits.
"""

import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..events.prompts import job_of
from .context import Event

if TYPE_CHECKING:
    from .ticks import TickRun

IDLE_S = 3600
_KEPT = ("session_id", "turn_id", "platform", "user_message")


@dataclass(slots=True)
class LiveTurn:
    opening: dict[str, Any]  # its ids and its message, as `pre_llm_call` gave them
    job: str | None  # of which it is a tick
    last_active: float = field(default_factory=time.monotonic)
    thread: threading.Thread | None = None  # of its agent's loop, from its first request on
    run: "TickRun | None" = None

    @property
    def is_abandoned(self) -> bool:
        has_lost_thread = self.thread is not None and not self.thread.is_alive()
        return has_lost_thread or time.monotonic() - self.last_active >= IDLE_S


class LiveTurns:
    def __init__(self) -> None:
        self._turns: dict[str, LiveTurn] = {}

    def begin(self, event: Event) -> None:
        """Note a new turn. Only the first of a job's session is a tick; a later one is a notice."""
        opening = {name: event.get(name) for name in _KEPT}
        job = job_of(event.get("session_id") or "") if event.get("is_first_turn", True) else None
        self._turns[_key(event)] = LiveTurn(opening, job)

    def of(self, event: Event) -> LiveTurn | None:
        """Return the turn that an event belongs to, and note that it is still active."""
        if turn := self._turns.get(_key(event)):
            turn.last_active = time.monotonic()
        return turn

    def take(self, event: Event) -> LiveTurn | None:
        """Forget a turn and return it. Of several threads, only one gets it."""
        return self._turns.pop(_key(event), None)

    def all(self) -> list[LiveTurn]:
        return list(self._turns.values())

    def of_session(self, session: object) -> list[LiveTurn]:
        return [turn for turn in self.all() if turn.opening["session_id"] == session]

    def superseded_by(self, tick: LiveTurn) -> list[LiveTurn]:
        """Return the earlier ticks of the same job that cannot go on any more."""
        others = (turn for turn in self.all() if turn.job == tick.job and turn is not tick)
        return [turn for turn in others if turn.is_abandoned or turn.thread is tick.thread]


def _key(event: Event) -> str:
    return str(event.get("turn_id") or event.get("session_id"))
