"""What SQL alone cannot bring up to date. It runs once, in the transaction of the migration."""

import json
from sqlite3 import Connection

from ..events.prompts import parted
from ..miner.safeguards import measured
from ..model.history import Call, Example
from ..templating.codec import spec_from_json, spec_to_json


def upgrade(db: Connection, old_format: int) -> None:
    """Rewrite what a file of `old_format` holds, once it has today's layout."""
    if old_format < 3:
        _measure_versions(db)
        _drop_preambles(db)


def _measure_versions(db: Connection) -> None:
    """Give each version the shapes and times of its examples. Format 1 had no place for them."""
    query = "SELECT kata, number, spec FROM versions WHERE origin != 'imported'"
    for kata, number, text in db.execute(query).fetchall():
        spec = spec_from_json(json.loads(text))
        if any(step.shapes or step.timeout_s for step in spec.steps):
            continue
        if (new := measured(spec, _examples(db, kata, number))) != spec:
            change = "UPDATE versions SET spec = ? WHERE kata = ? AND number = ?"
            db.execute(change, (json.dumps(spec_to_json(new)), kata, number))


def _examples(db: Connection, kata: int, number: int) -> list[Example]:
    query = "SELECT conversation, example FROM examples WHERE kata = ? AND number = ?"
    examples = []
    for conversation, text in db.execute(query, (kata, number)):
        turn, message, inputs, steps = json.loads(text)
        calls = tuple(tuple(Call(**call) for call in step) for step in steps)
        examples.append(Example(conversation, turn, message, inputs, calls))
    return examples


def _drop_preambles(db: Connection) -> None:
    """Keep only the owner's words of each message. Format 1 kept what Hermes put before them."""
    query = "SELECT id, message FROM turns WHERE tick IS NULL AND instr(message, '[')"
    for turn, message in db.execute(query).fetchall():
        if (words := parted(message).words) != message:
            db.execute("UPDATE turns SET message = ? WHERE id = ?", (words, turn))
