"""Keeping a job's evidence up to date with the ticks that the model has handled."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ...miner.jobs.evidence import Evidence, Sight, Why
from ...miner.jobs.retracing import Record, Retrace
from ...model.duty import Duty
from ...store import audit, job_ticks, offers
from ...store.database import WAIT_S, Db, Store
from ...store.katas import Kata, Version
from ..lifecycle import validation
from ..lifecycle.mined import ACTOR
from ..profile import Profile

BATCH = 300  # ticks a transaction; also the most that are studied while a tick waits


def evidence_of(profile: Profile, kata: Kata, version: Version) -> Evidence:
    while not catch_up(profile, kata, version):
        pass
    return known(profile, kata, version)


def known(profile: Profile, kata: Kata, version: Version, wait_s: float = WAIT_S) -> Evidence:
    """What has been studied so far. It is shared, so nothing may be added to it."""
    of, duty = job_ticks.Of(kata.id, version.number), version.spec.duty
    assert duty
    with profile.store.read(wait_s) as db:
        stamp = job_ticks.stamp(db, of)
        held = _held(profile.store, of, duty)
        if (evidence := held.get(stamp)) is None:
            held.clear()
            words = "".join(turn.message for turn in job_ticks.handled(db, duty, 1))
            sights, doubts = job_ticks.sights(db, of), job_ticks.doubts(db, of)
            evidence = held[stamp] = Evidence(words, duty, sights, doubts)
    return evidence


@lru_cache(maxsize=32)
def _held(_store: Store, _of: job_ticks.Of, _duty: Duty) -> dict[object, Evidence]:
    """Room for a version's newest evidence."""
    return {}


def catch_up(profile: Profile, kata: Kata, version: Version, wait_s: float = WAIT_S) -> bool:
    """Study one batch of new ticks. False if there may be more."""
    of, duty = job_ticks.Of(kata.id, version.number), version.spec.duty
    assert duty
    with profile.store.read(wait_s) as db:
        new = job_ticks.unstudied(db, of, duty, BATCH)
    if not new:
        return True
    effects = validation.tool_effects(profile.settings())
    traces = [Retrace(version.spec, Record(turn, effects)) for turn in new]
    checks = [t for t in traces if t.record.tick.issued and t.record.turn.at >= _since(version)]
    wrong = list(_disagreeing(known(profile, kata, version, wait_s), checks)) if checks else []
    studied = [(trace.record.turn, trace.sight()) for trace in traces]
    with profile.store.write(wait_s) as db:
        job_ticks.add_sights(db, of, studied)
        for about, sight in wrong:
            if job_ticks.add_doubt(db, of, about, Why.SPOT_CHECK, sight.moment.timestamp()):
                _tell(db, profile.clock(), kata, sight)
    return len(new) < BATCH


def _since(version: Version) -> float:
    return version.approved or math.inf


def _disagreeing(evidence: Evidence, traces: Iterable[Retrace]) -> Iterator[tuple[str, Sight]]:
    """The ticks that the kata would have answered wrongly, each with what is now in doubt."""
    for trace in traces:
        if sight := trace.sight():
            answer = evidence.judge(trace.run, trace.record.tick.given, sight.moment)
            if evidence.is_wrong(answer, sight):
                yield answer.key, sight


def _tell(db: Db, now: float, kata: Kata, sight: Sight) -> None:
    did = "acted on" if sight.acted else "spoke up about"
    news = f"In a spot check the model {did} results that {kata.name} would have answered"
    audit.append(db, now, ACTOR, "doubted", kata.id, {"reason": news})
    advice = f"The model now gets all such ticks (/kata review {kata.id})."
    offers.notify(db, f"{kata.subject} doubt", f"{news}. {advice}")
