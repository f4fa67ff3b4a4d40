"""The hooks: what is recorded, what counts as a conversation, and what the owner is told."""

import json
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from routines import find_todo, kata_file, shell

from kata.service.lifecycle import offering
from kata.store import offers, turns
from scripts.standin_jobs import Job

TOPICS = ("auth", "cache", "retry")


def history(host):
    return host.kata("status")["history"]


def recorded(host):
    with host.runtime.profile.store.read() as db:
        return [turn for turn, _ in turns.after(db, 0, 100)]


def test_three_conversations_make_one_proposal_in_the_background(real_host):
    for topic in TOPICS:
        assert real_host.told() == ""
        real_host.converse(f"Find {topic}", find_todo(topic))
        real_host.settle()

    news = real_host.told()
    assert "3 conversations" in news
    assert "\n" not in news
    real_host.converse("Find tax", find_todo("tax"))
    real_host.settle()
    assert real_host.told() == ""
    (kata,) = json.loads(real_host.chat("list --json"))["katas"]
    assert (kata["support"], kata["confidence"], kata["version"]) == (4, 0.87, 1)


def test_thirty_repeats_in_one_resumed_conversation_propose_nothing(host):
    for number in range(30):
        host.converse("Again", find_todo(TOPICS[number % 3]), session="one")
    assert host.katas() == []
    assert history(host) == {"conversations": 1, "turns": 30, "calls": 90}


def test_chat_that_is_never_reset_counts_again_after_hours_of_silence(host, monkeypatch):
    start = host.runtime.profile.clock() - 86_400
    for hours, topic in [(0, "auth"), (5, "auth"), (12, "cache"), (19, "retry")]:
        monkeypatch.setattr(
            "kata.host.worker.time", SimpleNamespace(time=lambda hours=hours: start + hours * 3600)
        )
        host.converse("Find it", find_todo(topic), session="telegram")
    assert [kata["support"] for kata in host.kata("list")["katas"]] == [3]


def test_continuations_and_subagents_are_one_conversation_but_a_reset_is_not(host):
    host.home.mkdir()
    with closing(sqlite3.connect(host.home / "state.db")) as db, db:
        db.execute("CREATE TABLE sessions (id, source, parent_session_id, end_reason, started_at)")
        rows = [("a", "cli", None, "compression"), ("b", "cli", "a", "session_reset")]
        rows += [("c", "subagent", "b", None), ("d", "cli", "b", None)]
        db.executemany("INSERT INTO sessions VALUES (?, ?, ?, ?, 0)", rows)
    for session in "abcd":
        host.converse("Find it", find_todo("auth"), session=session)
    assert [turn.conversation for turn in recorded(host)] == ["a", "a", "a", "d"]


def test_call_without_turn_id_joins_its_session_and_one_without_any_id_is_left_out(host):
    host.fire("pre_llm_call", session_id="s", turn_id="t", user_message="Go")
    host.fire("post_tool_call", session_id="s", tool_name="kept", args={}, result="1")
    host.fire("post_tool_call", task_id="s", tool_name="in_execute_code", args={}, result="1")
    host.fire("on_session_end", session_id="s", turn_id="t")
    assert [[call.tool for call in turn.calls] for turn in recorded(host)] == [["kept"]]


def test_background_review_is_never_recorded(host, monkeypatch):
    host.fire(
        "post_tool_call", session_id="s", turn_id="unbegun", tool_name="x", args={}, result=""
    )
    host.converse("Mine", [], session="s")
    provenance = SimpleNamespace(is_background_review=lambda: True)
    monkeypatch.setitem(sys.modules, "tools.skill_provenance", provenance)
    host.converse("Review", find_todo("auth"), session="s")
    assert [(turn.message, turn.calls) for turn in recorded(host)] == [("Mine", ())]


def test_calls_of_one_reply_keep_the_models_order_and_its_cost(host):
    ids = {"session_id": "s", "turn_id": "t", "api_request_id": "r"}
    reply = SimpleNamespace(tool_calls=[SimpleNamespace(id="a"), SimpleNamespace(id="b")])
    usage = {"total_tokens": 900}
    host.fire("post_api_request", assistant_message=reply, usage=usage, api_duration=1.5, **ids)
    for call in "ba":
        host.fire("post_tool_call", tool_name="t", tool_call_id=call, args={}, result="", **ids)
    host.fire("on_session_end", **ids)
    (turn,) = recorded(host)
    assert [(c.id, c.tokens, c.request_ms) for c in turn.calls] == [
        ("a", 900, 1500),
        ("b", 900, 1500),
    ]


