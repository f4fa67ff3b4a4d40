"""Turns a job's ticks into a kata: a plan, its rule, a name, and the evidence for them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import fmean

from ...events.prompts import is_silent
from ...jobs import replies
from ...jobs.judge import REPLY_FIELD, UNKNOWN, Recent
from ...jobs.reading import Observation, names_in
from ...jobs.study import REPLAYED, Forecast, Study
from ...jobs.usual import observed, with_usual
from ...jobs.values import ValueKind
from ...model.history import ASSUMED_TOKENS, Baseline, Example
from ...model.rule import JobRule
from ...model.run import Status
from ...model.spec import MAX_EXAMPLES, Rules, Spec
from ...model.text import count, one_line
from ..findings import Finding, step_heads
from ..safeguards import guarded
from . import observing
from .plans import TICKS_STUDIED, Plan, plan_of
from .tick_replay import RecordedTick, TickReplay, is_glance, reads_a_file

TICKS_READ = REPLAYED  # the newest, for a version's usual results and answer
_WORTH_IT = 1 / 10  # of a job's requests must be saved by a plan that answers no tick
_BETTER = 1 / 5  # of a job's requests must be saved by a new version, on top of the old
_KEEPS_ON = 5  # ticks in a row with further calls show that the job has grown
_NAME_WORDS, _NAME_CHARS, _TITLE_CHARS = 4, 48, 80
_FOLDERS = re.compile(r"(?:https?://(?:www\.)?|(?<!\w)[~.]*/(?:[^\s/]+/)*)")
_CLAUSE_END = re.compile(r"[,;:] | and | then ")
_FILLERS = re.compile(
    r"['\u2019]s\b|\.[a-z]{1,4}\b(?:/\S*)?|\b(?:\d\w*|an?|and|any|are|as|at|bash|do|execute|for|from"
    r"|i|if|in|is|it|me|my|of|on|please|python3?|run|tell|that|the|to|up|when|whom?|you|your)\b"
)


def first_version(records: Sequence[RecordedTick], job_name: str, rules: Rules) -> Finding | str:
    """Return a kata for a job, or why there is none. `records` are its ticks, oldest first."""
    handled = _handled(records)
    if len(handled) < rules.min_support:
        seen = count(len(handled), "tick")
        return f"Kata has seen {seen} of the job as it is now, and needs {rules.min_support}."
    tick = records[-1].tick
    plan = plan_of(records, rules)
    spec, study = learned(_spec(plan, JobRule(tick.job, tick.setting), job_name, records), records)
    forecast = study.forecast(0)
    if reason := _too_little(plan, study, forecast):
        replays = [TickReplay(spec, record) for record in handled[-TICKS_STUDIED:]]
        return " ".join([reason, *list(observing.left_out(replays))[:1]])
    finding = _finding(spec, plan, records, forecast)
    if finding.confidence < rules.min_confidence:
        return f"Too few of its ticks follow one plan so far ({finding.support})."
    return finding


def next_version(
    old: Spec, before: Study, records: Sequence[RecordedTick], rules: Rules
) -> Finding | None:
    """Return a version that fits the newest ticks clearly better. `before` is the old one's."""
    assert old.job_rule
    newest = records[-TICKS_STUDIED:]
    handled = len(_handled(newest))
    grown = _grown(before, len(list(takewhile(_is_handled, reversed(newest)))))
    fitting = sum(one.is_usual and not one.looked for one in before.observations[-handled:])
    if before.judge.learned.answer is None:
        fitting = 0
    if not grown and (handled - fitting <= len(newest) / 2 or not handled):
        return None
    since = records[-grown:] if grown else records
    plan = plan_of(since, rules)
    spec, after = learned(_spec(plan, old.job_rule, "", records), since)
    if not _repeats(old.job_rule, after.rule):
        return None
    spec = replace(spec, name=old.name, description=old.description, job_rule=_fitted(after.rule))
    forecast = after.forecast(0, handled)
    answered = sum(record.turn.requests for record in newest if record.tick.answered)
    gain = forecast.saved - before.forecast(0, handled).saved - answered
    is_better = gain >= _BETTER * sum(record.turn.requests for record in newest)
    if not (is_better or (grown and len(plan.steps) > len(old.steps))):
        return None
    finding = _finding(spec, plan, since, forecast)
    return finding if finding.confidence >= rules.min_confidence else None


def learned(spec: Spec, records: Sequence[RecordedTick]) -> tuple[Spec, Study]:
    """Return the spec with the usual results and answer of these ticks, and what they show."""
    assert spec.job_rule
    samples = [observing.sample(spec, TickReplay(spec, record)) for record in _handled(records)]
    words = records[-1].turn.message if records else ""
    job = observing.job_of(spec, words, [record.turn.at for record in records])
    rule = with_usual(spec.job_rule, job, samples)
    return replace(spec, job_rule=rule), Study(rule, job, observed(rule, samples), Recent())


def _is_handled(record: RecordedTick) -> bool:
    return not record.tick.answered


def _handled(records: Sequence[RecordedTick]) -> list[RecordedTick]:
    """Return the ticks that the model handled. Kata's own answers are no evidence."""
    return [record for record in records if _is_handled(record) and not record.tick.context]


