"""Reads Hermes's scheduled jobs from `cron/jobs.json`, and a tick from its prompt and reply."""

import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..events.prompts import ISSUED, SILENT, is_silent, job_of, parted, said
from ..model.errors import InvalidError
from ..model.history import Call, Json, Tick, Turn
from ..redaction.capture import MESSAGE_CHARS, digest, kept_result, kept_text


class CronJob(NamedTuple):
    id: str
    words: str = ""  # empty where this profile has no such job
    name: str = ""
    schedule: str | None = None
    folder: str = ""
    minutes: int | None = None  # between ticks, if its schedule is an interval
    cron: str = ""  # its schedule, if that is a cron expression
    is_once: bool = False
    is_paused: bool = False
    is_finished: bool = False
    is_script_only: bool = False  # made with --no-agent
    may_skip: bool = False  # a script or a monitor decides whether a run reaches the agent
    is_known: bool = False  # this profile has it, so empty words mean that it has a skill alone


class LastRun(NamedTuple):
    ended: float
    is_delivered: bool


def read(home: Path) -> dict[str, CronJob]:
    """Return the jobs by their ids."""
    return {job.id: job for job in map(_job, _entries(home))}


def ticking(home: Path, session: str) -> CronJob | None:
    """Return the job that a session is a tick of."""
    if not (job := job_of(session)):
        return None
    entries = (entry for entry in _entries(home) if entry.get("id") == job)
    return next(map(_job, entries), CronJob(job))


def last_run(home: Path, job: str) -> LastRun | None:
    """Return how a job's latest run ended. Hermes notes that once it has sent the reply."""
    entry: Json = next((entry for entry in _entries(home) if entry.get("id") == job), {})
    try:
        ended = datetime.fromisoformat(entry["last_run_at"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return None
    return LastRun(ended, entry.get("last_status") == "ok" and not entry.get("last_delivery_error"))


def problem(home: Path) -> str | None:
    """Return why the file of jobs cannot be read, in which case `read` finds none."""
    try:
        _load(home)
    except InvalidError as error:
        return str(error)
    return None


def _entries(home: Path) -> list[Json]:
    try:
        return _load(home)
    except InvalidError:
        return []


def _load(home: Path) -> list[Json]:
    path = home / "cron" / "jobs.json"
    try:
        stored = json.loads(path.read_bytes(), strict=False)  # Hermes allows control characters
    except FileNotFoundError:
        return []
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidError(f"Cannot read the jobs in {path}: {error}. Correct it.") from error
    entries = stored.get("jobs", []) if isinstance(stored, dict) else stored
    if not isinstance(entries, list):
        raise InvalidError(f'{path} has no list of "jobs". Correct it.')
    return [entry for entry in entries if isinstance(entry, dict)]


def _job(entry: Json) -> CronJob:
    def text(key: str) -> str:
        return str(entry.get(key) or "").strip()

    # Hermes runs a job whose folder is gone in its own.
    folder = text("workdir") if os.path.isdir(text("workdir")) else ""
    schedule = entry["schedule"] if isinstance(entry.get("schedule"), dict) else {}
    minutes = schedule.get("minutes", 0)
    is_interval = isinstance(minutes, int | float) and 1 <= minutes < math.inf
    return CronJob(
        text("id"),
        text("prompt"),
        text("name"),
        text("schedule_display") or None,
        folder,
        minutes=int(minutes) if is_interval else None,
        cron=str(schedule.get("expr") or ""),
        is_once=schedule.get("kind") == "once",
        is_paused=not entry.get("enabled", True) or text("state") == "paused",
        is_finished=text("state") == "completed",
        is_script_only=bool(entry.get("no_agent")),
        may_skip=any(map(text, ("script", "monitor_script", "monitor_url"))),
        is_known=True,
    )


def opened(job: CronJob | None, message: str, utc_offset: int | None) -> tuple[str, Tick | None]:
    """Return what a user's message asks for and, if it is a job's, the tick as it begins."""
    known_words = job.words if job and (job.words or job.is_known) else None
    prompt = parted(message, known_words, of_job=job is not None)
    words = kept_text(prompt.words, MESSAGE_CHARS)
    if job is None:
        return words, None
    skills = prompt.skills.replace("[SYSTEM:", "[IMPORTANT:")  # as later versions of Hermes say
    setting = digest([prompt.words.split(), skills.split(), job.folder])
    given, masked = kept_result(prompt.given, MESSAGE_CHARS)
    tick = Tick(job.id, setting, given, utc_offset=utc_offset, masked=masked)
    return words, replace(tick, context=kept_text(prompt.context, MESSAGE_CHARS))


def closed(
    tick: Tick, calls: Sequence[Call], reply: str | None, answered: bool, tokens: int | None
) -> Tick:
    """Return the tick as it ended."""
    issued = sum(call.id.startswith(ISSUED) for call in calls)
    reply = reply and kept_text(said(reply), MESSAGE_CHARS)
    return replace(tick, reply=reply or None, issued=issued, answered=answered, tokens=tokens)


def with_silence_marked(turn: Turn, is_withheld: Callable[[str], bool]) -> Turn:
    """Mark a reply that this Hermes does not deliver, so that code without Hermes can tell too."""
    tick = turn.tick
    if not tick or not tick.reply or is_silent(tick.reply) or not is_withheld(tick.reply):
        return turn
    return replace(turn, tick=replace(tick, reply=f"{SILENT} {tick.reply}"))