def test_turn_whose_end_was_never_reported_is_kept_when_the_next_begins(host):
    host.fire("pre_llm_call", session_id="s", turn_id="t", user_message="First")
    host.converse("Second", [], session="s")
    assert [turn.message for turn in recorded(host)] == ["First", "Second"]


def test_paused_recording_keeps_nothing(host):
    host.settings["record"] = False
    assert host.teach() == []
    assert history(host)["turns"] == 0


def test_turn_of_another_profile_is_not_recorded_here(host):
    home, host.home = host.home, host.home.with_name("other")
    host.converse("Private", find_todo("auth"))
    host.home = home
    assert history(host)["turns"] == 0


def test_token_is_in_no_byte_on_disk(host):
    token = "ghp_" + "Zx9k" * 9
    (host.folder / "env").write_text(f"GITHUB_TOKEN={token}")
    host.give(kata_file("say", shell("cat env; echo ", {"input": "text"}), inputs=["text"]))
    for _ in range(3):
        calls = [("read_file", {"path": "env"}), ("terminal", {"command": f"echo marker {token}"})]
        host.converse(f"Use {token}", [*calls, ("kata_say", {"text": token})])
    host.kata("mine")
    assert b"marker" in host.stored_bytes()
    assert b"Zx9kZx9k" not in host.stored_bytes()


@pytest.mark.parametrize(
    "value",
    ["x" * 50_000_000, "[" * 10_000 + "]" * 10_000, "a\0b\ud800", float("nan"), None, {"a": b"1"}],
    ids=["50MB", "deep", "nul-surrogate", "nan", "none", "bytes"],
)
def test_odd_payloads_are_recorded_and_mined_without_complaint(host, value, caplog):
    for session in "abc":
        ids = {"session_id": session, "turn_id": session}
        host.fire("pre_llm_call", user_message=value, **ids)
        for args in ({"text": value}, {"command": value}, value):
            host.fire("pre_tool_call", tool_name="terminal", args=args, **ids)
            host.fire("post_tool_call", tool_name="terminal", args=args, result=value, **ids)
        host.fire("on_session_end", **ids)
    host.settle()
    host.kata("mine")
    assert (history(host)["calls"], caplog.text) == (9, "")


def test_hook_that_breaks_is_logged_once_and_blocks_nothing(host, monkeypatch, caplog):
    monkeypatch.setattr("kata.host.context.in_background_review", lambda: 1 / 0)
    turn = host.converse("Find auth", find_todo("auth"))
    assert json.loads(turn.results[2])["output"] == "2 src/login.py"
    assert len(caplog.records) == 1


def test_bad_setting_is_logged_once_and_shown_in_status(host, caplog):
    host.settings["min_support"] = "many"
    assert len(host.teach()) == 1
    warning = "min_support is 'many' but must be a whole number from 2 to 100; using 3."
    assert host.kata("status")["warnings"] == [warning]
    assert caplog.messages == [f"Kata: {warning}"]


def test_password_that_one_place_gives_away_is_masked_everywhere(host):
    host.give(kata_file("login", shell("echo --password ", {"input": "text"}), inputs=["text"]))
    host.converse("Use tulip-9-orbit", [("terminal", {"command": "echo --password tulip-9-orbit"})])
    assert host.use("login", text="maple-4-comet")["status"] == "ok"
    host.settle()
    assert not any(word in host.stored_bytes() for word in (b"tulip-9", b"maple-4"))


def test_status_sums_up_the_jobs(host):
    assert "Scheduled jobs" not in host.chat("status")
    job = Job(host, "List the files.", "files")
    for _ in range(4):
        job.tick(("terminal", {"command": "ls"}), "[SILENT]")
    host.kata("list")
    assert "Cost a day: 8 requests and 32,000 tokens\n  Kata could save" in host.chat("status")
    assert [(one["id"], one["state"]) for one in host.kata("status")["jobs"]] == [
        (job.id, "proposed")
    ]


def test_pause_that_a_locked_database_cannot_end_costs_no_other_kata(host):
    host.approve(paused := host.offer(kata_file("paused", shell("ls"))))
    host.give(kata_file("other", shell("pwd")))
    profile = host.runtime.profile

    def offered():
        return [tool["name"] for tool in offering.current(profile, offering.OfferedTools()).tools]

    with host.worker_paused(), closing(sqlite3.connect(profile.store.path)) as rival:
        with profile.store.write() as db:
            db.execute("UPDATE katas SET status = 'suspended' WHERE id = ?", (paused,))
            offers.begin_pause(db, paused, 0)
        rival.execute("BEGIN IMMEDIATE")
        assert offered() == ["kata_other"]
        rival.rollback()
        assert offered() == ["kata_paused", "kata_other"]
