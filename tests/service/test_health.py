import json
import time

from routines import TOPICS, chat_record, find_todo, kata_file, shell, step

from scripts.standin_tools import tool

SHOW = kata_file("show", step("read_file", path={"input": "path"}), inputs=["path"])


def test_third_failure_in_a_row_suspends_and_the_owner_hears_once(host):
    host.give(SHOW)
    for path in ("gone", "gone", "src/login.py", "gone", "gone"):
        host.use("show", path=path)
    assert host.use("show", wrong="input")["status"] == "bad_input"
    assert host.katas() == [("show", "active")]

    host.use("show", path="gone")
    host.settle()

    assert (host.katas(), "kata_show" in host.tools) == ([("show", "suspended")], False)
    told = [host.converse("Hello", []).context for _ in range(2)]
    assert ["show is suspended" in "".join(context) for context in told] == [True, False]
    host.chat("enable show")
    host.use("show", path="gone")
    assert host.katas() == [("show", "active")]


def count_words_instead(host):
    for topic in list(TOPICS)[:3]:
        search, read, (_, count) = find_todo(topic)
        changed = ("terminal", {"command": count["command"].replace("-l", "-w")})
        host.converse(f"Find the {topic} TODO", [search, read, changed])


def test_runs_by_hand_that_no_longer_fit_make_it_stale_with_a_revision(host):
    host.teach()
    host.approve(1, "as", "todo")
    count_words_instead(host)
    assert host.katas() == [("todo", "stale")]
    assert "wc -w" in host.kata("review", "todo")["steps"][2]["call"]


def test_use_never_makes_it_stale(host):
    (name,) = host.teach()[0]["inputs"]
    host.approve(1, "as", "todo")
    for topic in list(TOPICS)[:3]:
        search, read, _ = find_todo(topic)
        host.converse("Find", [search, read, ("terminal", {"command": f"wc -w {read[1]['path']}"})])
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


def test_review_warns_of_a_step_that_took_longer_than_it_may(host):
    search = host.tools["search_files"]
    host.tools["search_files"] = (search[0], lambda a, **_: time.sleep(0.11) or search[1](a))
    host.teach()
    assert host.kata("review", 1)["warnings"] == []
    host.settings["step_timeout_s"] = 0.1
    assert "would be ended after 0.1 s" in host.kata("review", 1)["warnings"][0]
