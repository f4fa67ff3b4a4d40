"""A job's kata that an earlier release stored goes on working, with no new approval."""

import sqlite3
from contextlib import closing

from conftest import Host
from freeze import thaw
from routines import write_project

from scripts.standin_jobs import Job


def test_an_approved_jobs_kata_gets_its_rule_and_keeps_the_owners_words(tmp_path):
    path = thaw(2, tmp_path / "home/plugin-data/kata/data.db", tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("DELETE FROM doubts")
        db.execute("DELETE FROM turns WHERE json_extract(tick, '$.reply') LIKE '%stuck%'")
        db.execute(
            "UPDATE versions SET spec = json_set(spec, '$.job.reply', 'Calm {as} ever.',"
            " '$.job.wake_on', json_array('urgent')) WHERE json_extract(spec, '$.job') NOT NULL"
        )
    write_project(tmp_path)
    with Host(tmp_path / "home", tmp_path) as host:
        host.settings["retention_days"] = 36_500
        (listed,) = [kata for kata in host.kata("list")["katas"] if kata["job"]]
        assert (listed["status"], listed["version"], listed["pending"]) == ("active", 1, None)
        rule = host.kata("export", "orders")["job"]
        assert (rule["answer"], rule["wake_on"]) == ("[SILENT]", ["urgent"])
        assert "login.py" in rule["usual"][1]
        job = Job(host, "Is an order waiting?", "orders")
        job.id = listed["job"]
        job.edit(id=job.id)
        host.runtime.sync()
        ticks = [job.tick("[SILENT]") for _ in range(2)]
        assert [(t.requests, t.reply) for t in ticks] == [(1, "[SILENT]"), (0, "Calm {as} ever.")]
