"""A run's trace on disk. A step with side effects is written down before it is issued.

The journal writes once before each call and once at the end. Each write takes all that waits.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from threading import Thread
from typing import NamedTuple

from ...model.errors import ConflictError, KataError, NotFoundError, StoreError
from ...model.history import Args, Json
from ...model.run import Action, Run, Status, StepRun, StopError
from ...model.spec import Effect
from ...redaction.capture import kept_args
from ...redaction.known_secrets import Secrets
from ...store import audit, katas, runs, unfinished
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ..profile import Profile

WAIT_S = 5.0  # an agent is waiting, and can do the steps by hand
_PATIENT_S = 600.0  # for the last write, once the caller has its results
_ABANDONED_S = 86_400  # by then a run's process id may be another's


class Heading(NamedTuple):
    """What is known of a run before its first step."""

    kata: Kata
    version: Version
    actor: str
    session: str
    inputs: Args
    folder: str
    resumes: int | None
    owed_to: str | None  # the job whose model must hear of the run, should it be cut off


class Journal:
    def __init__(
        self, profile: Profile, heading: Heading, secrets: Secrets, verdicts: list[tuple[str, Json]]
    ) -> None:
        """The guard adds to `verdicts` as it goes, and the journal moves them to the audit log."""
        self._profile, self._heading, self._secrets = profile, heading, secrets
        self._verdicts = verdicts
        self._lines: list[StepRun] = []  # not yet written
        self.inputs = secrets.scrubbed(kept_args(heading.inputs)[0])
        self.id = 0  # until the first write

    def add(self, *lines: StepRun) -> None:
        self._lines += lines

    def before(self, action: Action, *, durable: bool) -> None:
        """Write what must be on disk before a call is issued. Raise StopError if it may not be.

        The first call raises a KataError instead, since there is no run yet to stop.
        """
        is_change = action.effect is not Effect.READ
        try:
            with self._writing(WAIT_S, durable=durable and is_change) as (db, run_id, kata):
                if kata.status is not State.ACTIVE:  # another process may have disabled it
                    raise StopError(Status.DENIED, f"the kata is {kata.status} now")
                if is_change:  # in case the process dies
                    line = StepRun(
                        action.step, action.tool, Status.RUNNING, action.item, action.args
                    )
                    runs.add_steps(db, run_id, [line], self._secrets)
                    unfinished.note(db, run_id, action.step)
        except (StoreError, NotFoundError) as error:
            if not self.id:
                raise
            raise StopError(Status.DENIED, str(error)) from error

    def flush(self) -> None:
        """Write what waits, if that is possible now. A question to the owner can take long."""
        with suppress(KataError), self._writing(WAIT_S):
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
            end(WAIT_S)
        except StoreError:
            if not self.id:
                raise
            # The steps have happened, so the caller gets their results now.
            Thread(target=copy_context().run, args=(end_patiently,), daemon=True).start()

    @contextmanager
    def _writing(self, wait_s: float, *, durable: bool = False) -> Iterator[tuple[Db, int, Kata]]:
        heading = self._heading
        with self._profile.store.write(wait_s, durable=durable) as db:
            if not (kata := katas.get(db, heading.kata.id)):
                raise NotFoundError("the kata is deleted now")
            run_id = self.id or self._start(db, kata)
            runs.add_steps(db, run_id, self._lines, self._secrets)
            for event, detail in self._verdicts:
                logged = {**self._secrets.scrubbed(detail), "session": heading.session}
                now = self._profile.clock()
                audit.append(db, now, heading.actor, event, heading.kata.id, logged, "guard")
            yield db, run_id, kata
        self.id = run_id
        self._lines.clear()
        self._verdicts.clear()

    def _start(self, db: Db, kata: Kata) -> int:
        _, version, actor, session, _, folder, resumes, owed_to = self._heading
        if (kata.status, kata.version) != (State.ACTIVE, version.number):
            raise ConflictError(f"{kata.name} changed just now. `review` shows how it stands.")
        now = self._profile.clock()
        run_id = runs.start(db, kata.id, version.number, session, actor, now, self.inputs, folder)
        if resumes and not runs.mark_resumed(db, resumes, run_id):
            raise ConflictError(f"Run {resumes} was resumed just now. `runs` shows how it went.")
        if owed_to:
            unfinished.owe_results(db, run_id, owed_to)
        return run_id


def one_run(profile: Profile, run_id: int) -> dict[str, Json]:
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
