"""Measures what Kata would have saved: it mines some history apart, and replays the rest."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from ...importers import conversations
from ...jobs.study import MOST_OBSERVATIONS
from ...miner.backtest import replay
from ...miner.findings import signature
from ...miner.jobs.rehearsal import Rehearsed, rehearsed
from ...miner.jobs.tick_replay import RecordedTick
from ...model.errors import ConflictError, InvalidError
from ...model.history import Json, Turn
from ...model.rule import JobRule
from ...model.spec import Spec
from ...store import job_ticks, katas, turns
from ..lifecycle import validation
from ..lifecycle.versions import version_of
from ..profile import Profile
from ..recording import importing
from . import maintenance
from .proposals import recommended

_FOREVER_DAYS = 36_500
_TRAIN_SHARE = 2 / 3


def of_files(
    profile: Profile, train: Path, test: Path, top: int, report: conversations.Report
) -> Json:
    now = profile.clock()
    held_out = list(chain.from_iterable(conversations.from_file(test, now, report)))
    if not any(turn.calls or turn.tick for turn in held_out):
        raise InvalidError(f"{test} holds no tool calls to replay. Name a file of history.")
    return _replayed(profile, conversations.from_file(train, now, report), held_out, top)


def of_history(profile: Profile, top: int) -> Json:
    """Mine the older two thirds of the owner's conversations, and replay the newest third."""
    with profile.store.read() as db:
        names = turns.conversations(db)
    if len(names) <= profile.settings().min_support:
        raise ConflictError(
            f"Only {len(names)} conversations are recorded, too few to split. "
            "`import` reads Hermes's own history."
        )
    split = min(len(names) - 1, round(len(names) * _TRAIN_SHARE))
    held_out = list(chain.from_iterable(_stored(profile, names[split:])))
    return _replayed(profile, _stored(profile, names[:split]), held_out, top)


def _stored(profile: Profile, names: Iterable[str]) -> Iterator[list[Turn]]:
    for name in names:
        with profile.store.read() as db:
            conversation = list(turns.of_conversation(db, name))
        yield conversation


def _replayed(
    profile: Profile, train: Iterable[Sequence[Turn]], test: Sequence[Turn], top: int
) -> Json:
    """Return the report. `top` limits only the katas that are tools; a job's adds no schema."""
    # Nobody knows what the model would have done in a tick that a kata took.
    unaided = [
        turn for turn in test if not (turn.tick and (turn.tick.issued or turn.tick.answered))
    ]
    settings = replace(profile.settings(), retention_days=_FOREVER_DAYS)
    with TemporaryDirectory(prefix="kata-backtest-") as folder:
        scratch = Profile(Path(folder, "plugin-data", "kata", "data.db"), lambda: settings)
        with closing(scratch.store):
            importing.keep(scratch, train, importing.Imported())
            maintenance.find_routines(scratch)
            tools = recommended(scratch)[:top]
            jobs = _rehearsed(scratch, unaided)
    names = _Names(profile)
    tools = [names.renamed(spec) for spec in tools]
    jobs = [(names.renamed(spec), ticks) for spec, ticks in jobs]
    report = replay(tools, unaided, validation.tool_effects(settings), jobs)
    return {**report, "ticks_taken_already": len(test) - len(unaided)}


class _Names:
    """Gives each replayed kata the name that its owner knows it by, and no name twice."""

    def __init__(self, profile: Profile) -> None:
        self._given: set[str] = set()
        with profile.store.read() as db:
            # An approved kata comes last, so that its name is the one that is kept.
            own = sorted((kata for kata, _ in katas.summaries(db)), key=lambda k: bool(k.version))
            self._known = {_identity(version_of(db, k, k.shown).spec): k.name for k in own}

    def renamed(self, spec: Spec) -> Spec:
        name = self._known.get(_identity(spec), spec.name)
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        self._given.add(free := next(one for one in choices if one not in self._given))
        return replace(spec, name=free)


def _identity(spec: Spec) -> str:
    return f"job {spec.job_rule.job}" if spec.job_rule else signature(spec)


def _rehearsed(trained: Profile, later: Iterable[Turn]) -> list[tuple[Spec, list[Rehearsed]]]:
    """Return each version of each job's kata, with its ticks. Earlier ticks are `trained`'s."""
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
