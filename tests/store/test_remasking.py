import json
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import pytest
from freeze import thaw
from routines import order_record

from kata.store import audit, remasking
from kata.store.database import Store

KEY = "q7zk2mv9x4hd8wn3rb6tc5f0"  # in small letters, as the search index holds it
PLACES = {
    "turns": ("message", "calls"),
    "turn_words": ("words",),
    "examples": ("example",),
    "runs": ("inputs", "reason"),
    "run_steps": ("line",),
    "lessons": ("text",),
    "versions": ("spec", "summary", "tool"),
}


def upgrade(host, replacements, tampering="", number=1):
    """Give the host the database of an earlier format, with some of its text replaced."""
    host.settings["retention_days"] = 36_500
    with closing(sqlite3.connect(thaw(number, host.runtime.profile.store.path))) as db, db:
        db.row_factory = sqlite3.Row
        for pair in replacements.items():
            for table, columns in PLACES.items():
                changes = ", ".join(f"{c} = replace({c}, ?, ?)" for c in columns)
                db.execute(f"UPDATE {table} SET {changes}", pair * len(columns))
            rows = db.execute("SELECT id, replace(detail, ?, ?) FROM audit", pair)
            audit.rewrite(db, dict(map(tuple, rows)))
        db.execute(tampering)
    assert KEY.encode() in host.stored_bytes()


@pytest.mark.parametrize("word", ["login.py", "Where is my", "git log", "python3"])
@pytest.mark.parametrize("verb", ["list", "mine"])
def test_what_an_older_kata_stored_is_masked_in_every_file(host, word, verb):
    upgrade(host, {word: f"{word} FAL_KEY={KEY}"})
    host.kata(verb)
    stored = host.stored_bytes()
    assert (KEY.encode() in stored, b"FAL_KEY=[REDACTED:" in stored) == (False, True)
    assert host.kata("status")["history"]["turns"] == 15
    assert host.kata("audit", "--verify")["intact"]


def test_bare_use_in_a_later_turn_is_masked_and_the_turn_is_still_found(host):
    upgrade(host, {"auth TODO": f"auth TODO FAL_KEY={KEY}", "my order": f"my order {KEY}"})
    assert host.kata("search", "order")["turns"][0]["message"].startswith(
        "Where is my order [REDACTED:secret]?"
    )
    assert KEY.encode() not in host.stored_bytes()


def test_masked_turn_is_known_to_a_later_import(host):
    upgrade(host, {"buyer3@example.com": f"FAL_KEY={KEY}"})
    host.kata("list")
    text = json.dumps(order_record(3)).replace("buyer3@example.com", f"FAL_KEY={KEY}")
    (path := host.folder / "again.json").write_text(text)
    assert host.kata("import", path)["known_calls"] == 3


def test_approved_kata_stays_as_approved_and_its_owner_is_told(host):
    upgrade(host, {"wc -l": f"FAL_KEY={KEY} wc -l"})
    host.kata("list")
    assert "/kata edit 1 --secret NAME" in host.told()
    with host.runtime.profile.store.read() as db:
        query = "SELECT number FROM versions WHERE kata = 1 AND instr(spec, ?)"
        assert [row[0] for row in db.execute(query, (KEY,))] == [1]


def test_break_in_the_audit_log_outlives_the_masking(host):
    upgrade(host, {"login.py": f"FAL_KEY={KEY}"}, "UPDATE audit SET actor = 'x' WHERE id = 10")
    host.kata("list")
    assert host.kata("audit", "--verify", status=1)["faults"] == [
        "Entry 10 was edited, or entries before it were removed."
    ]


def test_masking_that_was_cut_short_is_finished_and_then_never_done_again(host, monkeypatch):
    upgrade(host, {"login.py": f"FAL_KEY={KEY}"})
    with monkeypatch.context() as patched, pytest.raises(SystemError):
        patched.setattr(Store, "scrub", Mock(side_effect=SystemError))
        remasking.remask(host.runtime.profile.store, 0)
    host.kata("list")
    assert KEY.encode() not in host.stored_bytes()
    with host.runtime.profile.store.read() as db:
        assert not remasking.is_due(db)


def test_backup_of_an_upgraded_database_holds_no_secret(host):
    upgrade(host, {"login.py": f"FAL_KEY={KEY}"})
    host.kata("backup", path := host.folder / "copy.db")
    assert KEY.encode() not in path.read_bytes()


def test_password_named_in_another_language_is_masked_in_a_tick_of_format_2(host):
    reply = (
        f"UPDATE turns SET tick = json_set(tick, '$.reply', 'Passwort: {KEY}') WHERE job NOT NULL"
    )
    upgrade(host, {"login.py": f"login.py contraseña: {KEY}"}, reply, number=2)
    host.kata("list")
    stored = host.stored_bytes()
    assert (KEY.encode() in stored, b"Passwort: [REDACTED:password]" in stored) == (False, True)
