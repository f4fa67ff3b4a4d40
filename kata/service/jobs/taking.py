"""One tick in a kata's hands: its steps one by one, and then its answer or the model's turn."""

from contextlib import suppress

from ...importers import cron_jobs
from ...miner.jobs.evidence import Answer, Why
from ...model.errors import StoreError
from ...model.history import Tick, utc_offset
from ...model.run import Action, Reply, Status, StopError
from ...store import job_ticks, offers
from ...store.spool import Spool
from ..profile import Profile
from ..running import runner
from . import sentences, studying

WAIT_S = 2.0  # for the database; after this the model has the tick
MOST_CALLS = 40  # each uses up one of the requests that Hermes allows a turn


class Taking:
    def __init__(self, profile: Profile, caller: runner.Caller, plan: runner.Plan, tick: Tick):
        self._profile, self._plan, self._tick = profile, plan, tick
        self._of = job_ticks.Of(plan.kata.id, plan.version.number)
        self._now, self._issued = profile.moment(), 0
        self.is_answered = False
        is_studied = studying.catch_up(profile, plan.kata, plan.version, WAIT_S)
        self._evidence = studying.known(profile, plan.kata, plan.version, WAIT_S)
        # A spot check that was not recorded, or not read yet, could have ended the answering.
        is_recorded = plan.settings.record and not Spool(profile.store.path).waiting()
        self._is_informed = is_studied and is_recorded
        self._issuing = runner.Issuing(profile, caller, plan)

    def next(self) -> Action | str | None:
        """A step to issue, or the tick's reply, or None to wake the model."""
        issuing, spec = self._issuing, self._plan.spec
        if action := issuing.pending:
            if self._evidence.halts(spec, issuing.lines, action.step, self._tick.given, self._now):
                issuing.give(StopError(Status.SKIPPED, "an earlier result showed something new"))
            elif self._issued >= MOST_CALLS:
                issuing.give(StopError(Status.UNEXPECTED, f"a tick takes {MOST_CALLS} calls"))
            elif issuing.admit():
                self._issued += 1
                return action
        answer = self._answer()
        self._close(sentences.outcome(answer), answer.reply is not None)
        self.is_answered = answer.reply is not None
        return answer.reply

    def give(self, result: str) -> None:
        self._issuing.give(Reply(result))

    def abandon(self, why: str) -> None:
        if self._issuing.pending:
            self._issuing.give(StopError(Status.INTERRUPTED, why, issued=True))
        self._close("", False)

    def _answer(self) -> Answer:
        answer = self._evidence.judge(self._issuing.run, self._tick.given, self._now)
        if answer.why is Why.ACTED and answer.ranges:  # it must outlast the tick that shows it
            with self._profile.store.write(WAIT_S) as db:
                job_ticks.add_doubt(db, self._of, answer.key, answer.why, self._profile.clock())
        if answer.reply is None:
            return answer
        if not self._is_informed:
            return Answer(Why.UNRECORDED)
        with self._profile.store.write(WAIT_S) as db:
            answerable = job_ticks.count_answerable(db, self._of.kata)
        is_check = self._evidence.is_spot_check(answerable, self._plan.settings.spot_check_every)
        return Answer(Why.SPOT_CHECK) if is_check else answer

    def _close(self, remark: str, is_answered: bool) -> None:
        baseline = self._plan.version.evidence.baseline
        by_hand = min(self._issued, round(baseline.requests)) if baseline else self._issued
        self._issuing.close(remark, by_hand + is_answered)

    def study(self) -> None:
        """Once the tick is recorded, so that the owner hears at once if a spot check disagreed."""
        studying.evidence_of(self._profile, self._plan.kata, self._plan.version)


def take(profile: Profile, caller: runner.Caller, kata: int, message: str) -> Taking | None:
    """None if the job is no longer what its owner approved the kata for."""
    plan = runner.plan(profile, caller, kata, {})
    job, duty = cron_jobs.ticking(profile.home, caller.session), plan.version.spec.duty
    _, tick = cron_jobs.opened(job, message, utc_offset(profile.moment()))
    if not (tick and duty and duty.job == tick.job):
        return None
    if duty.setting == tick.setting:
        return Taking(profile, caller, plan, tick)
    with suppress(StoreError), profile.store.write(WAIT_S) as db:
        of = job_ticks.Of(kata, plan.version.number)
        if job_ticks.add_doubt(db, of, tick.setting, Why.CHANGED, profile.clock()):
            offers.notify(db, plan.kata.subject, sentences.changed(plan.kata.name))
    return None
