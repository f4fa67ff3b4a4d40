import json
import re
import subprocess
import sys
import threading
import time

import pytest
from routines import chat_record, kata_file, shell, step

from kata.guard.chain import LAYERS, MAX_RUNS_A_MINUTE
from kata.service.running import runner
from kata.store.upgrades import upgrade
from scripts.standin_tools import tool

COMMIT = {**shell("sh commit.sh"), "ends": [{"says": "nothing to commit", "exit_code": 1}]}


def log(folder):
    return (folder / "log").read_text().split() if (folder / "log").exists() else []


@pytest.fixture
def sync(host):
    """Commits if there is a draft, and pushes unless the remote is down."""
    (host.folder / "commit.sh").write_text("rm draft 2>&- || { echo nothing to commit; exit 1; }")
    push = shell("test ! -e down && echo ", {"input": "remote"}, " >> log")
    host.give(kata_file("sync", COMMIT, push, inputs=["remote"]))

    def run(*files, remote="origin"):
        (host.folder / "down").unlink(missing_ok=True)
        for name in files:
            (host.folder / name).touch()
        return json.loads(host.shell("run", "sync", f"remote={remote}", "--yes", "--json")[1])

    return run


def test_work_that_a_failed_run_left_is_owed_until_it_is_resumed(host, sync):
    assert [sync()["status"], sync("draft", "down")["status"]] == ["nothing_to_do", "failed"]
    for _ in range(4):
        run = sync()
        assert (run["status"], "`hermes kata resume 2`" in run["reason"]) == ("owed", True)
    assert sync(remote="mirror")["status"] == "nothing_to_do"

    host.kata("resume", 2, "--yes")

    assert (log(host.folder), sync()["status"]) == (["origin"], "nothing_to_do")


def test_later_whole_run_pays_what_was_owed(sync):
    runs = sync("draft", "down"), sync("draft"), sync()
    assert [run["status"] for run in runs] == ["failed", "ok", "nothing_to_do"]


def revise(host, *steps):
    (path := host.folder / "edited.json").write_text(json.dumps(kata_file("sync", *steps)))
    host.kata("edit", "sync", "--from", path)
    host.approve("sync")


def test_what_is_owed_outlasts_a_new_description_and_can_be_resumed(host, sync):
    sync("draft", "down")
    host.kata("edit", "sync", "--description", "Sync the notes.")
    host.approve("sync")
    assert sync()["status"] == "owed"
    host.kata("resume", 1, "--yes")
    assert (log(host.folder), sync()["status"]) == (["origin"], "nothing_to_do")


def test_what_is_owed_outlasts_a_version_with_other_steps(host, sync):
    def run():
        return json.loads(host.shell("run", "sync", "--yes", "--json")[1])

    sync("draft", "down")
    revise(host, shell("touch staged"), COMMIT, shell("echo mirror >> log"))
    owed = run()
    assert (owed["status"], "they are version 1's" in owed["reason"]) == ("owed", True)
    (host.folder / "draft").touch()
    whole = run()
    assert (whole["status"], "run 1 stopped after step 1" in whole["reason"]) == ("ok", True)
    assert run()["status"] == "nothing_to_do"


def test_each_step_of_a_call_is_judged_once_ahead_and_once_as_it_is_issued(host, monkeypatch):
    host.give(kata_file("two", shell("echo a >> log"), shell("echo b >> log")))
    judged = []
    monkeypatch.setitem(LAYERS, "count", lambda case: judged.append(case.action.step) or ())
    assert (host.use("two")["status"], judged) == ("ok", [0, 1, 0, 1])
    judged.clear()
    assert (host.kata("run", "two")["status"], judged) == ("ok", [0, 1, 1])


