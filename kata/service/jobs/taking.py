"""One tick in a kata's hands: its steps one by one, and then its answer or the model's turn."""

from dataclasses import replace

from ...importers import cron_jobs
from ...model.history import Tick, utc_offset
from ...model.run import Action, Reply, Status, StopError
from ..profile import Profile
from ..running import runner
from . import judging

WAIT_S = 2.0  # for the database; after this the model has the tick
MOST_CALLS = 40  # each uses up one of the requests that Hermes allows a turn


class Taking:
    def __init__(self, profile: Profile, caller: runner.Caller, plan: runner.Plan, tick: Tick):
        self._profile, self._plan, self._issued = profile, plan, 0
        self.is_answered = False
        self._judge = judging.Judge(profile, plan.kata, plan.version, tick, lambda: WAIT_S)
        self._issuing = runner.Issuing(profile, caller, plan)

    def next(self) -> Action | str | None:
        """A step to issue, or the tick's reply, or None to wake the model."""
        issuing = self._issuing
        if action := issuing.pending:
            if reason := self._judge.before(issuing.lines, action.step):
                issuing.give(StopError(Status.SKIPPED, reason))
            elif self._issued >= MOST_CALLS:
                issuing.give(StopError(Status.UNEXPECTED, f"a tick takes {MOST_CALLS} calls"))
            elif issuing.admit():
                self._issued += 1
                return action
        outcome = self._judge.decide(issuing.run)
        self.is_answered = outcome.reply is not None
        self._close(outcome.remark, self.is_answered)
        return outcome.reply

    def give(self, result: str) -> None:
        self._issuing.give(Reply(result))

    def abandon(self, why: str) -> None:
        if self._issuing.pending:
            self._issuing.give(StopError(Status.INTERRUPTED, why, issued=True))
        self._close("", False)

    def _close(self, remark: str, is_answered: bool) -> None:
        baseline = self._plan.version.evidence.baseline
        by_hand = min(self._issued, round(baseline.requests)) if baseline else self._issued
        self._issuing.close(remark, by_hand + is_answered)

    def study(self) -> None:
        """Once the tick is recorded, so that the owner hears at once if a spot check disagreed."""
        judging.study(self._profile, self._plan.kata.id)


def take(
    profile: Profile, caller: runner.Caller, kata: int, message: str, standing: str
) -> Taking | None:
    """None if the job is no longer what its owner approved the kata for."""
    plan = runner.plan(profile, caller, kata, {})
    job, duty = cron_jobs.ticking(profile.home, caller.session), plan.version.spec.duty
    _, tick = cron_jobs.opened(job, message, utc_offset(profile.moment()))
    if not (tick and duty and duty.job == tick.job):
        return None
    if duty.setting == tick.setting:
        return Taking(profile, caller, plan, replace(tick, standing=standing))
    judging.note_changed_job(profile, plan.kata, plan.version, tick, WAIT_S)
    return None
