import json
import sqlite3
import time
from contextlib import closing

import pytest
from routines import chat_record, find_todo, kata_file, order_record, shell

from scripts.standin_jobs import Job


def write(host, *records, name="history.jsonl"):
    path = host.folder / name
    path.write_text("\n".join(r if isinstance(r, str) else json.dumps(r) for r in records))
    return path


def test_imported_routine_is_listed_with_why_it_cannot_be_approved(host):
    host.kata("import", write(host, *map(order_record, range(3))))
    (kata,) = host.kata("list")["katas"]
    assert (kata["support"], kata["confidence"], kata["inputs"]) == (3, 0.78, ["email"])
    assert kata["reason"] == "this Hermes lacks find_customer, list_orders, get_order"
    assert "(estimated)" in host.chat("review 1")
    assert "no tool named find_customer" in host.error("approve", 1)


def test_importing_twice_counts_once(host):
    path = write(host, *map(order_record, range(2)))
    tally = host.kata("import", path, path)
    assert (tally["conversations"], tally["calls"], tally["known_calls"]) == (2, 6, 6)
    assert host.katas() == []


def test_files_that_number_their_rows_do_not_share_conversations(host):
    files = [write(host, order_record(n, id=1), name=f"{n}.jsonl") for n in range(3)]
    host.kata("import", *files)
    assert host.kata("status")["history"]["conversations"] == 3


def test_bad_records_are_named_and_the_rest_are_kept(host):
    path = write(host, order_record(1), "{oops", {"messages": [1]}, order_record(2))
    tally = host.kata("import", host.folder / "absent", path, status=1)
    assert tally["calls"] == 6
    assert [problem.split(": ")[0] for problem in tally["problems"]] == [
        f"Cannot read {host.folder / 'absent'}",
        f"{path}, line 2",
        f"{path}, line 3",
    ]


@pytest.mark.parametrize(
    ("name", "records", "given"),
    [
        ("empty.json", [], "holds no conversation or kata."),
        ("kata.YML", ["name: backup", "steps:", "- tool: terminal"], "is YAML."),
        ("notes.txt", ["one", "two"], "holds no conversation or kata (line 1: it is not JSON"),
        (
            "rows.json",
            [[{"a": 1}, {"a": 2}]],
            'holds no conversation or kata (line 1: it has no list of "',
        ),
        ("chat.json", [[{"role": "user", "content": "Hi"}]], "holds no tool calls in its 1 conv"),
    ],
)
def test_file_of_another_kind_is_told_once_what_it_is_and_what_is_taken(host, name, records, given):
    tally = host.kata("import", path := write(host, *records, name=name), status=1)
    assert (tally["bad_records"], len(tally["problems"])) == (1, 1)
    assert tally["problems"][0].startswith(f"{path} {given}")
    assert "Kata takes JSON or JSONL" in tally["problems"][0]


def test_folder_and_pattern_without_a_match_are_named_as_such(host):
    problems = host.kata("import", host.folder, host.folder / "*.jsonl", status=1)["problems"]
    assert [problem.split(". ")[0] for problem in problems] == [
        f"{host.folder} is a folder",
        f"No file matches the pattern {host.folder / '*.jsonl'}",
    ]


def test_pattern_that_no_shell_expanded_is_expanded(host):
    write(host, order_record(1), name="a.jsonl")
    odd = write(host, order_record(2), name="b[1].jsonl")
    assert host.kata("import", odd)["calls"] == 3
    assert host.kata("import", host.folder / "*.jsonl")["known_calls"] == 3


def test_ticks_without_a_tool_call_are_history(host):
    messages = [{"role": "user", "content": "Check"}, {"role": "assistant", "content": "[SILENT]"}]
    path = write(host, {"id": "cron_0123456789ab_20260101_090000", "messages": messages})
    assert [host.kata("import", path)["conversations"] for _ in range(2)] == [1, 0]


def test_old_history_is_left_out_with_the_way_to_include_it(host):
    path = write(host, order_record(1, started_at=time.time() - 44.5 * 86_400))
    assert "retention_days to 45 or more" in host.shell("import", str(path))[1]
    host.settings["retention_days"] = 45
    assert host.kata("import", path)["calls"] == 3


def test_export_that_lists_children_first_makes_one_conversation_of_a_family(host):
    parents = {2: "order-1", 1: "order-0", 0: None}
    family = [order_record(n, parent_session_id=parent) for n, parent in parents.items()]
    host.kata("import", write(host, *family))
    assert host.kata("status")["history"] == {"conversations": 1, "turns": 3, "calls": 9}


def test_hermes_own_history_gives_proposals_and_is_left_unchanged(host):
    host.home.mkdir()
    with closing(sqlite3.connect(host.home / "state.db")) as db, db:
        db.execute("CREATE TABLE sessions (id, source, parent_session_id, end_reason, started_at)")
        columns = "session_id, role, content, tool_calls, tool_call_id, timestamp"
        db.execute(f"CREATE TABLE messages (id INTEGER PRIMARY KEY, {columns})")
        for record in map(order_record, range(3)):
            db.execute("INSERT INTO sessions VALUES (?, 'cli', NULL, NULL, 0)", (record["id"],))
            for m in record["messages"]:
                calls = json.dumps(m["tool_calls"]) if "tool_calls" in m else None
                row = (
                    record["id"],
                    m["role"],
                    m["content"],
                    calls,
                    m.get("tool_call_id"),
                    time.time(),
                )
                db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
    before = (host.home / "state.db").read_bytes()
    assert host.kata("import")["calls"] == 9
    assert len(host.katas()) == 1
    assert (host.home / "state.db").read_bytes() == before


