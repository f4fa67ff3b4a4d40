"""Puts a job's rule into its owner's terms, for `review` at every door."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ...events.prompts import is_silent
from ...importers import cron_jobs
from ...jobs.judge import REPLY_FIELD, UNKNOWN, Judge
from ...jobs.passed import WEEKDAYS, Learned, Passed
from ...jobs.reading import FIELD, names_in, parse_template, source
from ...jobs.values import DAY_HOURS, WEEK_HOURS
from ...miner.jobs import observing
from ...miner.jobs.plans import TICKS_STUDIED
from ...miner.jobs.tick_replay import TickReplay
from ...model.history import Json
from ...model.rule import JobRule, Usual
from ...model.text import code, count, one_line
from ...redaction.redact import redact
from ...store import job_ticks
from ...store.katas import Kata, Version
from ..lifecycle import job_edits
from ..profile import Profile
from . import job_list, outlook
from .outlook import Outlook

_LINES_SHOWN = 12  # of one result
_LINE_CHARS = 200
_CHECKS_SHOWN = 3  # of the spot checks that disagreed


def review(profile: Profile, kata: Kata, version: Version) -> dict[str, Json] | None:
    """Return what an owner needs to judge a job's kata. The version must have been studied."""
    if not (rule := version.spec.job_rule):
        return None
    with profile.store.read() as db:
        studied = job_ticks.studied(db, job_ticks.Of(kata.id, version.number))
        seen = outlook.of_version(db, kata.id, version.number)
    assert studied
    assert seen
    judge = Judge(rule, studied.learned, studied.recent)
    handled = [one for one in job_edits.newest_ticks(profile, rule) if not one.tick.answered]
    replays = [TickReplay(version.spec, record) for record in handled[-TICKS_STUDIED:]]
    job = cron_jobs.read(profile.home).get(rule.job)
    words = redact(job.words) if job else "".join(one.turn.message for one in handled[-1:])
    figures = job_list.for_review(profile, kata, version)
    checks = seen.disagreed[-_CHECKS_SHOWN:]
    disagreed = [f"{profile.moment(at):%Y-%m-%d}: {text}" for at, text in checks]
    return {
        "job": rule.job,
        "name": figures["name"],
        "words": words,
        "consent": _consent(figures["name"], bool(version.spec.steps)),
        "wake_on": list(rule.wake_on),
        "wake_if": list(map(str, rule.wake_if)),
        "reply": rule.reply,
        "always_ask": rule.always_ask,
        "values": names_in(rule.usual or ()),
        "rule": list(_rule(judge)),
        "answers": [*_sentences(judge, seen, profile.settings().spot_check_every), *disagreed],
        "suggestion": seen.suggestion,
        "left_out": list(observing.left_out(replays)),
        "hidden_alarms": _hidden_alarms(seen),
        "figures": figures,
        "saving": figures["sentence"],
        "warning": figures["warning"],
        "rehearsal": _counts(seen),
        "rehearsed": _rehearsed(seen),
    }


def _consent(title: str, has_steps: bool) -> str:
    what = "run these steps unattended" if has_steps else "answer"
    return (
        f"Approving lets Kata {what} in the job “{title}”, for as long as the job's words, skills "
        "and folder stay as they are. It adds no tool."
    )


def _answers(judge: Judge) -> bool:
    has_reply = judge.learned.answer is not None and UNKNOWN not in judge.reply
    return has_reply and not judge.rule.always_ask


def _rule(judge: Judge) -> Iterator[dict[str, Json]]:
    """Yield the rule as labelled lines: the usual results, and Kata's reply to them."""
    rule, learned = judge.rule, judge.learned
    gates = [(step, passed) for step, passed in learned.actions.items() if passed]
    if _answers(judge):
        passed, results = learned.answer, rule.usual or ()
    elif gates:
        step, passed = max(gates, key=lambda gate: gate[0])
        results = (rule.usual or ())[: step + 1]
    else:
        return
    if judge.words_decide:
        yield {"label": "Unless a result holds", "lines": list(rule.wake_on)}
    opening = "When"
    for index, usual in enumerate(results if rule.wake_if or not judge.words_decide else ()):
        if passed and (index or usual):
            label = f"{opening} {source(index)} prints"
            yield {"label": label, "lines": _lines(usual, passed, rule)}
            opening = "and"
    if passed and passed.relations:
        yield {"label": "and", "lines": [str(relation) for relation in passed.relations]}
    if _answers(judge):
        yield _reply(judge)
    elif opening != "When":
        yield {"label": "Kata goes on to", "lines": [f"step {len(results)}"]}


def _reply(judge: Judge) -> dict[str, Json]:
    if is_silent(judge.reply):
        return {"label": "Kata replies", "lines": ["nothing: the job stays silent"]}
    names = names_in(judge.rule.usual or ())
    text = REPLY_FIELD.sub(lambda f: f"<{f[1]}>" if f[1] in names else f[0], judge.reply)
    return {"label": "Kata replies", "lines": [one_line(line) for line in text.splitlines()]}