def test_run_on_other_items_or_none_does_not_hide_what_is_owed(host):
    names = {"each": {"step": 1, "path": ["output", {"as": "lines"}]}, "cap": 9}
    take = {**shell("mv inbox/", {"item": []}, " done/"), **names, "folders": ["inbox", "done"]}
    send = {**shell("test ! -e down && echo ", {"item": []}, " >> log"), **names}
    host.give(kata_file("send", shell("ls inbox"), take, send))
    (host.folder / "inbox").mkdir()
    (host.folder / "done").mkdir()

    def run(*files):
        (host.folder / "down").unlink(missing_ok=True)
        for name in files:
            (host.folder / name).touch()
        ended = json.loads(host.shell("run", "send", "--yes", "--json")[1])
        return ended["status"], "resume 1`" in ended["reason"]

    runs = run("inbox/a", "down"), run(), run("inbox/b"), run()
    assert runs == (("failed", False), ("owed", True), ("ok", True), ("ok", False))
    host.kata("resume", 1, "--yes")
    assert log(host.folder) == ["b", "a"]


def test_clock_set_back_does_not_count_old_runs_as_this_minutes(host):
    host.give(kata_file("look", step("search_files", pattern="x")))
    for _ in range(MAX_RUNS_A_MINUTE):
        host.kata("run", "look")
    host.runtime.profile.clock = lambda: time.time() - 3600
    assert host.kata("run", "look")["status"] == "ok"