def calls_kept(host, days_later):
    host.runtime.profile.clock = lambda: time.time() + days_later * 86_400
    host.kata("mine")
    return host.kata("status")["history"]["calls"]


@pytest.mark.parametrize("days", [[365, 365, 366, 390, 0, 1], [-20_000, -19_999, 0, 1], [40, 43]])
def test_clock_that_jumps_erases_no_history(host, days):
    host.teach()
    assert {calls_kept(host, day) for day in days} == {9}


@pytest.mark.parametrize("days", [[40, 45], [365, 0, 40, 45], [-20_000, 40, 45], [365, 380, 402]])
def test_history_expires_once_the_clock_has_kept_to_its_new_time(host, days):
    host.teach()
    assert [calls_kept(host, day) for day in days][-2:] == [9, 0]


def test_retention_drops_history_but_a_kata_can_still_be_validated(host):
    host.teach()
    host.approve(1)
    host.kata("disable", 1)
    assert [calls_kept(host, days) for days in (15, 29, 31, 32)] == [9, 9, 9, 0]
    host.kata("enable", 1)
    assert {check["status"] for check in host.kata("review", 1)["checks"]} == {"pass"}


def test_forget_erases_one_conversation_from_every_byte(host):
    host.give(kata_file("say", shell("echo ", {"input": "text"}), inputs=["text"]))
    for session, topic in [("private", "auth"), ("b", "cache"), ("c", "retry")]:
        calls = [*find_todo(topic), ("kata_say", {"text": f"word-of-{session}"})]
        host.converse(f"Message of {session}", calls, session=session)
    host.kata("mine")

    assert host.kata("forget", "private") == {"turns": 1, "runs": 1}

    stored = host.stored_bytes()
    assert [text in stored for text in (b"Message of b", b"word-of-b")] == [True, True]
    assert [text in stored for text in (b"Message of private", b"word-of-private")] == [
        False,
        False,
    ]
    assert host.kata("audit", "--verify")["intact"]
    assert host.approve(2)["status"] == "active"


def test_forget_all_keeps_the_katas_and_none_of_the_recorded_values(host):
    host.teach()
    host.approve(1, "as", "todo")
    host.kata("forget", "--all")
    assert [text in host.stored_bytes() for text in (b"login.py", b"Find the")] == [False, False]
    assert host.katas() == [("todo", "active")]


@pytest.mark.parametrize("is_approved", [False, True])
def test_usual_results_of_a_forgotten_job_stay_only_in_a_kata_that_was_approved(host, is_approved):
    (host.folder / "queue.txt").write_text("zebrafinch is waiting")
    job = Job(host, "Is an order waiting?", "orders")
    for _ in range(4):
        job.tick(("terminal", {"command": "cat queue.txt"}), "[SILENT]")
    assert host.katas() == [("orders", "candidate")]
    if is_approved:
        host.approve("orders")
    host.kata("forget", "--all")
    assert (b"zebrafinch" in host.stored_bytes(), bool(host.katas())) == (is_approved, is_approved)
    if is_approved:
        for words in (["disable", "orders"], ["delete", "orders"], ["forget", "--all"]):
            host.kata(*words)
        assert b"zebrafinch" not in host.stored_bytes()


def test_forget_needs_to_be_told_what(host):
    assert host.error("forget") == "Name one conversation, or give --all."
    assert host.error("forget", "nothing").startswith('Nothing is recorded for "nothing"')


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize("summary_follows", [0, 3])
def test_calls_that_a_compaction_copied_count_once(host, role, summary_follows):
    messages = order_record(1)["messages"]
    summary = {"role": role, "content": "[CONTEXT COMPACTION — REFERENCE ONLY] An order."}
    retold = [*messages[:5], *messages[:summary_follows], summary, *messages[3:]]
    path = write(host, {"id": "long", "messages": retold})
    assert [host.kata("import", path)["calls"] for _ in range(2)] == [3, 0]
    assert host.kata("status")["history"]["calls"] == 3


def test_turn_that_was_imported_half_done_is_completed_by_the_next_import(host):
    record = order_record(1)
    host.kata("import", write(host, {**record, "messages": record["messages"][:3]}))
    tally = host.kata("import", write(host, record))
    assert (tally["calls"], tally["known_calls"]) == (2, 1)
    assert host.kata("status")["history"] == {"conversations": 1, "turns": 1, "calls": 3}


def test_turns_that_begin_with_the_same_call_id_and_go_on_otherwise_are_two(host):
    first = ("terminal", {"command": "git status"}, "clean")
    turns = [
        chat_record("one", f"Show {name}", [first, ("read_file", {"path": name}, "text")])
        for name in "ab"
    ]
    path = write(host, {"id": "one", "messages": turns[0]["messages"] + turns[1]["messages"]})
    assert host.kata("import", path)["calls"] == 4
