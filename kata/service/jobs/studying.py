"""Brings what is known of a job's rule up to date with the ticks that the model has handled."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from ...importers import cron_jobs
from ...jobs import times
from ...jobs.reading import Observation
from ...jobs.study import MOST_OBSERVATIONS, REPLAYED, Disagreement, Study
from ...miner.jobs import observing
from ...miner.jobs.tick_replay import RecordedTick, TickReplay
from ...model.history import Json
from ...model.text import code
from ...store import audit, job_ticks, katas, offers, turns
from ...store.database import Db
from ...store.job_ticks import Disagreed, Of, Studied
from ...store.katas import Kata, State, Version
from ..lifecycle import job_edits, validation, versions
from ..lifecycle.proposals import ACTOR
from ..lifecycle.versions import find, version_of
from ..profile import Profile
from . import schedule

_ALARMS_KEPT = 10  # the newest of those that a rule would have hidden
_SHOWN_VALUES = 4
_SHOWN_CHARS = 200


def study_kata(profile: Profile, kata_id: int) -> None:
    """Study the version in use, and the one that waits."""
    with profile.store.read() as db:
        kata = find(db, kata_id)
        numbers = dict.fromkeys(filter(None, (kata.version, kata.pending)))
        shown = [version_of(db, kata, number) for number in numbers]
    for version in shown:
        study(profile, kata, version)


def study(profile: Profile, kata: Kata, version: Version) -> Version:
    """Learn from the ticks that are new to a version. Return it, with a rule if it had none."""
    if (rule := version.spec.job_rule) and rule.usual is None:
        version = _with_rule(profile, kata, version)
    while version.spec.job_rule and not _caught_up(profile, kata, version):
        pass
    return version


def _with_rule(profile: Profile, kata: Kata, version: Version) -> Version:
    """Give a version that came without usual results those of this profile's ticks."""
    spec = job_edits.relearned(profile, version.spec)
    if spec == version.spec:
        return version
    with profile.store.write() as db:
        stored = katas.version(db, kata.id, version.number)
        if stored and stored.spec.job_rule == version.spec.job_rule:
            stored = replace(stored, spec=replace(stored.spec, job_rule=spec.job_rule))
            versions.save(db, kata, stored)
            job_ticks.forget_version(db, Of(kata.id, version.number))
    return stored or version


def stored_study(profile: Profile, db: Db, kata: Kata, version: Version) -> Study:
    """Return a version's rule with the ticks that have been studied so far."""
    rule, of = version.spec.job_rule, Of(kata.id, version.number)
    assert rule
    words = "".join(turn.message for turn in job_ticks.newest(db, rule, 1))
    job = observing.job_of(version.spec, words, job_ticks.starts(db, rule, times.GAPS))
    scheduled = cron_jobs.read(profile.home).get(rule.job)
    if scheduled and schedule.is_at_most_daily(scheduled):  # however often it was fired by hand
        job = job._replace(gap_s=max(job.gap_s, schedule.DAY_S))
    job = job._replace(owner_decides=not job_ticks.is_overruled(db, of))
    recent = (job_ticks.studied(db, of) or Studied()).recent
    return Study(rule, job, job_ticks.observations(db, of), recent)


def _caught_up(profile: Profile, kata: Kata, version: Version) -> bool:
    """Study the new ticks. Return False if another process stored its own study meanwhile."""
    spec, of = version.spec, Of(kata.id, version.number)
    rule = spec.job_rule
    assert rule
    effects = validation.tool_effects(profile.settings())
    with profile.store.read() as db:
        stored = job_ticks.studied(db, of)
        last_turn = stored.last_turn if stored else 0
        ids = job_ticks.handled_after(db, rule, last_turn, MOST_OBSERVATIONS)
        if stored and not ids:
            return True
        known = stored_study(profile, db, kata, version)
        new = {
            int(turn.id): observing.sample(
                spec, TickReplay(spec, RecordedTick(turn, effects))
            ).observation
            for turn in turns.load(db, ids)
        }
    disagreement = _take_in(known, sorted(new.values(), key=lambda one: one.reading.moment))
    outlook = _outlook(known, profile.settings().spot_check_every)
    with profile.store.write() as db:
        if (now := katas.version(db, *of)) is None or now.spec.job_rule != rule:
            return True
        if job_ticks.studied(db, of) != stored:
            return False
        job_ticks.add_observations(db, of, new.items(), MOST_OBSERVATIONS)
        studied = Studied(max(ids, default=last_turn), known.recent, known.judge.learned)
        job_ticks.save(db, of, studied, outlook)
        if disagreement and kata.status is State.ACTIVE:
            _tell(db, profile.clock(), kata, of, disagreement)
    return True


def _take_in(known: Study, new: Sequence[Observation]) -> Disagreement | None:
    """Add the ticks. If Kata asked for a spot check, the first of them is that check."""
    disagreement = None
    if known.recent.is_checking and new:
        disagreement, new = known.check(new[0]), new[1:]
    known.add(new)
    return disagreement


def _outlook(known: Study, spot_check_every: int) -> dict[str, Json]:
    news, hidden = known.news()
    replayed = set(map(id, known.observations[-REPLAYED:]))
    return {
        **asdict(known.forecast(spot_check_every)),
        "news": sum(id(one) in replayed for one in news),
        "hidden": sum(id(one) in replayed for one in hidden),
        "hidden_alarms": [_alarm(known, one) for one in hidden[-_ALARMS_KEPT:]],
        "earlier_hidden_alarms": max(0, len(hidden) - _ALARMS_KEPT),
    }


def _alarm(known: Study, one: Observation) -> str:
    """Return a sentence on a tick that the owner's words or limits would have hidden."""
    values = one.reading.values
    limited = [limit.name for limit in known.rule.wake_if if limit.name in values]
    shown = [f"{name} was {values[name].text}" for name in dict.fromkeys(limited)]
    when = ", when " + " and ".join(shown[:_SHOWN_VALUES]) + "," if shown else ""
    did = "made a further call and said" if one.acted else "said"
    at = f"{one.reading.moment:%Y-%m-%d at %H:%M}"
    return f"On {at}{when} the model {did}: {code(one.reply, _SHOWN_CHARS)}"


def _tell(db: Db, now: float, kata: Kata, of: Of, disagreement: Disagreement) -> None:
    observation, overrules_owner = disagreement
    at = observation.reading.moment.timestamp()
    job_ticks.add_disagreement(db, of, Disagreed(at, observation.acted, overrules_owner))
    did = "acted on" if observation.acted else "spoke up about"
    news = f"In a spot check the model {did} results that {kata.name} would have answered"
    audit.append(db, now, ACTOR, "doubted", kata.id, {"reason": news})
    narrowed = "Kata has narrowed its rule"
    if overrules_owner:
        narrowed = "Kata now answers only what the model has passed, whatever you allowed"
    offers.notify(db, f"{kata.subject} doubt", f"{news}. {narrowed} (/kata review {kata.id}).")