def _lines(usual: Usual, passed: Passed, rule: JobRule) -> list[str]:
    """Return a usual result with each value's bounds. Of a long one, the lines with values."""

    def value(name: str) -> str:
        limits = [str(one).removeprefix(f"{name} ") for one in rule.wake_if if one.name == name]
        bound = f"wakes if {' or '.join(limits)}" if limits else passed.bounds.get(name, "any")
        return f"<{name}: {bound}>"

    def text(template: str) -> str:
        line = FIELD.sub(lambda found: value(found[1]) if found[1] else found[0][0], template)
        return one_line(line, _LINE_CHARS * (1 + len(names(template))))

    def names(template: str) -> tuple[str, ...]:
        return parse_template(template)[1]

    templates = list(chain.from_iterable(usual))
    telling = sorted(range(len(templates)), key=lambda at: not names(templates[at]))
    lines = [text(templates[at]) for at in sorted(telling[:_LINES_SHOWN])]
    if more := len(templates) - len(lines):
        lines.append(f"(and {count(more, 'more line')}, which the kata's file holds)")
    if any(block[1:] for block in usual):
        lines.append("(some of these lines come in any order)")
    return lines or ["nothing"]


def _sentences(judge: Judge, seen: Outlook, spot_check_every: int) -> Iterator[str]:
    """Yield the rest of what an owner should know of when the model is woken."""
    learned = judge.learned
    if not _answers(judge):
        yield seen.obstacle or "The model gets every tick."
    elif judge.words_decide:
        yield "Otherwise, and after any failure, it wakes the model."
    else:
        yield f"Otherwise it wakes the model. {_models_times(learned)}"
        assert learned.answer
        yield from _conditions(learned.answer)
    if judge.rule.wake_on and not judge.words_decide:
        yield f"A result that holds {' or '.join(map(code, judge.rule.wake_on))} wakes it too."
    if judge.rule.goes_past_the_model and not learned.owner_decides:
        yield "Since a spot check disagreed, Kata answers only what the model has passed."
    if learned.actions and not judge.words_decide:
        steps = ", ".join(str(step + 1) for step in learned.actions)
        yield (
            f"Before a step that may change something ({steps}), Kata wakes the model unless the "
            "model has made that step itself after the same results, and at the same time of day."
        )
    if spot_check_every and _answers(judge):
        yield f"About one calm tick in {spot_check_every} goes to the model as a spot check."


def _models_times(learned: Learned) -> str:
    if learned.is_frequent:
        return "The model also gets the first tick of each day."
    return (
        "The model also gets the first and last day of a month, a day whose number is in the "
        "job's words, and any tick whose results hold a date ahead."
    )


def _conditions(passed: Passed) -> Iterator[str]:
    times = passed.times
    if passed.wakes_on_change:
        yield "The model has spoken when the results changed, so every change wakes it."
    own_hours = set(times.own_hours)
    daily = [
        hour for hour in range(DAY_HOURS) if {*range(hour, WEEK_HOURS, DAY_HOURS)} <= own_hours
    ]
    own = [f"{hour:02}:00" for hour in daily]
    for day, hour in (divmod(one, DAY_HOURS) for one in times.own_hours):
        if hour not in daily:
            own.append(f"{WEEKDAYS[day]} {hour:02}:00")
    if own:
        yield f"The model does something else in the hour from {_some(own)}, so it keeps those."
    if hours := DAY_HOURS - len(times.hours):
        yield (
            f"In {count(hours, 'hour')} of the day the model has not yet given this answer, so it "
            "is asked first there."
        )
    if days := [name for day, name in enumerate(WEEKDAYS) if day not in times.weekdays]:
        yield f"The model is asked first on weekdays that are new to it: {', '.join(days)}."


def _some(texts: Sequence[str]) -> str:
    shown = ", ".join(texts[:_LINES_SHOWN])
    return f"{shown} and more" if texts[_LINES_SHOWN:] else shown


def _hidden_alarms(seen: Outlook) -> list[str]:
    if seen.earlier_hidden_alarms:
        return [*seen.hidden_alarms, f"There are {seen.earlier_hidden_alarms} earlier ones."]
    return seen.hidden_alarms


def _counts(seen: Outlook) -> dict[str, int]:
    return {
        "ticks": seen.ticks,
        "answered": seen.answered,
        "handed_over": seen.handed_over,
        "left": max(0, seen.ticks - seen.answered - seen.handed_over),
        "differed": seen.hidden,
        "news": seen.news,
        "requests": seen.requests,
        "saved": round(seen.saved),
    }


def _rehearsed(seen: Outlook) -> str:
    if not seen.ticks:
        return "No tick of the job as it was learned is recorded."
    ticks = f"Of the last {count(seen.ticks, 'tick')} that the model handled"
    text = f"{ticks}, Kata would have answered {seen.answered or 'none'}."
    if not seen.news:
        return f"{text} The model had nothing to report in any."
    wake = {1: "that one wakes it", 2: "both wake it"}.get(seen.news, "all of them wake it")
    outcome = f"this rule would have hidden {seen.hidden}" if seen.hidden else wake
    return f"{text} The model had news in {seen.news}; {outcome}."
