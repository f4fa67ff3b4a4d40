"""Moves history in and out: it imports, forgets, backs up and restores."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from glob import glob
from itertools import chain
from pathlib import Path

from ...importers import conversations, cron_jobs
from ...importers.sessions import live_lineage
from ...model.errors import InvalidError, NotFoundError
from ...model.history import Json, Turn
from ...model.text import count, one_line
from ...store import audit, backups, job_costs, job_ticks, katas, mending, runs, turns
from ...store.database import set_counter
from ...store.katas import State
from ...store.spool import Spool
from ..lessons import drafting
from ..lifecycle import proposals, sharing
from ..lifecycle.versions import version_of
from ..profile import Profile
from . import keeping

_PROBLEMS_KEPT = 50
_SHOWN_CHARS = 80
_HOUR_S, _DAY_S = 3600, 86_400
_TAKEN = (
    "Kata takes JSON or JSONL: what `hermes sessions export` or `hermes kata export` writes, "
    "or chat `messages` with OpenAI-style `tool_calls`."
)


@dataclass(slots=True)
class Imported:
    """Counts what an import has brought so far."""

    conversations: int = 0
    calls: int = 0
    known_calls: int = 0  # were here already
    mended_turns: int = 0  # were here, with a mask over something that is no credential
    old_calls: int = 0  # older than `retention_days`
    oldest_days: int = 0
    katas: list[int] = field(default_factory=list)
    bad_records: int = 0
    problems: list[str] = field(default_factory=list)

    def report(self, problem: str) -> None:
        self.bad_records += 1
        if len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(problem)


Progress = Callable[[Imported], None]


def import_from(
    profile: Profile, actor: str, paths: Sequence[Path], progress: Progress = lambda _: None
) -> Imported:
    """Import files of history or of katas. With no file, import Hermes's own history."""
    tally, now = Imported(), profile.clock()
    owner = conversations.Owner(cron_jobs.read(profile.home), profile.zone())
    if not paths:
        source = conversations.from_hermes(profile.home / "state.db", now, tally.report, owner)
        keep(profile, source, tally, progress)
        Spool(profile.store.path).forgive_dropped()  # Hermes had them
        with profile.store.write() as db:
            mending.mark_done(db)
    for path in chain.from_iterable(map(_matches, paths)):
        try:
            if sharing.is_kata_file(path):
                tally.katas += sharing.import_file(profile, actor, path)
            else:
                keep(profile, _history(path, now, tally, owner), tally, progress)
        except InvalidError as error:
            tally.report(str(error))
    return tally


def _matches(path: Path) -> list[Path]:
    """Expand `~` and patterns, which some shells leave to the program."""
    name = os.path.expanduser(path)
    matches = [] if os.path.lexists(name) else sorted(glob(name))
    return [Path(match) for match in matches or [name]]


def _history(
    path: Path, now: float, tally: Imported, owner: conversations.Owner
) -> Iterator[list[Turn]]:
    """Yield a file's conversations. A file of another kind gets one error, not one a line."""
    before, count_before = len(tally.problems), tally.bad_records
    chats, is_of_use = 0, False
    for conversation in conversations.from_file(path, now, tally.report, owner):
        chats += 1
        is_of_use = is_of_use or any(turn.calls or turn.tick for turn in conversation)
        yield conversation
    if chats and not is_of_use:
        held = count(chats, "conversation")
        raise InvalidError(f"{path} holds no tool calls in its {held}. {_TAKEN}")
    if not chats:
        problems = tally.problems[before:]
        cause = f" ({problems[0].removeprefix(f'{path}, ')})" if problems else ""
        tally.problems[before:], tally.bad_records = [], count_before
        if path.suffix.lower() in (".yaml", ".yml"):
            raise InvalidError(f"{path} is YAML. {_TAKEN}")
        raise InvalidError(f"{path} holds no conversation or kata{cause}. {_TAKEN}")


