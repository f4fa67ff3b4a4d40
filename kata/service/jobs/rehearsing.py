"""A backtest's ticks: each job's kata, over ticks that it was not learned from."""

from collections.abc import Iterable

from ...miner.jobs.rehearsal import Rehearsed, rehearsed
from ...miner.jobs.retracing import Record
from ...model.history import Turn
from ...model.spec import Spec
from ...store import job_ticks
from ..lifecycle import validation
from ..lifecycle.lookup import version_of
from ..profile import Profile
from . import planning, studying


def replay(trained: Profile, later: Iterable[Turn]) -> list[tuple[Spec, list[Rehearsed]]]:
    """As if every proposal for a job had been approved. `trained` is a scratch profile."""
    settings, found = trained.settings(), []
    effects = validation.tool_effects(settings)
    own = sorted((t for t in later if t.tick and not t.tick.issued), key=lambda turn: turn.at)
    with trained.store.read() as db:
        katas = [kata for job in sorted(job_ticks.jobs(db)) for kata in planning.katas_of(db, job)]
        shown = [(kata, version_of(db, kata, kata.shown)) for kata in katas]
    for kata, version in shown:
        duty = version.spec.duty
        assert duty
        its = (
            t for t in own if t.tick and (t.tick.job, t.tick.setting) == (duty.job, duty.setting)
        )
        evidence = studying.evidence_of(trained, kata, version)
        records = (Record(turn, effects) for turn in its)
        played = rehearsed(version.spec, evidence, records, settings.spot_check_every, are_new=True)
        found.append((version.spec, list(played)))
    return found
