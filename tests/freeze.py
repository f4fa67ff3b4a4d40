"""Makes the fixture for a new database format: `PYTHONPATH=. .venv/bin/python tests/freeze.py`

It fills every table, and keeps the database as SQL text, with the answers that commands gave on it.
"""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from conftest import Host
from lessons import Shelf, changelog, history_file, python_quirk, teach
from routines import find_todo, kata_file, order_record, shell, step, write_project

from kata.service.proposing.background import Background
from kata.store.migrations import MIGRATIONS
from scripts.standin_jobs import Job

FIXTURES = Path(__file__).parent / "fixtures"
QUESTIONS = (
    "list",
    "runs --limit 100",
    "audit --limit 1000",
    "why",
    "search TODO",
    "review todo",
    "review todo --version 1",
    "review backup",
    "review f1",
    "review s2",
    "export backup",
    "export todo",
    "export orders",
)
FOLDER = "/project"  # stands for the scratch folder
TRANSACTION = ("BEGIN TRANSACTION;", "COMMIT;")
WORDING = ("steps", "flows", "output_schema", "warnings", "changes")  # of `review`; not stored


def live(host):
    host.runtime.profile.library = Shelf()
    (kata,) = host.teach()
    host.approve(kata["id"], "as", "todo")
    host.use("todo", **dict.fromkeys(kata["inputs"], "tax"))
    host.converse("Find the tax TODO, Zoë", find_todo("tax"))
    host.kata("edit", "todo", "--description", "Find a TODO and size up its file.")
    steps = step("read_file", path={"input": "file"}), shell("cp ", {"input": "file"}, " backups/")
    host.give(kata_file("backup", *steps, inputs=["file"]))
    by_hand = ("terminal", {"command": "ls"})
    host.converse("Back it up", [("kata_backup", {"file": "src/login.py"}), by_hand])
    host.kata("reject", host.offer(kata_file("unwanted", shell("pwd"))))
    teach(host, python_quirk)
    host.kata("approve", "f1")
    teach(host, changelog)
    path = history_file(host.home.parent, {})
    path.write_text("\n".join(json.dumps(order_record(number)) for number in (1, 2, 3)))
    host.kata("import", path)
    host.kata("mine")
    with_job(host)
    with_faults(host)


def with_job(host):
    """A job with no plan, and one with a kata, a spot check that disagrees and an owed result."""
    aimless = Job(host, "Have a look round.", "round")
    for program in ("pwd", "date", "ls", "whoami"):
        aimless.tick(("terminal", {"command": program}), f"I ran {program}.")
    host.settings["spot_check_every"] = 2
    job = Job(host, "Is an order waiting?", "orders")
    for _ in range(4):
        job.tick(("terminal", {"command": "ls src"}), "[SILENT]")
    host.kata("list")
    host.approve("orders")
    while not job.tick("An order is stuck.").requests:
        pass
    with suppress(RuntimeError):
        (host.folder / "src/order.txt").touch()
        job.tick(RuntimeError("The provider is down."))


def with_faults(host):
    """A trusted kata that owes work, and is paused."""
    push = shell("echo 'Connection refused' | tee log; false")
    host.give(kata_file("sync", shell("touch synced"), push))
    host.kata("trust", "sync")
    for _ in range(3):
        host.use("sync")
    with host.runtime.profile.store.write() as db:
        db.execute("UPDATE pauses SET seconds = 1e12")  # so that it still lasts when thawed


def asked(host, question):
    answer = host.kata(*question.split())
    return {k: v for k, v in answer.items() if k not in WORDING or "review" not in question}


def as_sql(db):
    yield f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]}"
    yield from (line.removesuffix(";") for line in db.iterdump() if line not in TRANSACTION)


def write_sql(database, path, folder=FOLDER):
    # Mode "x", since a released fixture is never replaced.
    with closing(sqlite3.connect(database)) as db, path.open("x", encoding="utf-8") as file:
        file.writelines(f"{statement};\n".replace(str(folder), FOLDER) for statement in as_sql(db))


def thaw(number, path, folder=FOLDER):
    """The fixture of a format, as the file that its release kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    script = (FIXTURES / f"database-{number}.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            f"PRAGMA journal_mode = WAL; BEGIN; {script.replace(FOLDER, str(folder))} COMMIT;"
        )
        if number > 1:  # a pause is timed from the machine's start, and this is another machine
            db.executescript("UPDATE pauses SET began = 0")
    return path


def main():
    stem = FIXTURES / f"database-{len(MIGRATIONS)}"
    with TemporaryDirectory() as scratch, patch.object(Background, "start"):
        write_project(folder := Path(scratch))
        with Host(folder / "home", folder) as host:
            live(host)
            answers = {question: asked(host, question) for question in QUESTIONS}
        write_sql(host.runtime.profile.store.path, stem.with_suffix(".sql"), folder)
    stem.with_suffix(".json").write_text(json.dumps(answers).replace(scratch, FOLDER) + "\n")


if __name__ == "__main__":
    main()
