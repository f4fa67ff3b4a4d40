import inspect
import json

import pytest
from routines import find_todo, kata_file, order_record, shell, step

from kata.service.lifecycle import offering
from kata.store import lessons
from scripts.standin_jobs import Job


def greeter(name="greet"):
    return kata_file(name, shell("echo ", {"input": "word"}), inputs=["word"])


def events(api, **filters):
    return [(entry["event"], entry["actor"]) for entry in api.get("audit", **filters)["items"]]


def draft_fact(host, text="`pip` fails here; `uv pip` works", version=1):
    with host.runtime.profile.store.write() as db:
        lesson = next(iter(lessons.every(db)), None) or lessons.create(db, "fact")
        fields = {"name": "pip", "summary": text, "text": text, "support": 3, "version": version}
        return lessons.update(db, lesson, status="candidate", **fields).id


def test_no_route_runs_on_the_event_loop(routes):
    assert [r.path for r in routes.router.routes if inspect.iscoroutinefunction(r.endpoint)] == []


def test_every_route_is_in_the_manual(routes, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "dashboard.md").read_text()
    named = [f"`{method} {r.path[1:]}`" for r in routes.router.routes for method in r.methods]
    assert [name for name in named if name not in manual] == []


def test_overview_of_a_new_profile_is_empty(api):
    overview = api.get("overview")
    for group in ("proposals", "attention", "lessons", "retirements"):
        assert overview[group] == {"total": 0, "items": []}
    assert [day["requests"] for day in overview["saved_by_day"]] == [0] * 30
    assert (overview["unmined"], overview["min_support"]) == (False, 3)


def test_overview_shows_a_proposal_with_its_steps(api, host):
    host.teach()
    (card,) = api.get("overview")["proposals"]["items"]
    assert (card["support"], card["requests_by_hand"], card["warnings"]) == (3, 3, [])
    assert [step["label"][:12] for step in card["steps"]] == [
        "search_files",
        "read_file",
        "wc -l '<step",
    ]


def test_overview_credits_a_run_to_today(api, host):
    (proposal,) = host.teach()
    host.approve(1, "as", "find_todo")
    host.use("find_todo", **{proposal["inputs"][0]: "tax"})
    assert [day["requests"] for day in api.get("overview")["saved_by_day"]] == [0] * 29 + [2]


def test_suspended_and_revised_katas_need_attention(api, host):
    for document in (greeter(), greeter("fine"), kata_file("broken", step("read_file", path="no"))):
        host.give(document)
    for _ in range(3):
        host.use("broken")
    host.kata("edit", "greet", "--description", "Say a word.")
    troubled = api.get("overview")["attention"]["items"]
    assert [(kata["name"], kata["status"], kata["pending"]) for kata in troubled] == [
        ("greet", "active", 2),
        ("broken", "suspended", None),
    ]
    assert api.get("katas", status="attention")["items"] == troubled


def test_overview_counts_the_proposals_that_it_leaves_out(api, host):
    for number in range(7):
        host.offer(greeter(f"greet_{number}"))
    proposals = api.get("overview")["proposals"]
    assert (proposals["total"], len(proposals["items"])) == (7, 6)


def test_overview_has_the_news_that_no_panel_shows(api, host):
    host.teach()
    offering.leave_news(host.runtime.profile, "import", "Two records were skipped.")
    assert api.get("overview")["news"] == ["Two records were skipped."]


def test_rule_that_hides_an_alarm_is_approved_only_after_its_page_was_read(api, host):
    job = Job(host, "Poll the orders.", "orders")
    for waiting, reply in [(0, "[SILENT]")] * 4 + [(5, "Five wait!")]:
        (host.folder / "queue").write_text(f"waiting: {waiting}")
        job.tick(("terminal", {"command": "cat queue"}), reply)
    host.kata("list")
    version = host.kata("edit", "orders", "--wake-if", "waiting > 9")["version"]
    assert "Five wait!" in api.post("katas/orders/approve", 409, version=version)
    assert "Five wait!" in api.get("katas/orders")["duty"]["hidden_alarms"][0]
    assert api.post("katas/orders/approve", version=version)["status"] == "active"


