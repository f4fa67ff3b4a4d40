"""When a job's kata answers and why it does not, in plain words."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from ...events.prompts import is_silent
from ...miner.jobs.evidence import Answer, Evidence, Why
from ...miner.jobs.moments import uncovered
from ...miner.jobs.replies import MIN_SIGHTS
from ...model.text import code, count

BECAUSE = {
    Why.ALWAYS_ASKS: "you asked for that",
    Why.FAILED: "a step did not succeed",
    Why.IN_PART: "a result was cut short or flagged",
    Why.WAKE_TEXT: "a result holds the text that wakes it",
    Why.DOUBTED: "it once did more with such results",
    Why.UNCOVERED: "the job names a time that its ticks have not covered yet",
    Why.NEW: f"it has not met such results {MIN_SIGHTS} times",
    Why.ACTED: "it has acted on such results",
    Why.LOOKED: "it looks further after such results",
    Why.NEWS: "it has always had something to say about such results",
    Why.WRITTEN: "it writes its reply from the results",
    Why.RARE_REPLY: "now and then it said something else about such results",
    Why.CLOCK: "what it says goes with the hour or the day",
    Why.SPOT_CHECK: "this is a spot check",
    Why.UNRECORDED: "recording is paused or behind, so no spot check could be read",
    Why.CHANGED: "the job's words, skills or folder have changed",
}
_SHOWN_CHARS = 300


def outcome(answer: Answer) -> str:
    if answer.why:
        return f"Handed over to the model, because {BECAUSE[answer.why]}."
    return f"Answered {_with(answer.reply or '')}, with no model request."


def changed(kata: str) -> str:
    return (
        f"The model has its job back from {kata}, because {BECAUSE[Why.CHANGED]}. "
        "Kata proposes a new version after a few ticks (/kata jobs)."
    )


def answers(evidence: Evidence, spot_check_every: int, now: datetime) -> Iterator[str]:
    """All that an owner should know of when the kata answers for the model."""
    if evidence.duty.always_ask:
        yield "It never answers, as you asked: the model gets every tick, with the results."
        return
    if evidence.duty.wake_on:
        texts = " or ".join(code(text, _SHOWN_CHARS) for text in evidence.duty.wake_on)
        reply = _with(evidence.blanket().reply or "")
        yield f"As you asked, it answers {reply} unless a step fails or a result holds {texts}."
    else:
        yield from _learned(evidence)
        if moment := uncovered(evidence.named, evidence.moments, now):
            yield f"The job names a time, so it answers nothing until ticks cover {moment.name}."
    if spot_check_every:
        yield f"One in {spot_check_every} of the ticks that it could answer goes to the model too."
    seen = evidence.moments
    span = (seen[-1] - seen[0]).total_seconds() if seen else 0
    yield (
        f"The evidence is {count(len(seen), 'tick')} over {lasting(span)}. "
        "What happens more seldom than that has not been seen."
    )


def _learned(evidence: Evidence) -> Iterator[str]:
    replies, refusals = Counter[str](), Counter[Why]()
    for lines in evidence.kinds:
        answer = Answer(Why.DOUBTED) if lines in evidence.doubts else evidence.of_kind(lines)
        if answer.why:
            refusals[answer.why] += len(evidence.kinds[lines])
        else:
            replies[answer.reply or ""] += answer.sights
    for reply, sights in replies.most_common():
        yield (
            f"It answers {_with(reply)} when the results are like those of {count(sights, 'tick')} "
            "in which the model did nothing more: the same lines, and numbers near the same."
        )
    if replies:
        yield "Any other result, and any failure, wakes the model with the results in hand."
    else:
        why = BECAUSE[refusals.most_common(1)[0][0] if refusals else Why.NEW]
        yield f"So far it answers no tick. The model gets each with the results, because {why}."


def _with(reply: str) -> str:
    return "with silence" if is_silent(reply) else code(reply, _SHOWN_CHARS)


def lasting(seconds: float) -> str:
    units = ((86_400, "day"), (3600, "hour"))
    size, unit = next(((s, u) for s, u in units if seconds >= 2 * s), (60, "minute"))
    return count(round(seconds / size) or 1, unit)
