import os
import sqlite3
from contextlib import closing

import pytest
from freeze import thaw
from routines import kata_file, shell

from kata.store.migrations import MIGRATIONS


@pytest.fixture
def saved(host):
    """A backup made while all the data lay in the WAL, and one more kata made after it."""
    host.give(kata_file("first", shell("pwd")))
    host.converse("Where are we?", [("terminal", {"command": "pwd"})])
    assert b"Where are we" not in host.runtime.profile.store.path.read_bytes()
    path = host.folder / "my backup?.db"
    assert host.kata("backup", path) == {"file": str(path), "katas": 1, "turns": 1}
    host.give(kata_file("second", shell("ls")))
    return path


def asked(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchone()[0]


def test_restore_brings_back_the_backup_and_keeps_what_it_replaced(host, saved):
    before = saved.read_bytes()
    found = host.kata("restore", saved)
    assert (host.katas(), found["turns"]) == ([("first", "active")], 1)
    assert (saved.read_bytes(), saved.stat().st_mode & 0o777) == (before, 0o600)
    assert host.kata("audit", "--verify")["intact"]
    host.kata("restore", found["replaced"])
    assert len(host.katas()) == 2


def test_open_chat_follows_a_restore(host, saved):
    host.kata("restore", saved)
    host.runtime.sync()
    assert [name for name in ("kata_first", "kata_second") if name in host.tools] == ["kata_first"]
    assert host.use("first")["status"] == "ok"


@pytest.mark.parametrize("is_there", [True, False])
def test_restore_replaces_a_damaged_or_missing_database(host, saved, is_there):
    host.settle()
    (store := host.runtime.profile.store).close()
    for path in store.path.parent.glob("data.db*"):
        path.unlink()
    if is_there:
        store.path.write_bytes(b"no database" * 500)
    assert bool(host.kata("restore", saved)["replaced"]) == is_there
    assert host.katas() == [("first", "active")]
    assert asked(store.path, "PRAGMA journal_mode") == "wal"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "is no file"),
        (lambda path: path.write_bytes(b""), "is no database of Kata's"),
        (lambda path: path.write_text("{}" * 500), "file is not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "malformed"),
        (lambda path: sqlite3.connect(path).execute("PRAGMA user_version = 99"), "newer Kata"),
    ],
)
def test_file_that_is_no_sound_backup_changes_nothing(host, saved, spoil, cause):
    spoil(saved)
    assert cause in host.error("restore", saved)
    assert len(host.katas()) == 2


def test_backup_replaces_no_file_unasked_and_never_the_database(host, saved):
    assert "--force" in host.error("backup", saved)
    assert host.kata("backup", saved, "--force")["katas"] == 2
    assert "own folder" in host.error("backup", host.runtime.profile.store.path, "--force")
    assert "is a folder" in host.error("backup", host.folder)
    assert "no folder" in host.error("backup", host.folder / "absent/copy.db")


@pytest.mark.parametrize("verb", ["backup", "restore"])
def test_chat_neither_backs_up_nor_restores(host, verb):
    assert "shell" in host.chat(f"{verb} {host.folder / 'copy.db'}")
    assert not (host.folder / "copy.db").exists()


def test_migration_leaves_a_copy_in_the_old_format_until_history_is_forgotten(host):
    host.settings["retention_days"] = 36_500
    copy = thaw(1, host.runtime.profile.store.path).with_name("backup-format-1.db")
    host.kata("list")
    assert (asked(copy, "PRAGMA user_version"), asked(copy, "SELECT count(*) FROM turns")) == (
        1,
        15,
    )
    assert host.kata("restore", copy)["turns"] == 15
    assert asked(host.runtime.profile.store.path, "PRAGMA user_version") == len(MIGRATIONS)
    host.kata("forget", "--all")
    assert host.runtime.profile.store.safety_copies() == []


def test_copy_that_kata_made_expires_like_history(host, saved):
    replaced = host.kata("restore", saved)["replaced"]
    host.kata("mine")
    assert os.path.exists(replaced)
    os.utime(replaced, (0, os.path.getmtime(replaced) - 31 * 86_400))
    host.kata("mine")
    assert not os.path.exists(replaced)
