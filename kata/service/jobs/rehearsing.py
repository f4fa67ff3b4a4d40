"""Plays a backtest's ticks: each job's later ones, after those that Kata may learn from."""

from collections.abc import Iterable

from ...jobs.study import MOST_OBSERVATIONS
from ...miner.jobs.rehearsal import Rehearsed, rehearsed
from ...miner.jobs.retracing import RecordedTick
from ...model.history import Turn
from ...model.rule import JobRule
from ...model.spec import Spec
from ...store import job_ticks
from ..lifecycle import validation
from ..profile import Profile


def replay(trained: Profile, later: Iterable[Turn]) -> list[tuple[Spec, list[Rehearsed]]]:
    """Return each version of each job's kata, with its ticks. `trained` is a scratch profile."""
    settings = trained.settings()
    rules = validation.rules(settings)
    by_job: dict[JobRule, list[RecordedTick]] = {}
    for turn in sorted(later, key=lambda turn: turn.at):
        if turn.tick:
            job = JobRule(turn.tick.job, turn.tick.setting)
            record = RecordedTick(turn, rules.tool_effects)
            by_job.setdefault(job, []).append(record)
    found = []
    for job, records in by_job.items():
        with trained.store.read() as db:
            turns = job_ticks.newest(db, job, MOST_OBSERVATIONS)
        past = [RecordedTick(turn, rules.tool_effects) for turn in turns]
        found += rehearsed(past, records, rules, settings.spot_check_every)
    return found
