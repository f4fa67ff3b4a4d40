"""What any release stored still opens, whole. `freeze.py` makes the database fixtures."""

import json
import sqlite3
from contextlib import closing

import pytest
from conftest import Host
from freeze import FIXTURES, FOLDER, thaw
from routines import write_project

from kata.service.lifecycle import sharing
from kata.service.proposing import maintenance
from kata.store.migrations import MIGRATIONS, migrate

FROZEN = sorted(int(path.stem.split("-")[1]) for path in FIXTURES.glob("database-*.sql"))
# Text for people, what depends on Hermes's own files, and the format that `export` writes.
MAY_CHANGE = ("outline", "idle", "job_name", "kata_format")


@pytest.fixture(params=FROZEN)
def old(request, tmp_path):
    """Kata on a database of each format, with the answers that its own release gave."""
    stem = FIXTURES / f"database-{request.param}"
    thaw(request.param, tmp_path / "home/plugin-data/kata/data.db", tmp_path)
    write_project(tmp_path)
    host = Host(tmp_path / "home", tmp_path)
    host.settings["retention_days"] = 36_500
    host.answers = json.loads(stem.with_suffix(".json").read_text().replace(FOLDER, str(tmp_path)))
    with host:
        yield host


def part(now, then):
    """Today's answer without the keys that it has gained."""
    if isinstance(now, dict) and isinstance(then, dict):
        kept = {key: part(now[key], value) for key, value in then.items() if key in now}
        return kept | {key: then[key] for key in MAY_CHANGE if key in kept}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(part, now, then))
    return now


def layout(db):
    return sorted(map(tuple, db.execute("SELECT name, sql FROM sqlite_master")), key=str)


def test_commands_answer_as_they_did(old, monkeypatch):
    """Until a newer miner revises what only waited."""
    monkeypatch.setattr(maintenance, "catch_up", lambda *_, **__: None)
    for question, then in old.answers.items():
        assert part(old.kata(*question.split()), then) == then, question


def test_it_gets_the_layout_of_a_new_database(old):
    with closing(sqlite3.connect(":memory:")) as new, old.runtime.profile.store.read() as db:
        migrate(new)
        assert layout(db) == layout(new)


@pytest.mark.parametrize("number", range(1, len(MIGRATIONS) + 1))
def test_each_format_has_a_fixture_with_every_table_filled(number, tmp_path):
    with closing(sqlite3.connect(thaw(number, tmp_path / "data.db"))) as db:
        tables = [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type='table'")]
        assert [t for t in tables if not db.execute(f"SELECT 1 FROM {t}").fetchone()] == []


def test_its_katas_runs_and_audit_log_go_on(old):
    assert old.use("todo", pattern="tax")["steps"][2]["result"]["output"] == "5 src/my notes.md"
    (old.folder / "backups").mkdir()
    old.kata("resume", 2)
    assert (old.folder / "backups/login.py").exists()
    assert old.approve("todo", "--version", 2)["version"] == 2
    before = old.katas()
    old.kata("mine")
    assert sorted(old.katas()) == sorted(before)
    old.kata("audit", "--verify")


@pytest.mark.parametrize("version", range(1, sharing.FORMAT + 1))
def test_a_kata_file_is_exported_as_it_was_imported(host, version):
    path = FIXTURES / f"kata-{version}.json"
    (kata,) = host.kata("import", path)["katas"]
    then = json.loads(path.read_text())
    assert part(now := host.kata("export", kata), then) == then
    assert now["kata_format"] == sharing.FORMAT