def test_second_run_stands_back_while_another_process_holds_the_kata(host, monkeypatch):
    monkeypatch.setattr(runner, "TURN_WAIT_S", 0.05)
    host.give(kata_file("write", shell("echo a >> log")))
    host.give(kata_file("read", shell("pwd")))
    hold = "import sys, pathlib, kata.store.locks as k\n"
    hold += "with k.locked(pathlib.Path(sys.argv[1]), 1): print(flush=True); input()"
    command = [sys.executable, "-c", hold, host.home / "plugin-data/kata/run-1.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        refused, read = host.use("write"), host.use("read")
        other.kill()
    assert ("under way" in refused["error"], read["status"], log(host.folder)) == (True, "ok", [])
    assert (host.use("write")["status"], log(host.folder)) == ("ok", ["a"])


def test_second_run_waits_its_turn(host):
    host.give(kata_file("two", shell("echo begin >> log; sleep 0.2"), shell("echo end >> log")))
    threads = [threading.Thread(target=host.use, args=("two",)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert log(host.folder) == ["begin", "end"] * 2


def test_disabling_stops_the_run_before_its_next_step(host):
    host.tools["wait"] = tool("wait", lambda: host.chat("disable two"))
    host.give(kata_file("two", step("wait"), shell("echo b >> log")))
    run = host.kata("run", "two", "--yes", status=1)
    assert (run["reason"], log(host.folder)) == ("the kata is disabled now", [])


def test_kata_acts_in_its_folder_and_the_session_comes_back(host, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    steps = shell("echo a >> log"), step("write_file", path="copy", content="b")
    host.give({**kata_file("save", *steps), "folder": str(notes)})
    turn = host.converse("Go", [("kata_save", {}), ("terminal", {"command": "pwd"})])
    assert (log(notes), (notes / "copy").read_text(), log(host.folder)) == (["a"], "b", [])
    assert json.loads(turn.results[1])["output"] == str(host.folder)

    notes.rename(tmp_path / "moved")
    assert f"its folder {notes} does not exist; `edit --folder`" in host.use("save")["error"]


def test_resumed_run_acts_where_the_first_did(host, tmp_path):
    (other := tmp_path / "other").mkdir()
    host.give(kata_file("two", shell("echo a >> log"), shell("cat needed >> log")))
    home, host.folder = host.folder, other
    host.kata("run", "two", status=1)
    host.folder = home
    (other / "needed").write_text("b")
    host.kata("resume", 1)
    assert (log(other), log(host.folder)) == (["a", "b"], [])


def test_resumed_run_keeps_the_day_of_the_first(host):
    today = {"days_back": 0, "spelling": "%Y-%m-%d"}
    note = shell("echo ", today, " >> log")
    host.give(kata_file("note", note, shell("cat needed >> log"), note))
    host.kata("run", "note", status=1)
    host.runtime.profile.clock = lambda: time.time() + 86_400
    host.kata("resume", 1, status=1)
    (host.folder / "needed").touch()
    host.kata("resume", 2)
    first, second = log(host.folder)
    assert first == second


@pytest.mark.parametrize(
    ("args", "needed", "given"),
    [({"timeout": 900}, 0, 600), ({}, 300, 300), ({"timeout": 30}, 90, 90), ({}, 90, None)],
)
def test_terminal_is_given_the_time_that_it_needs_and_can_wait(host, args, needed, given):
    host.give(kata_file("slow", {**step("terminal", command="pwd", **args), "timeout_s": needed}))
    host.use("slow")
    assert host.dispatched[-1][1].get("timeout") == given


def test_step_outlasts_the_setting_if_its_examples_did(host):
    host.settings["step_timeout_s"] = 0.1
    host.give(kata_file("slow", {**shell("sleep 0.3"), "timeout_s": 5}))
    assert host.use("slow")["status"] == "ok"


def test_upgrade_gives_a_kata_stored_without_shapes_those_of_its_examples(host):
    for rate in (1, 2, 3):
        body = json.dumps({"rate": rate})
        calls = [
            ("terminal", {"command": "cat feed"}, {"output": body, "exit_code": 0}),
            ("write_file", {"path": "cache", "content": body}, {"bytes_written": 11}),
        ]
        (host.folder / "day").write_text(json.dumps(chat_record(f"c{rate}", "Refresh", calls)))
        host.kata("import", host.folder / "day")
    host.katas()
    host.approve(1, "as", "refresh")
    with host.runtime.profile.store.write() as db:
        db.execute("UPDATE versions SET spec = json_remove(spec, '$.steps[1].shapes')")
        upgrade(db, 1)
    for feed, status in (('{"rate": 4}', "ok"), ('{"moved": true}', "unexpected")):
        (host.folder / "feed").write_text(feed)
        assert host.use("refresh")["status"] == status
    assert (host.folder / "cache").read_text() == '{"rate": 4}'


def test_step_that_timed_out_keeps_what_the_guard_said_of_it(host):
    host.settings["step_timeout_s"] = 0.1
    host.settings["policy_rules"] = [{"name": "watch", "tool": "terminal", "action": "log_only"}]
    host.give(kata_file("slow", shell("sleep 5")))
    host.kata("run", "slow", "--yes", status=1)
    (line,) = host.kata("runs")["runs"][0]["steps"]
    assert (line["status"], line["decisions"][-1]["verdict"]) == ("timed_out", "log_only")


def test_jobs_kata_run_by_hand_acts_in_the_jobs_folder(host, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    host.give(kata_file("job", shell("echo a >> log")))
    with host.runtime.profile.store.write() as db:
        job_rule = json.dumps({"job": "j1", "setting": "s"})
        db.execute("UPDATE versions SET spec = json_set(spec, '$.job', json(?))", (job_rule,))
    (host.home / "cron").mkdir(exist_ok=True)
    (host.home / "cron/jobs.json").write_text(json.dumps([{"id": "j1", "workdir": str(shop)}]))
    host.kata("run", "job")
    assert (log(shop), log(host.folder)) == (["a"], [])


def test_finding_no_work_fails_until_it_is_a_normal_end_but_suspends_and_hides_nothing(host):
    (host.folder / "commit.sh").write_text("rm draft 2>&- || { echo nothing to commit; exit 1; }")
    steps = [shell("touch staged"), shell("sh commit.sh"), shell("test ! -e down && touch sent")]
    host.give(kata_file("sync", *steps))

    def status():
        return json.loads(host.shell("run", "sync", "--yes", "--json")[1])["status"]

    assert [status() for _ in range(4)] == ["failed"] * 4
    advice = re.search(r'`("ends": .*?)`', host.shell("run", "sync", "--yes")[1])[1]
    (host.folder / "draft").touch()
    (host.folder / "down").touch()
    assert [status(), status()] == ["failed", "owed"]
    (host.folder / "down").unlink()
    host.kata("resume", 6, "--yes")
    steps[1] |= json.loads(f"{{{advice}}}")
    (path := host.folder / "edited.json").write_text(json.dumps(kata_file("sync", *steps)))
    host.kata("edit", "sync", "--from", path)
    host.approve("sync")
    assert (status(), (host.folder / "sent").exists()) == ("nothing_to_do", True)


def test_a_fault_that_also_finds_no_work_suspends(host):
    host.give(kata_file("sync", shell("echo fatal: bad index, nothing to commit; false")))
    for _ in range(3):
        host.shell("run", "sync", "--yes")
    assert host.kata("list")["katas"][0]["status"] == "suspended"
