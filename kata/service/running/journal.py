"""A run's trace on disk. A step with side effects is written down before it is issued."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from contextvars import copy_context
from datetime import date
from functools import partial
from threading import Thread

from ...miner.segments import ASSUMED_PROMPT_TOKENS
from ...model.errors import ConflictError, StoreError
from ...model.history import Args, Json
from ...model.run import Action, Dispatcher, Reply, Run, Status, StepRun, StopError
from ...model.spec import Effect
from ...redaction.capture import kept_args
from ...redaction.known_secrets import Secrets
from ...store import runs
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ..lifecycle import health
from ..lifecycle.lookup import find
from ..profile import Profile

WAIT_S = 5.0  # an agent is waiting, and can do the steps by hand
_PATIENT_S = 600.0
_ABANDONED_S = 86_400  # by then its process id may be another's


class Journal:
    def __init__(self, profile: Profile, kata: Kata, version: Version, secrets: Secrets) -> None:
        self._secrets = secrets
        self._profile, self._kata, self._version = profile, kata, version
        self._unwritten: list[StepRun] = []
        self.id = 0

    def open(
        self, session: str, actor: str, inputs: Args, resumes: int | None, done: Iterable[StepRun]
    ) -> None:
        with self._profile.store.write(WAIT_S) as db:
            kata, number = find(db, self._kata.id), self._version.number
            if (kata.status, kata.version) != (State.ACTIVE, number):  # a question can take long
                raise ConflictError(f"{kata.name} changed just now. `review` shows how it stands.")
            kept = self._secrets.scrubbed(kept_args(inputs)[0])
            self.id = runs.start(db, kata.id, number, session, actor, self._profile.clock(), kept)
            runs.add_steps(db, self.id, done, self._secrets)
            if resumes and not runs.mark_resumed(db, resumes, self.id):
                raise ConflictError(
                    f"Run {resumes} was resumed just now. `runs` shows how it went."
                )

    def before(self, dispatch: Dispatcher) -> Dispatcher:
        def noted(action: Action) -> Reply:
            if action.effect is not Effect.READ:
                line = StepRun(action.step, action.tool, Status.RUNNING, action.item, action.args)
                try:
                    with self._profile.store.write(WAIT_S, durable=True) as db:
                        runs.add_steps(db, self.id, [*self._unwritten, line], self._secrets)
                except StoreError as error:
                    raise StopError(Status.DENIED, str(error)) from error
                self._unwritten = []
            return dispatch(action)

        return noted

    def after(self, line: StepRun) -> None:
        self._secrets.note(line.reply.text)
        self._unwritten.append(line)
        if self._version.spec.steps[line.step].effect is not Effect.READ:
            # The step has happened, so a full disk must not keep its result from the caller.
            with suppress(StoreError):
                with self._profile.store.write(WAIT_S) as db:
                    runs.add_steps(db, self.id, self._unwritten, self._secrets)
                self._unwritten = []

    def close(self, run: Run, issuing_requests: int) -> None:
        """`issuing_requests` is how many model requests it took to start the run."""
        end = partial(self._end, run, issuing_requests, self._profile.clock())
        if not end(WAIT_S):  # the caller gets its results now, and the trace follows when it can
            Thread(target=copy_context().run, args=(end, _PATIENT_S), daemon=True).start()

    def _end(self, run: Run, issuing_requests: int, at: float, wait_s: float) -> bool:
        skipped = [line for line in run.steps if line.status is Status.SKIPPED]
        with suppress(StoreError), self._profile.store.write(wait_s) as db:
            runs.add_steps(db, self.id, [*skipped, *self._unwritten], self._secrets)
            runs.finish(db, self.id, at, run.status, self._secrets.scrubbed(run.reason))
            health.note_run(db, at, self._kata.id, self._version.number, run)
            if run.succeeded:
                self._credit(db, at, run, issuing_requests)
            return True
        return False

    def _credit(self, db: Db, at: float, run: Run, issuing_requests: int) -> None:
        """By hand, each call takes a request, but no more than history says the routine took."""
        issued = sum(line.attempts > 0 for line in run.steps)
        baseline = self._version.evidence.baseline
        by_hand = min(issued, round(baseline.requests)) if baseline else issued
        requests = max(0, by_hand - issuing_requests)
        each = baseline.tokens / max(1, baseline.requests) if baseline else ASSUMED_PROMPT_TOKENS
        runs.add_savings(
            db, self._kata.id, runs=1, requests=requests, tokens=round(requests * each)
        )
        runs.add_to_day(db, date.fromtimestamp(at).isoformat(), requests)


def as_it_stands(run: dict[str, Json], now: float) -> dict[str, Json]:
    """A stored run. One that its process left unfinished shows as interrupted."""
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
