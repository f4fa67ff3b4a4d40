"""Reads the turns of each conversation, from Hermes's database or from a file."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from ..events.prompts import job_of, utc_offset_of
from ..model.errors import InvalidError
from ..model.history import Json, Turn, utc_offset
from ..redaction.capture import digest
from ..redaction.known_secrets import Secrets
from . import chat, json_records, sessions
from .cron_jobs import CronJob

Report = Callable[[str], None]
_FAMILY = ("parent_session_id", "end_reason", "source", "started_at", "api_call_count")


class Owner(NamedTuple):
    """What history leaves out, and the profile that imports it knows."""

    jobs: Mapping[str, CronJob]
    zone: tzinfo | None = None


def from_hermes(
    path: Path, now: float, report: Report, owner: Owner | None = None
) -> Iterator[list[Turn]]:
    """Yield each session of Hermes's `state.db`, oldest first."""
    placed = ((f"session {record['id']}", record) for record in sessions.records(path))
    return _conversations(placed, {}, now, report, owner or Owner({}))


def from_file(
    path: Path, now: float, report: Report, owner: Owner | None = None
) -> Iterator[list[Turn]]:
    """Yield each conversation of a file. `report` hears of a bad record, and the rest are read."""
    placed = _placed(path, report)
    return _conversations(placed, _family(path), now, report, owner or Owner({}))


def _placed(path: Path, report: Report) -> Iterator[tuple[str, Json]]:
    """Yield each sound record with its place in the file, and report the others."""
    for record in json_records.records(path):
        if record.problem:
            report(f"{path}, line {record.line}: {record.problem}")
        else:
            yield f"{path}, line {record.line}", record.value


def _family(path: Path) -> dict[str, Json]:
    """Return how a file's sessions are related. An export lists children before their parents."""
    family: dict[str, Json] = {}
    if not path.is_file():  # a pipe can be read only once
        return family
    try:
        for record in json_records.records(path):
            if isinstance(record.value, dict) and "messages" in record.value:
                if "parent_session_id" not in record.value:
                    break
                family[str(record.value.get("id"))] = _kinship(record.value)
    except InvalidError:
        pass  # the second pass reports it, after what can be read
    return family


def _kinship(record: Json) -> Json:
    return {key: record.get(key) for key in _FAMILY}


class _Metered:
    """Knows since when Hermes has counted each job's requests. Some providers report none."""

    def __init__(self) -> None:
        self._since: dict[str, float] = {}

    def note(self, name: str, record: Json) -> None:
        job, started = job_of(name), chat.seconds(record.get("started_at"))
        if job and started and sessions.counted(record, "api_call_count"):
            self._since[job] = min(started, self._since.get(job, started))

    def has_earlier(self, name: str, started: float) -> bool:
        return self._since.get(job_of(name) or "", math.inf) < started


def _conversations(
    placed: Iterable[tuple[str, Json]],
    family: dict[str, Json],
    now: float,
    report: Report,
    owner: Owner,
) -> Iterator[list[Turn]]:
    secrets, metered = Secrets(), _Metered()
    for name, kinship in family.items():
        metered.note(name, kinship)
    for place, record in placed:
        try:
            if not isinstance(record, dict) or not isinstance(record.get("messages"), list):
                raise InvalidError('it has no list of "messages"')
            name = _name(record)
            if "parent_session_id" in record:
                family[name] = _kinship(record)
            started = chat.seconds(record.get("started_at")) or now
            metered.note(name, record)
            session = _session(name, record, started, owner)._replace(
                secrets=secrets, is_metered=metered.has_earlier(name, started)
            )
            lineage = sessions.lineage(name, family.get)
            yield chat.turns_of(lineage, record["messages"], started, session)
        except InvalidError as error:
            report(f"{place}: {error}")
        except RecursionError:
            report(f"{place}: it is nested too deeply")


def _session(name: str, record: Json, started: float, owner: Owner) -> chat.SessionFacts:
    folder = record["cwd"] if isinstance(record.get("cwd"), str) and record["cwd"] else None
    if (offset := utc_offset_of(name, started)) is None and owner.zone:
        offset = utc_offset(datetime.fromtimestamp(started, owner.zone))
    if not (job_id := job_of(name)):
        return chat.SessionFacts(folder, offset, record=record)
    job = owner.jobs.get(job_id, CronJob(job_id))
    if folder and job.folder and os.path.realpath(folder) != os.path.realpath(job.folder):
        job = job._replace(folder=folder)  # it has moved since
    return chat.SessionFacts(folder or job.folder or None, offset, job, record)


def _name(record: Json) -> str:
    """Return a record's id, unless that is missing or a row number that other files reuse."""
    name = record.get("id")
    if isinstance(name, str) and name.strip() and not name.strip().isdigit():
        return name
    return f"chat-{digest([str(name), record['messages']])}"
