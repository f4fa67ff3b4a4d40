"""Keeps slow work out of requests: loading Hermes's tools, importing history, and mining."""

import threading
from collections.abc import Callable
from contextlib import closing
from contextvars import copy_context
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kata.host.active_profile import open_profile
    from kata.model import errors
    from kata.service.lessons import verdicts
    from kata.service.profile import Profile
    from kata.service.proposing import background
    from kata.service.recording import importing, keeping
    from kata.service.status import listings
else:
    from ..kata.host.active_profile import open_profile
    from ..kata.model import errors
    from ..kata.service.lessons import verdicts
    from ..kata.service.profile import Profile
    from ..kata.service.proposing import background
    from ..kata.service.recording import importing, keeping
    from ..kata.service.status import listings


def _in_background(work: Callable[..., None], *args: Any) -> None:
    run = copy_context().run  # the active profile is a context variable
    threading.Thread(target=run, args=(work, *args), name="kata-tab", daemon=True).start()


class Tools:
    """Loads Hermes's tools, once. That takes seconds, so it starts after the tab's first page."""

    def __init__(self) -> None:
        self.loaded = threading.Event()
        self._once = threading.Lock()

    def load(self) -> None:
        if self._once.acquire(blocking=False):
            _in_background(self._load)

    def _load(self) -> None:
        try:
            if catalog := open_profile().catalog:
                catalog.find("")  # no tool has this name, so all of them are loaded
        finally:
            self.loaded.set()


class Work:
    """Runs one import or mining at a time. `state` is replaced whole, so any thread reads it."""

    def __init__(self) -> None:
        self.state: dict[str, Any] = {"phase": "idle"}
        self.busy = threading.Lock()

    def start(self, actor: str, *, with_history: bool) -> dict[str, Any]:
        if not self.busy.acquire(blocking=False):
            raise errors.ConflictError("Kata is importing or mining already. Wait until it ends.")
        started = self.state = {"phase": "importing" if with_history else "mining"}
        _in_background(self._run, actor, with_history)
        return started

    def _run(self, actor: str, with_history: bool) -> None:
        outcome = {"phase": "failed", "error": "It stopped unexpectedly; see the dashboard's log."}
        try:
            outcome = {"phase": "done", **self._work(actor, with_history)}
        except (errors.KataError, OSError) as error:
            outcome["error"] = error.message if isinstance(error, errors.KataError) else str(error)
        finally:
            self.state = self.state | outcome
            self.busy.release()

    def _work(self, actor: str, with_history: bool) -> dict[str, Any]:
        profile = open_profile()
        profile.catalog = None  # nothing here needs Hermes's tools
        with closing(profile.store):
            before = _known(profile)
            if with_history:
                tally = importing.import_from(profile, actor, (), self._note)
                self.state = {"phase": "mining", "imported": asdict(tally)}
            self._await_other_miner(profile)
            _mine(profile)
            now = _known(profile)
        return {kind: [id for id in now[kind] if id not in before[kind]] for kind in now}

    def _await_other_miner(self, profile: Profile) -> None:
        state = self.state

        def queued(_: str) -> None:
            self.state = state | {"queued": True}

        with keeping.only_miner(profile, waiting=queued):
            self.state = state

    def _note(self, tally: importing.Imported) -> None:
        self.state = {"phase": "importing", "imported": asdict(tally)}


def _known(profile: Profile) -> dict[str, list[int | str]]:
    waiting = (lesson for lesson in verdicts.listed(profile) if lesson["status"] == "candidate")
    return {
        "proposed": [kata.id for kata, _ in listings.ranked(profile)],
        "lessons": [lesson["id"] for lesson in waiting],
    }


def _mine(profile: Profile) -> None:
    """Mine in a process of its own, as the dashboard also runs the agent of its Chat tab."""
    miner = background.Background(profile)
    miner.start(full=True)
    miner.wait()
    log = profile.store.path.with_name(background.LOG)
    if lines := log.read_text(errors="replace").strip().splitlines():
        raise errors.KataError(f"Mining stopped with: {lines[-1]} The rest is in {log}.")