def test_job_is_listed_before_its_first_tick(api, host):
    job = Job(host, "Poll the orders.", "orders", "every 15m")
    (listed,) = api.get("jobs")["items"]
    assert (listed["id"], listed["schedule"], listed["strip"]) == (job.id, "every 15m", [])


def test_pages_hold_each_kata_once(api, host):
    for number in range(4):
        host.offer(greeter(f"greet_{number}"))
    pages = [api.get("katas", limit=2, offset=offset) for offset in (0, 2, 4)]
    assert [([kata["id"] for kata in page["items"]], page["next"]) for page in pages] == [
        ([1, 2], 2),
        ([3, 4], None),
        ([], None),
    ]


def test_katas_are_filtered_by_status_and_words(api, host):
    host.give(greeter())
    host.offer(kata_file("notes", step("read_file", path="notes.md")))
    for query, names in [
        ({"status": "active"}, ["greet"]),
        ({"q": "READ_FILE notes"}, ["notes"]),
        ({"q": "notes", "status": "active"}, []),
    ]:
        assert [kata["name"] for kata in api.get("katas", **query)["items"]] == names


def test_fixed_text_cannot_pass_for_an_input(api, host):
    host.offer(kata_file("echo", shell("echo {word} ", {"input": "word"}), inputs=["word"]))
    assert api.get("katas/echo")["steps"][0]["arguments"] == [
        {
            "name": "command",
            "pieces": [
                {"kind": "fixed", "text": "echo {word} "},
                {"kind": "input", "text": "word"},
            ],
        }
    ]


def test_loop_and_nested_arguments_come_in_pieces(api, host):
    loop = step("web_extract", urls={"list": [{"item": ["url"]}, {"constant": "a"}]}, note=" ")
    loop |= {"each": {"step": 1, "path": ["hits"]}, "cap": 5}
    host.offer(kata_file("fetch", step("web_search", query="news"), loop))
    shown = api.get("katas/fetch")["steps"][1]
    assert shown["each"] == [{"kind": "result", "text": "step 1.hits", "step": 1}]
    texts = ["".join(piece["text"] for piece in one["pieces"]) for one in shown["arguments"]]
    assert texts == ['[item.url, "a"]', '" "']


def test_approval_names_the_tool_and_is_audited(api, host):
    host.teach()
    approved = api.post("katas/1/approve", version=1, name="find-todo")
    assert (approved["name"], approved["status"]) == ("find_todo", "active")
    host.runtime.sync()
    assert "kata_find_todo" in host.tools
    assert events(api, event="approved") == [("approved", "dashboard")]


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_decision_on_a_version_that_was_overtaken_is_a_conflict(api, host, verb):
    host.offer(greeter())
    seen = api.get("katas/1")["version"]
    host.kata("edit", 1, "--description", "Something else.")
    assert api.post(f"katas/1/{verb}", 409, version=seen) == (
        "greet has changed: version 2 is the one to judge, not version 1. Review it again."
    )
    assert host.katas() == [("greet", "candidate")]


@pytest.mark.parametrize("verb", ["disable", "enable", "untrust", "delete", "reopen", "discard"])
def test_every_decision_refuses_a_version_that_is_not_the_current_one(api, host, verb):
    host.give(greeter())
    host.kata("edit", 1, "--description", "Something else.")
    for words in ("approve", "disable", "reject"):
        host.kata(words, 1)
    assert "version 2 is the one to judge" in api.post(f"katas/1/{verb}", 409, version=1)
    assert events(api, actor="dashboard") == []


