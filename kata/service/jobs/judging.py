"""Puts a live tick's questions to its kata's rule. It reads one stored row, and no history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...events.prompts import is_silent
from ...jobs import judge
from ...jobs.passed import Wake, Why
from ...jobs.reading import Reading, read_tick, results_of
from ...model.errors import StoreError
from ...model.history import Tick
from ...model.run import Run, StepRun
from ...model.spec import Effect
from ...model.text import code
from ...redaction.known_secrets import Secrets
from ...store import job_ticks, offers
from ...store.katas import Kata, Version
from ...store.spool import Spool
from ..profile import Profile

_SHOWN_CHARS = 300


class TickOutcome(NamedTuple):
    reply: str | None  # None wakes the model
    reason: str  # for the run's record: what Kata answered, or what woke the model


class LiveJudge:
    """Judges one tick, by its version's rule and by what the model has passed."""

    def __init__(self, profile: Profile, kata: Kata, version: Version, tick: Tick) -> None:
        rule = version.spec.job_rule
        assert rule
        self._profile, self._steps, self._tick = profile, version.spec.steps, tick
        self._of, self._now = job_ticks.Of(kata.id, version.number), profile.moment()
        self._secrets = Secrets(profile.secrets)
        self._masked: dict[tuple[int, int], tuple[StepRun, str | None]] = {}
        self._halted: Wake | None = None
        with profile.store.read() as db:
            studied = job_ticks.studied(db, self._of)
            is_behind = not studied or job_ticks.handled_after(db, rule, studied.last_turn, 1)
        self._is_studied = studied is not None
        _, recent, learned = studied or job_ticks.Studied()
        # A tick that was not recorded, or not read yet, could have narrowed the rule.
        if is_behind or not profile.settings().record or Spool(profile.store.path).waiting():
            recent = replace(recent, is_waiting=True)
        self._judge = judge.Judge(rule, learned, recent)

    def before(self, done: Sequence[StepRun], step: int) -> str | None:
        """Return why this step may not be issued after those that are done, or None if it may."""
        if self._is_studied:
            is_action = step in self._judge.learned.actions
        else:
            is_action = self._steps[step].effect is not Effect.READ
        if is_action:
            self._halted = self._judge.before_action(self._reading(done, step), step)
        return f"step {step + 1} is left to the model" if self._halted else None

    def decide(self, run: Run) -> TickOutcome:
        """Return the tick's reply, or why the model is woken. Call it once, when the run ended."""
        reading = self._reading(run.steps, len(self._steps))
        outcome: str | Wake
        is_cut_short = self._halted or not (run.succeeded or reading.fault)
        if is_cut_short:
            outcome = self._halted or Wake(Why.TOLD, (run.reason or "a step did not run",))
            recent = replace(self._judge.recent, is_waiting=True)
        else:
            every = self._profile.settings().spot_check_every
            outcome, recent = judge.decide(self._judge, reading, every)
        with self._profile.store.write() as db:
            job_ticks.save_recent(db, self._of, recent)
        reply = None if isinstance(outcome, Wake) else outcome
        reasons = ["" if is_cut_short else run.reason, _sentence(outcome)]
        return TickOutcome(reply, "; ".join(filter(None, reasons)))

    def _reading(self, lines: Sequence[StepRun], steps: int) -> Reading:
        """Read the results as they would be recorded, so that a mask there is a mask here."""
        for line in lines:
            if line.attempts and (line.step, line.item) not in self._masked:
                text, masked = self._secrets.kept(line.reply.text)
                kept = replace(line, reply=replace(line.reply, text=text))
                self._masked[line.step, line.item] = kept, masked
        calls = [self._masked.get((line.step, line.item), (line, None)) for line in lines]
        results = results_of(self._tick, calls, steps, self._now)
        return read_tick(self._judge.rule, self._tick, results, self._now)


def _sentence(outcome: str | Wake) -> str:
    if isinstance(outcome, Wake):
        return f"Woke the model, because {outcome}."
    said = "with silence" if is_silent(outcome) else code(outcome, _SHOWN_CHARS)
    return f"Answered {said}, with no model request."


def note_changed_job(profile: Profile, kata: Kata, version: Version, tick: Tick) -> None:
    """Tell the owner, once, that the job is no longer what they approved the kata for."""
    with suppress(StoreError), profile.store.write() as db:
        if offers.mark_announced(db, f"{kata.subject} version {version.number} {tick.setting}"):
            offers.notify(
                db,
                kata.subject,
                f"The model has its job back from {kata.name}, because the job's words, skills or "
                "folder have changed. Kata proposes a new version after a few ticks (/kata jobs).",
            )
