import json
import re
import time
from types import SimpleNamespace

import pytest
from routines import TOPICS, chat_record, find_todo, kata_file, shell, step

from kata.store import offers
from scripts.standin_tools import tool

SHOW = kata_file("show", step("read_file", path={"input": "path"}), inputs=["path"])
CHECK = kata_file("check", shell("cat status"), shell("grep -q fine status"))


def test_third_failure_in_a_row_suspends_and_the_owner_hears_once(host):
    host.give(CHECK)
    for status in ("bad", "bad", "fine", "bad", "bad"):
        (host.folder / "status").write_text(status)
        host.use("check")
    assert host.use("check", wrong="input")["status"] == "bad_input"
    assert host.katas() == [("check", "active")]

    host.use("check")
    host.settle()

    assert (host.katas(), "kata_check" in host.tools) == ([("check", "suspended")], False)
    assert ["check is suspended" in host.told() for _ in range(2)] == [True, False]
    assert "`enable` turns it on again" in host.error("run", "check")
    host.chat("enable check")
    host.use("check")
    assert host.katas() == [("check", "active")]


def test_misspelt_inputs_are_bad_inputs_and_suspend_nothing(host):
    host.give(SHOW)
    assert [host.use("show", path="gone")["status"] for _ in range(4)] == ["bad_input"] * 4
    assert host.katas() == [("show", "active")]


class Outage:
    """A kata whose server is down, and both of the machine's clocks."""

    def __init__(self, host, monkeypatch):
        self.host, self.steady, self.said = host, 1000.0, "HTTP 503"
        monkeypatch.setattr(offers, "time", SimpleNamespace(monotonic=lambda: self.steady))
        host.tools["ping"] = tool("ping", lambda: {"error": self.said} if self.said else "pong")
        host.settings["tool_effects"], host.settings["read_retries"] = {"ping": "read"}, 0
        host.give(kata_file("check", step("ping")))
        for _ in range(3):
            self.fail()

    def fail(self):
        assert self.host.kata("run", "check", status=1)["status"] == "failed"

    def minutes_left(self):
        return int(re.search(r"back by itself in (\d+) min", self.host.error("run", "check"))[1])


@pytest.fixture
def outage(host, monkeypatch):
    return Outage(host, monkeypatch)


def test_outage_pauses_the_kata_for_longer_each_time_and_success_ends_that(host, outage):
    assert re.search(r"back by itself at [\d-]+ \d\d:\d\d", host.told())
    for minutes in (1, 5, 15, 60, 60):
        assert outage.minutes_left() == minutes
        outage.steady += minutes * 60
        outage.fail()
    outage.steady, outage.said = outage.steady + 3600, None
    assert host.kata("run", "check")["status"] == "ok"
    outage.said = "HTTP 503"
    outage.fail()
    assert host.katas() == [("check", "active")]


def test_paused_kata_becomes_a_tool_again_with_nobody_running_it(host, outage):
    host.settle()
    assert "kata_check" not in host.tools
    outage.steady += 60
    host.settle()
    assert "kata_check" in host.tools


def test_pause_is_as_long_as_the_server_asked(outage):
    outage.steady, outage.said = outage.steady + 60, "HTTP 429, Retry-After: 1200"
    outage.fail()
    assert outage.minutes_left() == 20


@pytest.mark.parametrize("days", [-400, 400])
def test_setting_the_date_neither_ends_nor_prolongs_a_pause(host, outage, days):
    host.runtime.profile.clock = lambda: time.time() + days * 86_400
    assert outage.minutes_left() == 1
    outage.steady += 60
    outage.fail()


def test_end_of_a_pause_does_not_turn_on_what_the_owner_turned_off(host, outage):
    host.kata("disable", "check")
    outage.steady += 60
    host.settle()
    assert "check is disabled" in host.error("run", "check")


def test_fault_of_its_own_after_a_pause_suspends_for_good(host, outage):
    outage.steady, outage.said = outage.steady + 60, "the report has moved"
    outage.fail()
    outage.steady += 86_400
    assert "`enable` turns it on again" in host.error("run", "check")


def search_elsewhere(host, topics):
    for topic in topics:
        (name, search), *rest = find_todo(topic)
        host.converse(f"Find the {topic} TODO", [(name, {**search, "path": "."}), *rest])


def test_runs_by_hand_that_no_longer_fit_make_it_stale_with_a_revision(host):
    host.teach()
    host.approve(1, "as", "todo")
    search_elsewhere(host, list(TOPICS)[:3])
    assert host.katas() == [("todo", "stale")]
    assert 'path="."' in host.kata("review", "todo")["steps"][0]["call"]


def test_use_never_makes_it_stale(host):
    (name,) = host.teach()[0]["inputs"]
    host.approve(1, "as", "todo")
    for topic in list(TOPICS)[:3]:
        search_elsewhere(host, [topic])
        assert host.use("todo", **{name: topic})["status"] == "ok"
    assert ("todo", "active") in host.katas()


def test_new_tool_effects_are_offered_as_a_revision_and_not_applied_silently(host):
    host.tools["ping"] = tool("ping", lambda: "pong")
    host.give(kata_file("check", step("ping"), shell("echo done")))
    host.settings["tool_effects"] = {"p*": "read"}
    (kata,) = host.kata("list")["katas"]
    assert (kata["effect"], kata["pending"]) == ("unknown", 2)
    assert host.approve("check")["effect"] == "read"
    assert (host.use("check")["status"], host.questions) == ("ok", [])


def test_normal_end_that_history_shows_later_is_offered_as_a_revision(host):
    def sync(day, code, output):
        calls = [("git add -A", 0, ""), ("git commit -m Sync", code, output), ("git push", 0, "")]
        done = [("terminal", {"command": c}, {"output": o, "exit_code": n}) for c, n, o in calls]
        (path := host.folder / "day").write_text(
            json.dumps(chat_record(day, "Sync", done[: 3 - code]))
        )
        host.kata("import", path)

    for day in ("mon", "tue", "wed"):
        sync(day, 0, "1 file changed")
    host.katas()
    host.approve(1)
    sync("thu", 1, "nothing to commit, working tree clean")
    assert [(kata["status"], kata["pending"]) for kata in host.kata("list")["katas"]] == [
        ("active", 2)
    ]
    assert "nothing to commit" in host.kata("review", 1)["steps"][1]["notes"][0]