def test_kata_goes_through_disable_enable_and_reject(api, host):
    host.give(greeter())
    moves = [api.post(f"katas/greet/{verb}")["status"] for verb in ("disable", "enable", "disable")]
    assert moves == ["disabled", "active", "disabled"]
    assert api.get("katas/greet")["may_be"] == ["approved", "rejected", "enabled", "rolled_back"]
    assert api.post("katas/greet/reject", version=1)["status"] == "rejected"
    assert api.post("katas/greet/enable", 409).startswith("greet is rejected, so it cannot be")


def test_revision_is_compared_with_the_version_in_use_and_can_be_rolled_back(api, host):
    host.give(greeter())
    assert api.get("katas/1")["changes"] is None
    host.kata("edit", 1, "--description", "Say a word.")
    changes = api.get("katas/1")["changes"]
    assert (changes["from"], [line for line in changes["diff"][2:] if line[0] in "+-"]) == (
        1,
        ["-description: Do the greet routine.", "+description: Say a word."],
    )
    api.post("katas/1/approve", version=2)
    assert api.get("katas/1", version=1)["changes"]["from"] == 2
    assert api.post("katas/1/rollback")["version"] == 1
    assert api.post("katas/1/rollback", version=2)["version"] == 2


def test_runs_are_paged_newest_first_and_only_one_run_has_results(api, host):
    host.give(greeter())
    for word in ("one", "two", "three"):
        host.use("greet", word=word)
    page = api.get("runs", kata="greet", limit=2)
    assert ([run["inputs"]["word"] for run in page["items"]], page["next"]) == (["three", "two"], 2)
    assert list(page["items"][0]["steps"][0]) == ["step", "tool", "status", "duration_ms"]
    assert json.loads(api.get("runs/1")["steps"][0]["result"])["output"] == "one"


def test_overview_has_the_runs_that_went_wrong_in_the_last_week(api, host):
    host.give(kata_file("show", step("read_file", path={"input": "path"}), inputs=["path"]))
    for path in ("old.md", "src/login.py", "gone.md"):
        host.use("show", path=path)
    with host.runtime.profile.store.write() as db:
        db.execute("UPDATE runs SET started = started - 8 * 86400 WHERE id = 1")
    assert [run["id"] for run in api.get("overview")["failures"]] == [3]
    assert [run["id"] for run in api.get("runs", unsuccessful=True)["items"]] == [3, 1]
    host.give(kata_file("broken", step("read_file", path="no")))
    for _ in range(2):
        host.use("broken")
    assert [run["id"] for run in api.get("overview")["failures"]] == [5, 3]


def test_only_the_version_on_screen_is_trusted_or_edited(api, host):
    host.give(greeter())
    host.kata("edit", 1, "--description", "Say a word.")
    assert "newer version, 2" in api.post("katas/1/edit", 409, version=1, changes={"name": "hi"})
    host.approve(1)
    assert "not version 1" in api.post("katas/1/trust", 409, version=1)
    assert api.post("katas/1/trust", version=2)["trusted"]
    assert not api.post("katas/1/untrust")["trusted"]


def test_kata_file_comes_back_with_its_controls_as_they_were(api, host):
    host.offer(kata_file("show", step("read_file", path="a\u200bb")))
    text = api.get("katas/1/file")["document"]
    assert json.loads(text)["steps"][0]["args"]["path"] == {"constant": "a\u200bb"}


def test_audit_is_filtered_paged_and_verified(api, host):
    host.give(greeter())
    host.offer(greeter("other"))
    host.use("greet", word="hi")
    assert events(api, chain="guard") == [("allow", "agent")]
    assert events(api, kata="other") == [("proposed", "shell")]
    assert events(api, actor="shell", limit=1, offset=1) == [("approved", "shell")]
    assert api.get("audit/verify") == {"entries": 4, "intact": True, "faults": []}


