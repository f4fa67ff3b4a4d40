"""From records, wherever they were read, to the turns of each conversation."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..model.errors import InvalidError
from ..model.history import Json, Turn
from ..redaction.capture import digest
from . import chat, json_records, sessions

Report = Callable[[str], None]
_FAMILY = ("parent_session_id", "end_reason", "source")


def from_hermes(path: Path, now: float, report: Report) -> Iterator[list[Turn]]:
    placed = ((f"session {record['id']}", record) for record in sessions.records(path))
    return _conversations(placed, {}, now, report)


def from_file(path: Path, now: float, report: Report) -> Iterator[list[Turn]]:
    """`report` hears of each bad record; the others are still read."""
    placed = _placed(path, report)
    return _conversations(placed, _family(path), now, report)


def _placed(path: Path, report: Report) -> Iterator[tuple[str, Json]]:
    for record in json_records.records(path):
        if record.problem:
            report(f"{path}, line {record.line}: {record.problem}")
        else:
            yield f"{path}, line {record.line}", record.value


def _family(path: Path) -> dict[str, Json]:
    """An export lists the newest session first, so parents are looked up in a first pass."""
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


def _conversations(
    placed: Iterable[tuple[str, Json]], family: dict[str, Json], now: float, report: Report
) -> Iterator[list[Turn]]:
    for place, record in placed:
        try:
            if not isinstance(record, dict) or not isinstance(record.get("messages"), list):
                raise InvalidError('it has no list of "messages"')
            name = _name(record)
            if "parent_session_id" in record:
                family[name] = _kinship(record)
            started = chat.seconds(record.get("started_at")) or now
            yield chat.turns_of(sessions.lineage(name, family.get), record["messages"], started)
        except InvalidError as error:
            report(f"{place}: {error}")
        except RecursionError:
            report(f"{place}: it is nested too deeply")


def _name(record: Json) -> str:
    """Its id, unless that is missing or a mere row number, which another file would reuse."""
    name = record.get("id")
    if isinstance(name, str) and name.strip() and not name.strip().isdigit():
        return name
    return f"chat-{digest([str(name), record['messages']])}"
