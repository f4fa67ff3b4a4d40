"""Does what the hooks only queue, on a thread of its own, and keeps up with other processes."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ..model.errors import KataError
from ..service.lifecycle import offering
from ..service.profile import Profile
from .catalog import sizes_by_toolset

if TYPE_CHECKING:
    from ..service.proposing.background import Background
    from ..service.recording.recorder import OpenTurn, Recorder

POLL_S = 1.0
FLUSH_S = 2.0
_EXPIRY_CHECK_S = 600
log = logging.getLogger("kata")


class Worker:
    """Kata's own thread. Queuing does not wake it, so that a hook costs the agent nothing."""

    def __init__(self, profile: Profile, poll: Callable[[], None]) -> None:
        self._events: deque[tuple[str, float, dict[str, Any]]] = deque()
        self._jobs: deque[Callable[[], None]] = deque()
        self._profile = profile
        self._poll = poll
        self._woken = threading.Event()
        self._complaints: set[str] = set()
        self._next_expiry_check = 0.0
        self._tool_counts: dict[str, int] = {}  # in each job's latest request
        self._stopped = self._is_working = False

    def start(self) -> None:
        run = copy_context().run  # the profile that loaded the plugin is a context variable
        threading.Thread(target=run, args=(self._loop,), name="kata", daemon=True).start()

    def observe(self, hook: str, event: dict[str, Any]) -> None:
        self._events.append((hook, time.time(), event))

    def later(self, job: Callable[..., None], *args: Any) -> None:
        """Queue a call. It is made after the events that were queued before it."""
        self._jobs.append(partial(job, *args))

    def note_tools(self, job: str, tools: Sequence[Any]) -> None:
        """Have a job's tools weighed for `jobs`, at first and whenever their number changes."""
        if self._tool_counts.get(job) != len(tools):
            self._tool_counts[job] = len(tools)
            self.later(self._weigh_tools, job, tools)

    @property
    def is_busy(self) -> bool:
        return self._is_working or bool(self._events or self._jobs)

    def wake(self) -> None:
        self._woken.set()

    def flush(self, wait_s: float = FLUSH_S) -> None:
        """Wait, briefly, until all that was queued so far is on disk."""
        done = threading.Event()
        self.later(done.set)
        self.wake()
        done.wait(wait_s)

    def stop(self) -> None:
        """End the thread, for a host that outlives the plugin."""
        self._stopped = True
        self.wake()

    def safely(self, job: Callable[..., Any], *args: Any) -> Any:
        """Return the job's result, or None if it raises. Each kind of trouble is logged once."""
        try:
            return job(*args)
        except Exception as error:
            kind = str(error) if isinstance(error, KataError) else type(error).__name__
            if kind not in self._complaints:
                self._complaints.add(kind)
                log.warning("%s", error, exc_info=not isinstance(error, KataError))
            return None

    def _loop(self) -> None:
        while True:
            self._woken.wait(POLL_S)
            self._woken.clear()
            if self._stopped:
                self._profile.store.close()
                return
            self._is_working = True
            jobs = [self._jobs.popleft() for _ in range(len(self._jobs))]
            for _ in range(len(self._events)):
                self.safely(self._record, *self._events.popleft())
            for job in jobs:
                self.safely(job)
            self.safely(self._poll)
            self._is_working = False

    def _record(self, hook: str, at: float, event: dict[str, Any]) -> None:
        self.safely(getattr(self._recorder, hook), at, event)
        platform = event.get("platform")
        if hook == "pre_llm_call" and platform != "cron" and self._profile.store.path.exists():
            self._check_schemas()  # a tick checks those of its own kata
        elif hook == "on_session_end" and platform != "subagent":
            self._after_turn(at, is_free=event.get("is_free_tick", False))

    def _after_turn(self, at: float, *, is_free: bool) -> None:
        """Start the miner if it has work. A tick that Kata answered gives it nothing to learn."""
        self.safely(self._recorder.close_idle, at)
        if not self._profile.store.path.exists():
            return
        if not is_free:
            self.background.start_if_news(offering.WAIT_S)
        elif at >= self._next_expiry_check:
            from ..service.recording import keeping

            self._next_expiry_check = at + _EXPIRY_CHECK_S
            if keeping.is_untidy(self._profile, offering.WAIT_S):
                self.background.start()

    def _weigh_tools(self, job: str, tools: Sequence[Any]) -> None:
        from ..service.jobs import advice

        if self._profile.settings().record and (sizes := sizes_by_toolset(tools)):
            with self._profile.store.deadline(offering.WAIT_S):  # a tick's record is next in line
                advice.keep_toolsets(self._profile, job, sizes)

    def _check_schemas(self) -> None:
        from ..service.lifecycle.pins import changed_tools, redescribed

        catalog = self._profile.catalog
        for kata, pins in offering.pins(self._profile).items():
            if changed_tools(catalog, pins) or redescribed(catalog, pins):
                from ..service.lifecycle import staleness  # it brings the validator with it

                staleness.check_schema(self._profile, kata, pins)

    @cached_property
    def _recorder(self) -> "Recorder":
        from ..service.recording.recorder import Recorder

        return Recorder(self._profile, self._keep)

    def _keep(self, turn: "OpenTurn") -> None:
        profile = self._profile.with_fixed_settings()
        if profile.settings().record:
            self.safely(self._store, profile, turn)

    def _store(self, profile: Profile, turn: "OpenTurn") -> None:
        from ..service.recording import keeping

        keeping.keep(profile, turn)
        if turn.tick and not turn.answered:
            self._study(turn.tick.job)

    def _study(self, job: str) -> None:
        """Let the job's rule learn from a tick that its kata did not answer."""
        if kata := offering.kata_of_job(self._profile, job):
            from ..service.jobs import studying  # it brings the miner with it

            studying.study_kata(self._profile, kata)

    @cached_property
    def background(self) -> "Background":
        from ..service.proposing.background import Background

        return Background(self._profile)