def test_routine_seen_twice_is_listed_with_its_reason(api, host):
    for topic in ("auth", "cache"):
        host.converse(f"Find the {topic} TODO", find_todo(topic))
    (held_back, *_) = host.kata("why")["routines"]
    assert (held_back["support"], bool(held_back["reason"])) == (2, True)
    assert api.get("not-proposed")["items"][0] == held_back
    assert api.get("not-proposed", q="the cache todo")["items"] == [held_back]
    assert api.get("not-proposed", q="the billing todo")["items"] == []


def test_fact_is_listed_and_rejected_only_as_it_was_seen(api, host):
    fact = draft_fact(host)
    assert [lesson["id"] for lesson in api.get("overview")["lessons"]["items"]] == [fact]
    assert api.get(f"lessons/{fact}")["text"] == "`pip` fails here; `uv pip` works"
    draft_fact(host, "`pip` fails here; `pipx` works", version=2)
    for verb in ("approve", "reject"):
        assert "version 2 is the one to judge" in api.post(f"lessons/{fact}/{verb}", 409, version=1)
    api.post(f"lessons/{fact}/reject", version=2)
    assert [lesson["status"] for lesson in api.get("lessons")["items"]] == ["rejected"]
    assert events(api) == [("lesson_rejected", "dashboard")]


@pytest.mark.parametrize(
    ("path", "query", "status", "cause"),
    [
        ("katas/9", {}, 404, "No kata with id 9."),
        ("katas/greot", {}, 404, 'No kata named "greot". Did you mean greet?'),
        ("katas/a%00b", {}, 404, 'No kata named "a\\x00b".'),
        ("katas/1", {"version": 10**30}, 404, "greet has no version 1000"),
        ("runs/7", {}, 404, "No run 7."),
        ("runs", {"kata": 9}, 404, "No kata with id 9."),
        ("audit", {"kata": 9}, 404, "No kata with id 9."),
        ("lessons/s1", {}, 404, 'No skill or fact "s1".'),
        ("katas", {"status": "new"}, 422, '"new" is no status. Use attention, candidate,'),
        ("katas", {"limit": 201}, 422, "limit: Input should be less than or equal to 200."),
        ("runs", {"limit": 0}, 422, "limit: Input should be greater than or equal to 1."),
        ("audit", {"offset": 10**30}, 422, "offset: Input should be less than or equal to"),
        ("audit", {"chain": "x"}, 422, "chain: Input should be 'lifecycle' or 'guard'."),
        ("runs/last", {}, 422, "run: Input should be a valid integer"),
    ],
)
def test_bad_question_is_refused_with_its_cause(api, host, path, query, status, cause):
    host.offer(greeter())
    assert api.get(path, status, **query)[: len(cause)] == cause


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("katas/9/approve", {"version": 1}, 404, "No kata with id 9."),
        ("katas/1/approve", {}, 422, "body: Field required."),
        ("katas/1/approve", {"name": "hello"}, 422, "version: Field required."),
        ("katas/1/approve", {"version": True}, 422, "version: Input should be a valid integer."),
        ("katas/1/approve", {"version": 1, "as": "x"}, 422, "as: Extra inputs are not permitted."),
        ("katas/1/approve", {"version": 1, "name": "<b>"}, 422, '"<b>" cannot name a tool.'),
        ("katas/1/approve", {"version": 1, "name": "other"}, 409, "Kata 2 is named other already."),
        ("katas/1/reject", {}, 422, "body: Field required."),
        ("katas/1/reopen", {}, 409, "Nothing of greet is rejected."),
        ("katas/1/trust", {"version": 1}, 409, "greet is a proposal."),
        ("katas/9/delete", {}, 404, "No kata with id 9."),
        ("katas/1/edit", {"version": 1, "changes": {}}, 422, "That leaves greet as it is."),
        ("katas/1/edit", {"version": True, "changes": {}}, 422, "version: Input should be a"),
        ("katas/1/edit", {"version": 1, "changes": {"nome": "x"}}, 422, "nome: Unexpected"),
        ("katas/1/edit", {"version": 1, "changes": {"drop": [0]}}, 422, "There is no step 0"),
        ("katas/1/edit", {"version": 1, "changes": {"secret": "A"}}, 422, "secret: "),
        ("katas/1/edit", {"version": 1, "changes": {"document": 7}}, 422, "kata_format is missing"),
        ("katas/1/disable", {}, 409, "greet is a candidate, so it cannot be disabled."),
        ("katas/1/rollback", {}, 409, "greet is a candidate, so it cannot be rolled back."),
    ],
)
def test_bad_decision_is_refused_and_changes_nothing(api, host, path, body, status, cause):
    host.offer(greeter())
    host.offer(greeter("other"))
    assert api.post(path, status, **body)[: len(cause)] == cause
    assert events(api, actor="dashboard") == []


