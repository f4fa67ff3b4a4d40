from datetime import UTC, datetime

import pytest
from lessons import NOTES, changelog, history_file, python_quirk, ran
from routines import find_todo, kata_file, shell
from ticks import HOUR, SILENT, exported, write

from kata.service.lessons import reviewing
from scripts.standin_jobs import Job

HINT = (
    "[Kata] A request like this one was done by hand before. "
    "If it fits, kata_todo({}) does those steps in one call."
)


@pytest.fixture
def hint(host):
    """An active kata that the agent has just done by hand, and the hint at it."""
    (kata,) = host.teach()
    host.approve(kata["id"], "as", "todo")
    miss(host)
    return HINT.format(*kata["inputs"])


def miss(host):
    host.converse("Find the tax TODO", find_todo("tax"), platform="cron")
    host.kata("list")
    host.settle()


def told(host, message="Can you find the TODO about cache?", **how):
    context = host.converse(message, [], **how).context
    host.settle()
    return context


def test_missed_use_is_hinted_at_once_on_a_turn_that_resembles_it(host, hint):
    assert told(host, "What is the weather like in Oslo?") == []
    assert told(host) == [hint]
    assert told(host) == []


def test_hints_end_after_three_until_the_agent_uses_the_kata(host, hint):
    heard = []
    for _ in range(4):
        heard += told(host)
        miss(host)
    assert heard == [hint] * 3
    host.use("todo", **dict.fromkeys(host.kata("list")["katas"][0]["inputs"], "auth"))
    miss(host)
    assert told(host) == [hint]


def test_kata_that_is_not_active_is_not_hinted_at(host, hint):
    host.kata("disable", "todo")
    host.settle()
    assert told(host) == []


def test_session_that_lacks_the_tool_gets_no_hint(host, hint):
    host.switched_off.add("kata_todo")
    told(host, "Hello", session="old")
    assert told(host, session="old") == []
    assert told(host) == [hint]


@pytest.fixture
def unreviewed(host):
    """A fact that waits for the next review, which is 3 turns and 6 tool iterations along."""
    host.give(kata_file("broken", shell("false"), shell("true")))
    host.kata("list")
    requests = {topic: python_quirk(topic) for topic in ("auth", "cache", "retry")}
    host.kata("import", history_file(host.home.parent, requests))
    return lambda: [lesson["id"] for lesson in host.kata("list")["lessons"]]


def test_review_is_due_at_the_tenth_turn(host, unreviewed):
    for _ in range(6):
        host.converse("Hello", [])
    assert unreviewed() == []
    host.converse("Hello", [])
    assert unreviewed() == ["f1"]


def test_review_is_due_at_the_fifteenth_tool_iteration(host, unreviewed):
    look = ("read_file", {"path": "src/login.py"})
    host.converse("Look", [look] * 8)
    assert unreviewed() == []
    host.converse("Look", [look])
    assert unreviewed() == ["f1"]


def test_review_is_due_at_once_after_a_failed_kata(host, unreviewed):
    assert unreviewed() == []
    assert host.use("broken")["status"] == "failed"
    assert unreviewed() == ["f1"]


def test_review_reads_no_more_than_its_sample(host, unreviewed, monkeypatch):
    monkeypatch.setattr(reviewing, "SAMPLE_CALLS", 5)
    host.kata("mine")
    assert unreviewed() == []
    monkeypatch.setattr(reviewing, "SAMPLE_CALLS", 6)
    host.kata("mine")
    assert unreviewed() == ["f1"]


def import_ticks(host, scripts, words):
    start = datetime.now(UTC) - HOUR / 2
    ticks = [exported(start + n * HOUR / 999, *one, words=words) for n, one in enumerate(scripts)]
    host.kata("import", write(host.home.parent / "ticks.jsonl", ticks))
    host.kata("mine")


def test_busy_job_crowds_no_chat_out_of_the_review_or_the_search(host, monkeypatch):
    monkeypatch.setattr(reviewing, "SAMPLE_TURNS", 20)
    requests = {topic: python_quirk(topic) for topic in ("auth", "cache", "retry")}
    host.kata("import", history_file(host.home.parent, requests))
    with host.runtime.profile.store.write() as db:
        db.execute("UPDATE turns SET at = at - 3600")
    import_ticks(host, [[ran("ls"), ran("date")]] * 120, "Try auth")
    assert [lesson["id"] for lesson in host.kata("list")["lessons"]] == ["f1"]
    found = host.kata("search", "try auth")["turns"]
    assert [turn["conversation"][:4] for turn in found] == ["cron", "auth"]


def test_job_teaches_a_fact_but_no_skill(host):
    scripts = [changelog(topic, *python_quirk("lint")[1])[1] for topic in NOTES]
    import_ticks(host, scripts, "Update the changelog")
    assert [lesson["kind"] for lesson in host.kata("list")["lessons"]] == ["fact"]


def test_ticks_that_kata_answers_make_no_review_due(host):
    host.settings["policy_rules"] = [{"finding": "fast_rate", "action": "allow"}]
    job = Job(host, "Poll the orders.", "orders")
    for _ in range(4):
        job.tick(("terminal", {"command": "echo none"}), SILENT)
    host.kata("list")
    host.approve("orders")
    host.kata("mine")
    requests = {topic: python_quirk(topic) for topic in ("auth", "cache", "retry")}
    host.kata("import", history_file(host.home.parent, requests))
    assert [job.tick().requests for _ in range(10)] == [0] * 10
    assert host.kata("list")["lessons"] == []


def test_review_runs_in_the_process_that_follows_a_turn(real_host):
    for _ in range(8):
        calls = [("read_file", {"path": path}) for path in ("login.py", "src/login.py")]
        real_host.converse("Show it", calls)
    real_host.settle()
    real_host.converse("Once more", calls * 8)
    real_host.settle()
    assert "`path` starts with `src/`" in real_host.chat("list")