def keep(
    profile: Profile,
    source: Iterable[Sequence[Turn]],
    tally: Imported,
    progress: Progress = lambda _: None,
) -> None:
    """Store the turns that are new and not too old, and mend those that are here already."""
    since, gap_s = profile.retained_since(), profile.settings().conversation_gap_h * _HOUR_S
    for conversation in source:
        before = tally.calls
        with profile.store.write() as db:
            turns.note_time(db, profile.clock())
            mended = mending.mend(db, conversation, gap_s)
            tally.mended_turns += mended.changed
            changes = db.total_changes
            for turn in conversation:
                if turn.at < since:
                    tally.old_calls += len(turn.calls)
                    age = int((profile.clock() - turn.at) / _DAY_S) + 1 if turn.calls else 0
                    tally.oldest_days = max(tally.oldest_days, age)
                elif turn.id in mended.known:
                    tally.known_calls += len(turn.calls)
                else:
                    marked = cron_jobs.with_silence_marked(turn, profile.is_withheld)
                    new = turns.add(db, marked, gap_s, imported=True)
                    tally.calls += new
                    tally.known_calls += len(turn.calls) - new
            is_new_tick = db.total_changes > changes and any(turn.tick for turn in conversation)
        if tally.calls > before or is_new_tick:
            tally.conversations += 1
        progress(tally)


def forget(profile: Profile, actor: str, name: str | None) -> dict[str, int]:
    """Erase one conversation, or all: turns, examples, runs and guard decisions. Katas stay."""
    with keeping.only_miner(profile):  # or it could write back what it had read
        keeping.take_spooled(profile)
        with profile.store.write(durable=True) as db:
            family = cache(lambda session: live_lineage(profile.home / "state.db", session))
            lineages = turns.lineages_of(db, name) if name else set()
            if name and not lineages:
                lineages = turns.lineages_of(db, name := family(name))

            def is_erased(session: str) -> bool:
                return name is None or family(session) in {*lineages, name}

            erased = {"turns": turns.erase(db, name), "runs": runs.erase(db, is_erased)}
            if name is not None and not any(erased.values()):
                raise NotFoundError(
                    f'Nothing is recorded for "{one_line(name, _SHOWN_CHARS)}". '
                    "`search WORDS` and `review` name conversations; `forget --all` erases all."
                )
            job_ticks.forget(db)
            set_counter(db, "rules", 0)  # so that all is learned again from what is left
            drafting.forget(db, profile.clock())
            faults = audit.verify(db)[1]  # chaining afresh must not hide them
            audit.erase(db, is_erased)
            audit.append(db, profile.clock(), actor, "forgot", None, {**erased, "faults": faults})
        _withdraw_jobs_without_ticks(profile)
        if name is None:
            Spool(profile.store.path).clear()
        for path in profile.store.safety_copies():
            path.unlink()
        profile.store.scrub()
    return erased


def _withdraw_jobs_without_ticks(profile: Profile) -> None:
    """Take back what Kata proposed for an erased job, since its rule quotes the job's results."""
    with profile.store.read() as db:
        recorded = job_costs.recorded_jobs(db)
        waiting = [kata for kata, _ in katas.summaries(db) if kata.status is State.CANDIDATE]
        versions = [(kata, version_of(db, kata, kata.shown)) for kata in waiting]
    for kata, version in versions:
        rule = version.spec.job_rule
        if version.origin == "mined" and rule and rule.job not in recorded:
            proposals.withdraw(profile, kata)


def back_up(profile: Profile, path: Path, *, force: bool) -> dict[str, Json]:
    """Copy the database to a file, and return what the copy holds."""
    if path.is_dir() or not path.parent.is_dir():
        what = f"{path} is a folder" if path.is_dir() else f"There is no folder {path.parent}"
        raise InvalidError(f"{what}. Name a file to write, such as kata-backup.db.")
    if path.resolve().parent == profile.store.path.resolve().parent:
        raise InvalidError(f"{path} is in Kata's own folder. Name a file somewhere else.")
    if path.exists() and not (force and path.is_file()):
        raise InvalidError(f"{path} exists. Name another file, or add --force to replace a file.")
    with keeping.only_miner(profile):
        keeping.mask_old(profile)
        backups.save(profile.store, path.resolve())
    return _contents(profile, path)


def restore(profile: Profile, actor: str, path: Path) -> dict[str, Json]:
    """Replace the database with a backup, and return what it now holds."""
    replaced = backups.restore(profile.store, path)
    with profile.store.write(durable=True) as db:
        audit.append(db, profile.clock(), actor, "restored", None, {"reason": f"from {path}"})
    return {**_contents(profile, path), "replaced": replaced and str(replaced)}


def _contents(profile: Profile, path: Path) -> dict[str, Json]:
    with profile.store.read() as db:
        return {
            "file": str(path),
            "katas": len(katas.names(db)),
            "turns": turns.totals(db)["turns"],
        }
