"""Keeps a run's trace on disk. A step with side effects is written down before it is issued.

The journal writes once before each call and once at the end. Each write takes all that waits.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import asdict
from threading import Thread

from ...guard.chain import Ruling
from ...model.errors import ConflictError, KataError, NotFoundError, StoreError
from ...model.history import Json
from ...model.run import Action, Run, Status, StepRun, StopError
from ...model.spec import Effect
from ...model.text import call_text
from ...redaction.capture import kept_args
from ...redaction.redact import redact
from ...store import audit, katas, runs
from ...store.database import Db
from ...store.katas import Kata, State
from ..profile import Profile
from . import preparing
from .preparing import PreparedRun

_PATIENT_S = 600.0  # for the last write, once the caller has its results
_ABANDONED_S = 86_400  # by then a run's process id may be another's


class Journal:
    """Writes one run's steps to its trace, and its guard's rulings to the audit log."""

    def __init__(self, profile: Profile, prepared: PreparedRun) -> None:
        self._profile, self._prepared, self._secrets = profile, prepared, prepared.secrets
        self._lines: list[StepRun] = []  # not yet written
        self._entries: list[tuple[str, Json]] = []  # not yet in the audit log
        self.inputs = self._secrets.scrubbed(kept_args(prepared.inputs)[0])
        self.id = 0  # until the first write

    def add(self, *lines: StepRun) -> None:
        self._lines += lines

    def note_answer(self, refusal: str | None) -> None:
        """Log that the owner said yes to the run's question, or why there is no yes."""
        self._take_rulings()
        event = "call_refused" if refusal else "call_approved"
        self._entries.append((event, {"reason": refusal or self._prepared.question}))

    def before(self, action: Action) -> None:
        """Write what must be on disk before a call is issued. Raise StopError if it may not be.

        The first call raises a KataError instead, since there is no run yet to stop.
        """
        is_change = action.effect is not Effect.READ
        durable = is_change and self._prepared.caller.policy.syncs
        try:
            with self._writing(preparing.WAIT_S, durable=durable) as (db, run_id, kata):
                if kata.status is not State.ACTIVE:  # another process may have disabled it
                    raise StopError(Status.DENIED, f"the kata is {kata.status} now")
                if is_change:  # in case the process dies
                    line = StepRun(
                        action.step, action.tool, Status.RUNNING, action.item, action.args
                    )
                    runs.add_steps(db, run_id, [line], self._secrets)
                    runs.mark_unfinished(db, run_id, action.step)
        except (StoreError, NotFoundError) as error:
            if not self.id:
                raise
            raise StopError(Status.DENIED, str(error)) from error

    def flush(self) -> None:
        """Write what waits, if that is possible now."""
        with suppress(KataError), self._writing(preparing.WAIT_S):
            pass

    def close(self, run: Run, conclude: Callable[[Db, int], None]) -> None:
        """Write the run's end. `conclude` is given the same transaction, and the run's id."""
        ended = self._profile.clock()
        unreached = [line for line in run.steps if line.status is Status.SKIPPED]
        self._lines[:0] = unreached

        def end(wait_s: float) -> None:
            # A kata that was deleted meanwhile has taken its runs with it.
            with suppress(NotFoundError), self._writing(wait_s) as (db, run_id, _):
                runs.finish(db, run_id, ended, run.status, self._secrets.scrubbed(run.reason))
                conclude(db, run_id)

        def end_patiently() -> None:
            with suppress(StoreError):
                end(_PATIENT_S)

        try:
            end(preparing.WAIT_S)
        except StoreError:
            if not self.id:
                raise
            # The steps have happened, so the caller gets their results now.
            Thread(target=copy_context().run, args=(end_patiently,), daemon=True).start()

    @contextmanager
    def _writing(self, wait_s: float, *, durable: bool = False) -> Iterator[tuple[Db, int, Kata]]:
        """Open a transaction, write all that waits, and yield it with the run's id and kata."""
        self._take_rulings()
        with self._profile.store.write(wait_s, durable=durable) as db:
            if not (kata := katas.get(db, self._prepared.kata.id)):
                raise NotFoundError("the kata is deleted now")
            run_id = self.id or self._start(db, kata)
            runs.add_steps(db, run_id, self._lines, self._secrets)
            for event, detail in self._entries:
                _audit(db, self._profile.clock(), self._prepared, event, detail)
            yield db, run_id, kata
        self.id = run_id
        self._lines.clear()
        self._entries.clear()

    def _take_rulings(self) -> None:
        for action, ruling in self._prepared.guard.take_rulings():
            self._entries.append((ruling.verdict, self._detail(action, ruling)))

    def _detail(self, action: Action, ruling: Ruling) -> Json:
        self._secrets.note(action.args)
        call = call_text(action.tool, self._secrets.scrubbed(redact(dict(action.args))))
        return {
            "step": action.step + 1,
            "call": call[: preparing.SHOWN_CHARS],
            "reason": ruling.reason,
            "decisions": [asdict(decision) for decision in ruling.decisions],
        }

    def _start(self, db: Db, kata: Kata) -> int:
        caller, version = self._prepared.caller, self._prepared.version.number
        if (kata.status, kata.version) != (State.ACTIVE, version):
            raise ConflictError(f"{kata.name} changed just now. `review` shows how it stands.")
        now, folder = self._profile.clock(), self._prepared.folder.start
        run_id = runs.start(
            db, kata.id, version, caller.session, caller.actor, now, self.inputs, folder
        )
        if (resumes := self._prepared.resumes) and not runs.mark_resumed(db, resumes, run_id):
            raise ConflictError(f"Run {resumes} was resumed just now. `runs` shows how it went.")
        if job := caller.policy.results_owed_to:
            runs.owe_results(db, run_id, job)
        return run_id


def note_refusal(profile: Profile, prepared: PreparedRun, reason: str) -> None:
    """Audit a call that the owner refused before it reached Kata."""
    with profile.store.write(preparing.WAIT_S) as db:
        _audit(db, profile.clock(), prepared, "call_refused", {"reason": reason})


def _audit(db: Db, now: float, prepared: PreparedRun, event: str, detail: Json) -> None:
    caller, logged = prepared.caller, prepared.secrets.scrubbed(detail)
    audit.append(db, now, caller.actor, event, prepared.kata.id, logged, "guard", caller.session)


def one_run(profile: Profile, run_id: int) -> dict[str, Json]:
    """Return a stored run with its steps, or raise NotFoundError."""
    with profile.store.read() as db:
        if (run := runs.get(db, run_id)) is None:
            raise NotFoundError(f"No run {run_id}.", hint="`runs` lists those that are kept.")
    return as_it_stands(run, profile.clock())


def as_it_stands(run: dict[str, Json], now: float) -> dict[str, Json]:
    """Return a stored run. One that its process left unfinished shows as interrupted."""
    pid = run.pop("pid")
    if run["status"] != Status.RUNNING or (_is_alive(pid) and now - run["started"] < _ABANDONED_S):
        return run
    cut_off = {"status": Status.INTERRUPTED, "attempts": 1, "reason": "its outcome is unknown"}
    steps = [{**s, **cut_off} if s["status"] == Status.RUNNING else s for s in run["steps"]]
    return {**run, "status": Status.INTERRUPTED, "reason": "its process ended", "steps": steps}


def _is_alive(pid: int) -> bool:
    if sys.platform == "win32":  # where signal 0 is no question but a Ctrl-C
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
