"""The questions that a live tick puts to its kata's rule."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...miner.jobs.evidence import Answer, Why
from ...model.errors import StoreError
from ...model.history import Tick
from ...model.run import Run, StepRun
from ...store import job_ticks, offers
from ...store.katas import Kata, Version
from ...store.spool import Spool
from ..lifecycle.lookup import find, version_of
from ..profile import Profile
from . import sentences, studying


class Outcome(NamedTuple):
    reply: str | None  # None wakes the model
    remark: str  # a sentence for the run's record: what Kata answered, or what woke the model


class Judge:
    """Judges one tick. `wait_s` returns how long the tick may still wait for the database."""

    def __init__(
        self,
        profile: Profile,
        kata: Kata,
        version: Version,
        tick: Tick,
        wait_s: Callable[[], float],
    ) -> None:
        self._profile, self._spec, self._tick, self._wait_s = profile, version.spec, tick, wait_s
        self._of, self._now = job_ticks.Of(kata.id, version.number), profile.moment()
        is_studied = studying.catch_up(profile, kata, version, wait_s())
        self._evidence = studying.known(profile, kata, version, wait_s())
        is_recorded = profile.settings().record and not Spool(profile.store.path).waiting()
        self._is_informed = is_studied and is_recorded

    def before(self, done: Sequence[StepRun], step: int) -> str | None:
        """Return why this step may not be issued after those that are done, or None if it may."""
        if self._evidence.halts(self._spec, done, step, self._tick.given, self._now):
            return "an earlier result showed something new"
        return None

    def decide(self, run: Run) -> Outcome:
        """Return the tick's reply, or why the model is woken. Call it once, when the run ended."""
        answer = self._answer(run)
        return Outcome(answer.reply, sentences.outcome(answer))

    def _answer(self, run: Run) -> Answer:
        answer = self._evidence.judge(run, self._tick.given, self._now)
        if answer.why is Why.ACTED and answer.ranges:
            with self._profile.store.write(self._wait_s()) as db:
                job_ticks.add_doubt(db, self._of, answer.key, answer.why, self._profile.clock())
        if answer.reply is None:
            return answer
        if not self._is_informed:
            return Answer(Why.UNRECORDED)
        with self._profile.store.write(self._wait_s()) as db:
            answerable = job_ticks.count_answerable(db, self._of.kata)
        every = self._profile.settings().spot_check_every
        return Answer(Why.SPOT_CHECK) if self._evidence.is_spot_check(answerable, every) else answer


def study(profile: Profile, kata_id: int) -> None:
    """Learn from the job's newest ticks. Call it once a tick that Kata did not answer is stored."""
    with profile.store.read() as db:
        kata = find(db, kata_id)
        version = version_of(db, kata, kata.shown)
    studying.evidence_of(profile, kata, version)


def note_changed_job(
    profile: Profile, kata: Kata, version: Version, tick: Tick, wait_s: float
) -> None:
    """Tell the owner, once, that the job is no longer what they approved the kata for."""
    with suppress(StoreError), profile.store.write(wait_s) as db:
        of = job_ticks.Of(kata.id, version.number)
        if job_ticks.add_doubt(db, of, tick.setting, Why.CHANGED, profile.clock()):
            offers.notify(db, kata.subject, sentences.changed(kata.name))