def test_body_that_is_no_json_is_refused(api):
    headers = {"Content-Type": "application/json"}
    response = api.client.post("/katas/1/approve", content="{", headers=headers)
    assert (response.status_code, response.json()) == (422, {"detail": "body: JSON decode error."})


@pytest.mark.parametrize("path", ["overview", "katas", "katas/1", "runs", "audit", "lessons"])
def test_database_from_a_newer_kata_answers_503(api, host, path):
    with host.runtime.profile.store.write() as db:
        db.execute("PRAGMA user_version = 999")
    assert api.get(path, 503).startswith("Kata's database was written by a newer Kata")


def test_controls_and_surrogates_are_spelled_out(api, host):
    host.tools["read_file"] = (host.tools["read_file"][0], lambda *_, **__: "a\0b\u202ec\ud800")
    host.give(kata_file("show", step("read_file", path="notes.md")))
    host.use("show")
    assert api.get("runs/1")["steps"][0]["result"] == "a\\x00b\\u202ec\\ud800"


def test_answer_survives_odd_keys_nan_and_deep_nesting(routes):
    deep = []
    for _ in range(10_000):
        deep = [deep]
    body = routes.Answer({"\ud800": float("nan"), "deep": deep}).body.decode()
    assert json.loads(body)["\\ud800"] == "nan"
    assert json.dumps(json.loads(body)["deep"]).strip("[]") == '"[nested too deeply to show]"'


def test_pages_do_not_wait_for_the_tools_but_approval_checks_them(
    cold_api, routes, host, monkeypatch, tmp_path
):
    (history := tmp_path / "history.json").write_text(json.dumps([*map(order_record, range(3))]))
    host.kata("import", history)
    host.kata("mine")
    with monkeypatch.context() as patch:
        patch.setattr(routes.tools, "load", lambda: None)
        overview = cold_api.get("overview")
        assert (overview["tools_loaded"], overview["proposals"]["items"][0]["reason"]) == (
            False,
            "",
        )
        assert "no tool named find_customer" in cold_api.post("katas/1/approve", 409, version=1)
    cold_api.get("katas")
    assert routes.tools.loaded.wait(60)
    assert cold_api.get("overview")["proposals"]["items"][0]["reason"] == (
        "this Hermes lacks find_customer, list_orders, get_order"
    )


def test_mining_goes_on_after_the_answer_and_names_its_proposals(api, host):
    for topic in ("auth", "cache", "retry"):
        host.converse(f"Find the {topic} TODO", find_todo(topic))
    assert api.get("overview")["unmined"]
    assert api.post("mine", 202) == {"phase": "mining"}
    assert api.finished_work() == {
        "phase": "done",
        "proposed": [1],
        "lessons": [],
        "tools_loaded": True,
    }
    assert not api.get("overview")["unmined"]


def test_only_one_import_or_mining_runs_at_a_time(api, routes):
    with routes.work.busy:
        assert api.post("import", 409) == "Kata is importing or mining already. Wait until it ends."


def test_import_without_hermes_history_fails_with_the_cause(api):
    assert api.post("import", 202) == {"phase": "importing"}
    work = api.finished_work()
    assert (work["phase"], work["error"][:38]) == (
        "failed",
        "This profile has no Hermes history yet",
    )
