"""Whatever is wrong with the database, the turn finishes, `doctor` says why, and nothing goes."""

import json
import os
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest
from routines import find_todo, kata_file, shell, step

from kata.store.database import Store
from scripts.standin_tools import tool

HELLO = kata_file("hello", shell("touch hello"))


@pytest.fixture
def small_disk(host):
    """Kata's folder as a filesystem of its own. `scripts/test` gives the tests private mounts."""
    (folder := host.home / "plugin-data").mkdir(parents=True)
    if not os.environ.get("KATA_ISOLATED"):
        pytest.skip("needs mounts of its own: run scripts/test as root on Linux")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(host, disk):
    with (disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(1 << 20)) == 1 << 20:
            pass
    yield "the disk is full"
    (disk / "filler").unlink()


@contextmanager
def read_only(host, disk):
    subprocess.run(["mount", "--bind", "-o", "ro", disk, disk], check=True)
    yield "cannot be written"
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def damaged(host, disk):
    path = host.runtime.profile.store.path
    sound = path.read_bytes()
    path.write_bytes(broken := b"not a database" * 99 + sound)
    yield "damaged"
    assert path.read_bytes() == broken
    path.write_bytes(sound)


@contextmanager
def locked(host, disk):
    with closing(sqlite3.connect(host.runtime.profile.store.path)) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield "another process keeps it locked"


@contextmanager
def newer(host, disk):
    with closing(sqlite3.connect(host.runtime.profile.store.path)) as db:
        (layout,) = db.execute("PRAGMA user_version").fetchone()
        db.execute("PRAGMA user_version = 99")
        yield "written by a newer Kata"
        assert db.execute("SELECT count(*) FROM turns").fetchone() == (1,)
        db.execute(f"PRAGMA user_version = {layout}")


@pytest.mark.parametrize(
    ("fault", "fate"),
    [
        (full, "dropped_turns"),
        (read_only, "dropped_turns"),
        (damaged, "waiting_turns"),
        (locked, "waiting_turns"),
        (newer, "waiting_turns"),
    ],
)
def test_fault_costs_the_agent_nothing(host, fault, fate, request, monkeypatch, caplog):
    monkeypatch.setattr("kata.service.running.preparing.WAIT_S", 0.1)
    monkeypatch.setattr("kata.service.status.condition.DOCTOR_WAIT_S", 0.1)
    disk = request.getfixturevalue("small_disk") if fate == "dropped_turns" else None
    host.give(HELLO)
    host.converse("Before", find_todo("auth"))
    host.settle()
    with host.worker_paused():  # so that no connection is open while the fault is made
        host.runtime.profile.store.close()
        broken = fault(host, disk)
        cause = broken.__enter__()

    turn = host.converse("During", [*find_todo("cache"), ("kata_hello", {})])
    host.converse("During", find_todo("retry"))
    host.settle()

    assert json.loads(turn.results[2])["output"] == "3 src/store.py"
    assert "Go on by hand" in json.loads(turn.results[3])["next"]
    assert not (host.folder / "hello").exists()
    assert cause in json.dumps(host.kata("doctor", status=1))
    assert json.loads(host.shell("status", "--json")[1])[fate] == 2
    assert len(caplog.messages) == len(set(caplog.messages)) > 0
    with host.worker_paused():
        broken.__exit__(None, None, None)
        host.runtime.profile.store.close()
    assert host.katas()[-1] == ("hello", "active")
    assert host.kata("status")["history"]["turns"] == (3 if fate == "waiting_turns" else 1)


def test_damage_deep_in_the_file_is_found_by_doctor(host):
    host.teach()
    host.settle()
    with host.worker_paused():
        host.runtime.profile.store.scrub()  # or the WAL may hold a sound copy of the page
        host.runtime.profile.store.close()
        with host.runtime.profile.store.path.open("r+b") as file:
            file.seek(4096 * 2)
            file.write(b"\xff" * 4096)
    assert "damaged" in json.dumps(host.kata("doctor", status=1))


def test_filesystem_without_wal_works_and_doctor_says_so(host, monkeypatch):
    connect = sqlite3.connect

    def without_shared_memory(path, **options):
        if path == host.runtime.profile.store.path:
            return connect(f"file:{path}?vfs=unix-dotfile", uri=True, **options)
        return connect(path, **options)

    monkeypatch.setattr(sqlite3, "connect", without_shared_memory)
    host.runtime.profile.store = Store(host.runtime.profile.store.path)
    (kata,) = host.teach()
    host.approve(1, "as", "todo")
    assert host.use("todo", **{kata["inputs"][0]: "tax"})["status"] == "ok"
    assert "no WAL" in host.shell("doctor")[1]


def test_file_that_was_moved_away_is_not_written_to(host):
    host.converse("Before", find_todo("auth"))
    host.settle()
    folder = host.runtime.profile.store.path.parent
    folder.rename(folder.with_name("moved"))
    host.converse("After", find_todo("cache"))
    assert b"TODO cache" in b"".join(path.read_bytes() for path in folder.glob("data.db*"))


def test_run_that_ends_under_a_lock_is_written_down_later(host, monkeypatch):
    monkeypatch.setattr("kata.service.running.preparing.WAIT_S", 0.1)
    path = host.runtime.profile.store.path
    host.tools["lock"] = tool("lock", lambda: db.execute("BEGIN EXCLUSIVE") and "locked")
    host.settings["tool_effects"] = {"lock": "read"}
    host.give(kata_file("look", step("lock")))
    before = set(threading.enumerate())
    with closing(sqlite3.connect(path, check_same_thread=False)) as db:
        assert host.kata("run", "look")["status"] == "ok"
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert host.kata("runs")["runs"][0]["status"] == "ok"


def test_doctor_in_chat_does_not_read_a_large_file_through(host, monkeypatch):
    host.give(HELLO)
    monkeypatch.setattr("kata.service.status.condition.CHECKED_AT_ONCE_BYTES", 1)
    assert "too large to check from chat" in host.chat("doctor")
    assert "is sound" in host.shell("doctor")[1]
