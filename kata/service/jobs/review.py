"""What an owner needs to judge a job's kata."""

from ...importers import cron_jobs
from ...importers.cron_jobs import Job
from ...miner.jobs.evidence import Why
from ...miner.jobs.rehearsal import Rehearsed, rehearsed
from ...miner.jobs.retracing import Record
from ...model.history import Json
from ...model.text import count, one_line
from ...redaction.redact import redact
from ...store import job_ticks
from ...store.katas import Kata, Version
from ..lifecycle import validation
from ..profile import Profile
from . import sentences, studying


def review(profile: Profile, kata: Kata, version: Version) -> dict[str, Json] | None:
    """What an owner needs to judge a job's kata. None for any other."""
    if not (duty := version.spec.duty):
        return None
    job = cron_jobs.read(profile.home).get(duty.job, Job(duty.job))
    rehearsal = played(profile, kata, version)
    counts = {
        "ticks": len(rehearsal),
        "answered": sum(bool(one.reply) for one in rehearsal),
        "handed_over": sum(bool(one.calls) and not one.reply for one in rehearsal),
        "left": sum(not one.calls for one in rehearsal),
        "differed": sum(one.is_missed or one.has_strayed for one in rehearsal),
        "requests": sum(one.turn.requests for one in rehearsal),
        "saved": sum(one.saves for one in rehearsal),
    }
    title = one_line(redact(job.name or job.words or job.id), 60)
    consent = (
        f"Approving lets these steps run unattended in every tick of the job “{title}”, "
        "for as long as its words, skills and folder stay as they are. It adds no tool."
    )
    answers, doubts = answering(profile, kata, version)
    if job.id not in cron_jobs.read(profile.home):
        consent += f" This profile has no job {one_line(job.id)}, so nothing would run."
    return {
        "job": job.id,
        "name": title,
        "words": redact(job.words),
        "consent": consent,
        "wake_on": list(duty.wake_on),
        "reply": duty.reply,
        "always_ask": duty.always_ask,
        "answers": answers + doubts,
        "rehearsal": counts,
        "rehearsed": _rehearsal_text(counts),
    }


def _rehearsal_text(counts: dict[str, int]) -> str:
    if not counts["ticks"]:
        return "No tick of the job as it was learned is recorded."
    text = (
        f"Of the last {count(counts['ticks'], 'tick')} that the model handled, it would have "
        f"answered {counts['answered']} and handed over {counts['handed_over']}, saving "
        f"{counts['saved']} of {count(counts['requests'], 'request')}."
    )
    differed = f" In {counts['differed']} it would have done otherwise than the model."
    text += f" In {counts['left']} the model went another way." * bool(counts["left"])
    return text + differed * bool(counts["differed"])


def answering(profile: Profile, kata: Kata, version: Version) -> tuple[list[str], list[str]]:
    """When it answers, and each spot check that has put an end to that."""
    evidence = studying.evidence_of(profile, kata, version)
    answers = sentences.answers(evidence, profile.settings().spot_check_every, profile.moment())
    with profile.store.read() as db:
        doubts = job_ticks.doubts(db, job_ticks.Of(kata.id, version.number)).items()
    return list(answers), [
        f"A spot check disagreed on {profile.moment(at):%Y-%m-%d}, so the model gets such ticks."
        for about, (why, at) in doubts
        if why == Why.SPOT_CHECK and (about == evidence.any or not evidence.duty.wake_on)
    ]


def played(profile: Profile, kata: Kata, version: Version) -> list[Rehearsed]:
    assert version.spec.duty
    evidence = studying.evidence_of(profile, kata, version)
    with profile.store.read() as db:
        turns = job_ticks.handled(db, version.spec.duty, 40)
    effects = validation.tool_effects(profile.settings())
    records, every = (Record(turn, effects) for turn in turns), profile.settings().spot_check_every
    return list(rehearsed(version.spec, evidence, records, every, are_new=False))
