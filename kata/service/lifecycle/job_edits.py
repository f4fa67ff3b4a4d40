"""Keeps a job's rule sound when its kata is edited or imported."""

from dataclasses import replace
from difflib import get_close_matches

from ...jobs.judge import PASSES, REPLY_FIELD
from ...jobs.reading import names_in
from ...miner.jobs import proposal
from ...miner.jobs.plans import TICKS_STUDIED
from ...miner.jobs.tick_replay import RecordedTick
from ...model.errors import InvalidError
from ...model.rule import JobRule
from ...model.spec import Spec
from ...model.text import code
from ...store import job_ticks, remasking
from ..profile import Profile
from . import validation

_NAMES_SHOWN = 12


def newest_ticks(profile: Profile, rule: JobRule) -> list[RecordedTick]:
    """Return the ticks that a version of this job is learned from, oldest first."""
    with profile.store.read() as db:
        turns = job_ticks.newest(db, rule, TICKS_STUDIED, proposal.TICKS_READ)
    effects = validation.tool_effects(profile.settings())
    return [RecordedTick(turn, effects) for turn in turns]


def relearned(profile: Profile, spec: Spec) -> Spec:
    """Return a job's spec with the usual results of its steps, if enough ticks are recorded."""
    assert spec.job_rule
    records = newest_ticks(profile, spec.job_rule)
    with profile.store.read() as db:
        is_unmasked = remasking.is_due(db)  # a version would keep what is still to be masked
    if is_unmasked or sum(not record.tick.answered for record in records) < PASSES:
        return replace(spec, job_rule=replace(spec.job_rule, usual=None, answer=None))
    return proposal.learned(spec, records)[0]


def after_edit(profile: Profile, old: Spec, new: Spec, reply: str | None) -> Spec:
    """Return an edited spec with usual results that fit its steps. `reply` is a new one."""
    if not (rule := new.job_rule):
        return new
    calls = [[(step.tool, step.args, step.each) for step in spec.steps] for spec in (old, new)]
    is_outdated = calls[0] != calls[1] and old.job_rule and old.job_rule.usual == rule.usual
    if is_outdated or rule.usual is None:
        new = relearned(profile, new)
        reply = reply or rule.reply
    assert new.job_rule
    require_values(new.job_rule, reply)
    return new


def require_values(rule: JobRule, reply: str | None) -> None:
    """Refuse a rule whose limits, or a reply, name a value that the usual results lack."""
    names = names_in(rule.usual or ())
    if len(set(names)) < len(names):
        raise InvalidError("Two values of the usual results have one name. Rename one of them.")
    texts = (reply or "", rule.answer or "")
    wanted = [limit.name for limit in rule.wake_if]
    wanted += [name for text in texts for name in REPLY_FIELD.findall(text)]
    for name in wanted:
        if name not in names:
            known = get_close_matches(name, names, _NAMES_SHOWN, 0)
            others = f"They hold {', '.join(known)}." if known else "They hold no number or time."
            raise InvalidError(
                f"The job's usual results hold no value named {code(name)}. {others}",
                hint="`review` shows each value with its name.",
            )
