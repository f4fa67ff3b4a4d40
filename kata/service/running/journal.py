"""A run's trace on disk. A step with side effects is written down before it is issued."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from contextvars import copy_context
from datetime import date, datetime
from functools import partial
from threading import Thread

from ...miner.findings import ASSUMED_TOKENS
from ...model.errors import ConflictError, NotFoundError, StoreError
from ...model.history import Args, Json
from ...model.run import Action, Run, Status, StepRun, StopError
from ...model.spec import Day, Effect, Input, Reference
from ...redaction.capture import kept_args
from ...redaction.known_secrets import Secrets
from ...store import debts, katas, runs
from ...store.database import Db
from ...store.katas import Kata, State, Version
from ...templating.rewrite import expressions
from ..lifecycle import health
from ..lifecycle.lookup import find
from ..profile import Profile

WAIT_S = 5.0  # an agent is waiting, and can do the steps by hand
_PATIENT_S = 600.0
_MOST_REMARKS = 4
_ABANDONED_S = 86_400  # by then its process id may be another's


class Journal:
    def __init__(
        self, profile: Profile, kata: Kata, version: Version, secrets: Secrets, folder: str
    ) -> None:
        self._secrets, self._folder = secrets, folder
        self._profile, self._kata, self._version = profile, kata, version
        self._unwritten: list[StepRun] = []
        self._debts: list[debts.Debt] = []
        self.id = 0

    def open(
        self, session: str, actor: str, inputs: Args, resumes: int | None, done: Iterable[StepRun]
    ) -> None:
        with self._profile.store.write(WAIT_S) as db:
            kata, number = find(db, self._kata.id), self._version.number
            if (kata.status, kata.version) != (State.ACTIVE, number):  # a question can take long
                raise ConflictError(f"{kata.name} changed just now. `review` shows how it stands.")
            self._resumes = resumes
            self._inputs = kept = self._secrets.scrubbed(kept_args(inputs)[0])
            self.id = runs.start(
                db, kata.id, number, session, actor, self._profile.clock(), kept, self._folder
            )
            runs.add_steps(db, self.id, done, self._secrets)
            if resumes and not runs.mark_resumed(db, resumes, self.id):
                raise ConflictError(
                    f"Run {resumes} was resumed just now. `runs` shows how it went."
                )

    def enter(self) -> None:
        """Once the run has its turn: what earlier runs left unfinished that this one would do."""
        steps = self._version.spec.steps
        if self._version.spec.effect is Effect.READ:
            return
        with self._profile.store.read(WAIT_S) as db:
            found = debts.of(db, self._kata.id, self._version.number, self._folder)
        for debt in found:
            rest = (part for step in steps[debt.step + 1 :] for part in expressions(step))
            names = {part.name for part in rest if isinstance(part, Input)}
            if all(debt.inputs.get(name) == self._inputs.get(name) for name in names):
                self._debts.append(debt)

    def with_debts(self, run: Run) -> Run:
        """A run does another's unfinished steps only if it issues them, with the same values."""
        if not (run.succeeded or health.idle_words(run)):
            return run
        steps = self._version.spec.steps
        issued = (line.step for line in run.steps if line.args is not None)
        reached = max((at for at in issued if steps[at].effect is not Effect.READ), default=-1)
        status, remarks = run.status, [run.reason]
        for debt in (one for one in self._debts if one.run != self._resumes):
            rest = [step for step in steps[debt.step + 1 :] if step.effect is not Effect.READ]
            if rest and reached <= debt.step:
                status = Status.OWED
            elif not any(isinstance(e, Reference | Day) for s in rest for e in expressions(s)):
                continue
            remarks.append(_owed(debt))
        return Run(status, run.steps, "; ".join(filter(None, remarks[:_MOST_REMARKS])))

    @property
    def owed(self) -> str | None:
        return _owed(self._debts[0]) if self._debts else None

    def require_active(self) -> None:
        """Read before every step, so that `disable` in any process stops the run."""
        with suppress(StoreError), self._profile.store.read(WAIT_S) as db:
            kata = katas.get(db, self._kata.id)
            if kata is None or kata.status is not State.ACTIVE:
                state = kata.status if kata else "deleted"
                raise StopError(Status.DENIED, f"the kata is {state} now")

    def before(self, action: Action, *, durable: bool) -> None:
        if action.effect is Effect.READ:
            return
        line = StepRun(action.step, action.tool, Status.RUNNING, action.item, action.args)
        try:
            with self._profile.store.write(WAIT_S, durable=durable) as db:
                runs.add_steps(db, self.id, [*self._unwritten, line], self._secrets)
                debts.note(db, self.id, action.step)  # in case the process dies
        except StoreError as error:
            raise StopError(Status.DENIED, str(error)) from error
        self._unwritten = []

    def after(self, line: StepRun) -> None:
        self._secrets.note(line.reply.text)
        self._unwritten.append(line)
        if self._version.spec.steps[line.step].effect is not Effect.READ:
            # The step has happened, so a full disk must not keep its result from the caller.
            with suppress(StoreError):
                with self._profile.store.write(WAIT_S) as db:
                    runs.add_steps(db, self.id, self._unwritten, self._secrets)
                self._unwritten = []

    def close(self, run: Run, saved_requests: int | None, *, is_tick: bool) -> None:
        end = partial(self._end, run, saved_requests, is_tick, self._profile.moment())
        if not end(WAIT_S):  # the caller gets its results now, and the trace follows when it can
            Thread(target=copy_context().run, args=(end, _PATIENT_S), daemon=True).start()

    def _end(
        self, run: Run, saved: int | None, is_tick: bool, now: datetime, wait_s: float
    ) -> bool:
        """The model takes over a tick that fails, so that leaves no debt and suspends nothing."""
        skipped = [line for line in run.steps if line.status is Status.SKIPPED]
        with suppress(StoreError), self._profile.store.write(wait_s) as db:
            if katas.get(db, self._kata.id) is None:
                return True
            runs.add_steps(db, self.id, [*skipped, *self._unwritten], self._secrets)
            runs.finish(
                db, self.id, now.timestamp(), run.status, self._secrets.scrubbed(run.reason)
            )
            paid = [debt.run for debt in self._debts if is_tick or run.succeeded]
            debts.settle(db, self.id, self._resumes or 0, *paid)
            if not is_tick and (step := self._left_after(run)) is not None:
                debts.note(db, self.id, step)
            if run.succeeded or not is_tick:
                health.note_run(db, now, self._kata.id, self._version.number, run)
            if saved is not None:
                self._credit(db, now.date(), saved)
            return True
        return False

    def _left_after(self, run: Run) -> int | None:
        """The last step that may have changed something, if the run stopped short of a change."""
        steps = self._version.spec.steps
        changes = [line for line in run.steps if steps[line.step].effect is not Effect.READ]
        if run.succeeded or run.status is Status.OWED or health.idle_words(run) or not changes:
            return None
        made = (c.step for c in changes if c.status is Status.OK or c.is_in_doubt)
        return None if changes[-1].status is Status.OK else max(made, default=None)

    def _credit(self, db: Db, day: date, requests: int) -> None:
        baseline = self._version.evidence.baseline
        each = baseline.tokens / max(1, baseline.requests) if baseline else ASSUMED_TOKENS
        runs.add_savings(
            db, self._kata.id, runs=1, requests=requests, tokens=round(requests * each)
        )
        runs.add_to_day(db, day.isoformat(), requests)


def _owed(debt: debts.Debt) -> str:
    return (
        f"run {debt.run} stopped after step {debt.step + 1}, and the steps after that are "
        f"still owed: `hermes kata resume {debt.run}` issues them"
    )


def one_run(profile: Profile, run_id: int) -> dict[str, Json]:
    with profile.store.read() as db:
        if (run := runs.get(db, run_id)) is None:
            raise NotFoundError(f"No run {run_id}. `runs` lists those that are kept.")
    return as_it_stands(run, profile.clock())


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