def _grown(study: Study, handled: int) -> int:
    """Return how many of the newest ticks had further calls that no result explains."""
    calm = [one for one in study.observations if one.is_usual and not (one.acted or one.looked)]
    spans = {
        name: (min(numbers), max(numbers))
        for name in (calm[0].reading.values if calm else ())
        for numbers in [[one.reading.values[name].number for one in calm]]
    }

    def is_further(one: Observation) -> bool:
        if study.rule.answer is None:
            return one.is_complete and one.looked and not one.acted
        values = one.reading.values
        is_calm = one.is_usual and all(
            least <= values[name].number <= most or values[name].kind is not ValueKind.NUMBER
            for name, (least, most) in spans.items()
        )
        return is_calm and (one.acted or one.looked)

    newest = study.observations[::-1][:handled]
    run = len(list(takewhile(is_further, newest)))
    return run if run >= _KEEPS_ON else 0


def _repeats(old: JobRule, new: JobRule) -> bool:
    """Return whether a new answer says what the old one did. A long alarm is no usual answer."""
    if old.answer is None or new.answer is None or is_silent(new.answer):
        return True
    words = set(replies.wording(new.answer))
    return len(words & set(replies.wording(old.answer))) > len(words) / 2


def _fitted(rule: JobRule) -> JobRule:
    """Return the rule without those limits and that reply of the owner's whose values are gone."""
    names = set(names_in(rule.usual or ()))
    has_reply = names.issuperset(REPLY_FIELD.findall(rule.reply or ""))
    limits = tuple(limit for limit in rule.wake_if if limit.name in names)
    return replace(rule, wake_if=limits, reply=rule.reply if has_reply else None)


def _too_little(plan: Plan, study: Study, forecast: Forecast) -> str | None:
    """Return why the plan would save next to nothing, if it would."""
    answer = study.rule.answer
    if forecast.answered or forecast.suggestion:
        return None
    if not plan.steps:
        return f"No call comes in nearly every tick. {forecast.obstacle}"
    moves = [move for replay in plan.replays for move in replay.taken]
    is_look_round = all(m.event.command and is_glance(m) and not reads_a_file(m) for m in moves)
    if is_look_round and UNKNOWN not in (answer or ""):
        return f"Only a look round comes in every tick, which saves little. {forecast.obstacle}"
    sound = [one for one in study.observations if not one.failed]
    if forecast.saved < _WORTH_IT * sum(one.requests for one in sound):
        return f"Its steps would save next to nothing. {forecast.obstacle}"
    return None


def _spec(plan: Plan, rule: JobRule, job_name: str, records: Sequence[RecordedTick]) -> Spec:
    title = _first_line(job_name or records[-1].turn.message)
    return replace(
        guarded(plan.spec, [replay for replay in plan.replays if replay.status is Status.OK]),
        name=_name(title) or re.sub(r"[^a-z0-9]", "_", f"job_{rule.job.lower()}")[:_NAME_CHARS],
        description=f"Takes the ticks of the scheduled job “{one_line(title, _TITLE_CHARS)}”.",
        job_rule=replace(rule, usual=None, answer=None),
    )


def _first_line(words: str) -> str:
    return next(iter(words.strip().splitlines()), "").strip("#. ")


def _name(title: str) -> str:
    """Return the telling words of a title's first clause. Of a path, only the file's name tells."""
    sentence = _FOLDERS.sub(" ", title.partition(". ")[0].lower())
    parts = (_FILLERS.sub(" ", one) for one in (*_CLAUSE_END.split(sentence), sentence))
    clauses = [re.findall(r"[a-z][a-z0-9]*", one) for one in parts]
    words = next((clause for clause in clauses if len(clause) > 1), clauses[-1])
    return "_".join(words[:_NAME_WORDS])[:_NAME_CHARS].strip("_")


def _finding(
    spec: Spec, plan: Plan, records: Sequence[RecordedTick], forecast: Forecast
) -> Finding:
    followed = {replay.record.turn.id for replay in plan.replays}
    replays = [TickReplay(spec, record) for record in records if record.turn.id in followed]
    shown = [one for one in replays if one.run.succeeded and one.exact == one.made]
    return Finding(
        tuple(step_heads(spec)),
        len(replays),
        spec=spec,
        fit=fmean(one.run.status not in (Status.SKIPPED, Status.UNEXPECTED) for one in replays),
        examples=tuple(_example(replay, len(spec.steps)) for replay in shown[-MAX_EXAMPLES:]),
        baseline=_baseline(shown or replays),
        follow_through=plan.follow_through,
        saves=forecast.saved / max(1, forecast.ticks),  # in one tick
    )


def _example(replay: TickReplay, steps: int) -> Example:
    turn = replay.record.turn
    calls = tuple(
        tuple(move.call for action, moves in replay.made if action.step == step for move in moves)
        for step in range(steps)
    )
    return Example(turn.conversation, turn.id, turn.message, {}, calls)


def _baseline(replays: Sequence[TickReplay]) -> Baseline:
    """Return what the model spent up to the last step, its detours included."""
    turns = [replay.record.turn for replay in replays]
    made = [
        one.record.moves[: max((move.at + 1 for move in one.taken), default=0)] for one in replays
    ]
    requests = fmean(len({move.call.request for move in moves}) for moves in made)
    seconds = fmean(
        moves[-1].call.at - turn.at if moves else 0 for turn, moves in zip(turns, made, strict=True)
    )
    each = [turn.tick.tokens / turn.requests for turn in turns if turn.tick and turn.tick.tokens]
    return Baseline(requests, requests * fmean(each or [ASSUMED_TOKENS]), seconds, bool(each))
