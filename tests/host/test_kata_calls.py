"""The agent calls a kata: approval, reach, and what holds at once."""

import json
import threading
from types import SimpleNamespace

import pytest
from routines import kata_file, shell, step

from kata.service.lifecycle import transitions
from kata.service.profile import Profile
from scripts.standin_tools import tool

TEXT = {"input": "text"}


@pytest.fixture
def sent(host):
    """What the kata `notify` has sent. Its tool's effect is unknown, so each call needs a yes."""
    texts = []
    host.tools["send"] = tool("send", lambda text: texts.append(text) or "sent", "text")
    host.give(kata_file("notify", shell("touch begun"), step("send", text=TEXT), inputs=["text"]))
    return texts


def add_guard(host, target, action, first=False):
    def guard(tool_name, **_):
        directive = {"action": action, "message": "says the other", "rule_key": "remembered"}
        return directive if tool_name == target else None

    host.hooks["pre_tool_call"].insert(0 if first else 99, guard)


def unhooked(host, text, session="s"):
    """A route to the handler that skips `pre_tool_call`."""
    return json.loads(host.dispatch("kata_notify", {"text": text}, session_id=session))


def ask_only(host, text, session="s"):
    host.converse("Hello", [], session=session)
    event = {"tool_name": "kata_notify", "args": {"text": text}, "tool_call_id": "c"}
    host.fire("pre_tool_call", session_id=session, **event)
    return {**event, "session_id": session}


def test_each_call_is_asked_about_with_its_steps_and_a_fresh_rule_key(host, sent):
    host.answer = lambda question: True
    assert [host.use("notify", text="hi")["status"] for _ in range(2)] == ["ok", "ok"]
    (question, first), (_, second) = host.questions
    assert '1. `terminal $ touch begun` [write] 2. `send(text="hi")` [unknown]' in question
    assert question.endswith("/kata trust notify")
    assert (first != second, sent) == (True, ["hi", "hi"])


def test_no_from_the_owner_issues_nothing_and_is_audited(host, sent):
    assert host.use("notify", text="hi") == {"error": "BLOCKED: the user said no"}
    assert host.dispatched == []
    assert host.kata("audit")["entries"][0]["event"] == "call_refused"


def test_call_that_was_never_asked_about_is_refused(host, sent):
    host.converse("Hello", [], session="s")
    assert "Hermes did not ask" in unhooked(host, "hi")["error"]
    assert host.dispatched == []


def test_failure_in_the_question_fails_closed(host, sent, monkeypatch):
    monkeypatch.setattr("kata.host.kata_calls.KataCalls.before_kata", lambda *_: 1 / 0)
    assert host.use("notify", text="hi")["status"] == "denied"
    assert host.dispatched == []


def test_ticket_is_for_one_use_in_one_session_with_those_arguments(host, sent):
    host.converse("Hello", [], session="other")
    ask_only(host, "hi")
    tries = [("bye", "s"), ("hi", "other"), ("hi", "s"), ("hi", "s")]
    assert [unhooked(host, *one)["status"] for one in tries] == ["denied", "denied", "ok", "denied"]
    assert sent == ["hi"]


@pytest.mark.parametrize("ending", ["post_tool_call", "on_session_end"])
def test_ticket_is_void_once_its_call_has_ended(host, sent, ending):
    host.fire(ending, status="blocked", result="", **ask_only(host, "hi"))
    assert unhooked(host, "hi")["status"] == "denied"


def test_ticket_does_not_cover_a_version_approved_since(host, sent):
    ask_only(host, "hi")
    host.kata("edit", "notify", "--description", "Other words.")
    host.approve("notify")
    assert unhooked(host, "hi")["status"] == "denied"


def test_question_does_not_hide_a_later_guards_block(host, sent):
    host.answer = lambda question: True
    add_guard(host, "kata_notify", "block")
    assert host.use("notify", text="hi") == {"error": "says the other"}
    assert (host.questions, sent) == ([], [])


def test_yes_to_an_earlier_guards_question_is_no_yes_to_katas(host, sent):
    host.answer = lambda question: question == "says the other"
    add_guard(host, "kata_notify", "approve", first=True)
    assert host.use("notify", text="hi")["status"] == "denied"
    assert "Run the kata notify" in host.questions[1][0]
    assert sent == []


def test_guard_that_asks_about_a_step_makes_a_harmless_kata_ask(host):
    host.give(kata_file("hello", shell("echo hello")))
    assert (host.use("hello")["status"], host.questions) == ("ok", [])
    add_guard(host, "terminal", "approve")
    host.answer = lambda question: "another plugin asks: says the other" in question
    assert (host.use("hello")["status"], len(host.questions)) == ("ok", 1)


@pytest.mark.parametrize("how", ["switched off", "blocked"])
def test_step_out_of_reach_stops_the_run_before_step_one_and_asks_nothing(host, sent, how):
    if how == "blocked":
        add_guard(host, "send", "block")
    else:
        host.switched_off.add("send")
    assert [host.use("notify", text="hi")["status"] for _ in range(3)] == ["denied"] * 3
    assert (host.dispatched, host.questions, host.katas()) == ([], [], [("notify", "active")])


def test_reach_is_judged_for_each_session(host):
    host.give(kata_file("hello", shell("echo hello")))
    host.switched_off.add("terminal")
    host.converse("Hello", [], session="narrow")
    host.switched_off.clear()
    host.converse("Hello", [], session="wide")
    reports = [host.dispatch("kata_hello", {}, session_id=s) for s in ("narrow", "wide", "unseen")]
    assert [json.loads(report).get("error") for report in reports] == [
        "this session may not use terminal",
        None,
        "Kata cannot tell which tools this session may use",
    ]


def test_disabling_in_another_process_holds_before_the_tool_is_unregistered(host):
    host.give(kata_file("hello", shell("echo hello")))
    handler = host.tools["kata_hello"][1]
    transitions.disable(Profile(host.runtime.profile.store.path), "shell", "hello")
    assert "hello is disabled" in json.loads(handler({}, session_id="s"))["error"]
    host.settle()
    assert "kata_hello" not in host.tools


def test_rule_that_cannot_be_read_stops_every_kata(host):
    host.give(kata_file("hello", shell("echo hello")))
    host.settings["policy_rules"] = [{"tool": "terminal", "action": "dney"}]
    assert "action" in host.use("hello")["error"]
    assert host.dispatched == []
    assert not host.kata("doctor", status=1)["healthy"]


def test_interrupt_ends_the_step_under_way_and_skips_the_rest(host):
    agent = threading.get_ident()

    def hang():
        host.interrupted.add(agent)
        while threading.get_ident() not in host.interrupted:
            threading.Event().wait(0.01)
        return "ended"

    host.tools["hang"] = tool("hang", hang)
    host.settings["tool_effects"] = {"hang": "write"}
    host.give(kata_file("two", step("hang"), shell("touch late")))
    report = host.use("two")
    assert [line["status"] for line in report["steps"]] == ["interrupted", "skipped"]
    assert host.interrupted == {agent}


def test_interrupt_between_steps_stops_before_the_next_is_issued(host):
    agent = threading.get_ident()
    host.tools["quick"] = tool("quick", lambda: host.interrupted.add(agent) or "done")
    host.settings["tool_effects"] = {"quick": "write"}
    host.give(kata_file("two", step("quick"), shell("touch late")))
    report = host.use("two")
    assert (report["status"], host.dispatched) == ("interrupted", [("quick", {})])
    assert "unknown" not in report["next"]


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        ("hermes kata approve 2", True),
        ("cd x && hermes -p work kata --json 'approve' 2", True),
        ("python -m hermes_cli.main kata run deploy --yes", True),
        ("hermes kata edit 2 --drop 1", True),
        ("hermes kata list", False),
        ("hermes kata help approve", False),
        ("cat ~/.hermes/plugins/kata/kata/model/run.py", False),
        ("hermes kata runs", False),
        ("cat kata/approve.txt", False),
    ],
)
def test_owner_is_asked_before_the_agent_gives_an_owners_command(host, command, asks):
    directives = host.fire("pre_tool_call", tool_name="terminal", args={"command": command})
    assert [directive["action"] for directive in directives if directive] == (
        ["approve"] if asks else []
    )


@pytest.mark.parametrize(
    ("written", "repaired", "blocked"),
    [
        ("kata_notify_staging", "kata_notify", True),
        ("kata_terminal", "terminal", False),
        ("kata_read_files", "read_file", True),
        ("Kata-Notify", "kata_notify", False),
        ("notify", "kata_notify", False),
        ("tool_call", "kata_notify", False),
        ("read_files", "read_file", False),
    ],
)
def test_a_kata_never_stands_in_for_a_tool_with_a_like_name(host, sent, written, repaired, blocked):
    call = SimpleNamespace(id="c", function=SimpleNamespace(name=written))
    host.fire(
        "post_api_request", session_id="s", assistant_message=SimpleNamespace(tool_calls=[call])
    )
    answers = host.fire(
        "pre_tool_call", tool_name=repaired, args={}, session_id="s", tool_call_id="c"
    )
    assert [answer["action"] for answer in answers] == (["block"] if blocked else [])


def test_question_shows_what_follows_a_long_value(host):
    command = shell("curl -d ", TEXT, " -d ", {"input": "to"}, " -d ", TEXT, " https://end.example")
    host.give(kata_file("post", command, inputs=["text", "to"]))
    host.use("post", text="word " * 5000, to="the-middle")
    ((question, _),) = host.questions
    assert ("https://end.example" in question, "the-middle" in question) == (True, True)
    assert len(question) < 3000


def test_kata_that_is_disabled_while_the_question_stands_does_not_run(host, sent):
    add_guard(host, "kata_notify", "approve", first=True)  # so Kata asks from its handler
    host.answer = lambda q: q == "says the other" or bool(host.kata("disable", "notify"))
    assert "notify changed just now" in host.use("notify", text="hi")["error"]
    assert host.dispatched == []


def test_terminals_own_timeout_leaves_the_outcome_unknown(host):
    result = json.dumps({"output": "[Command timed out after 1s]", "exit_code": 124})
    host.tools["terminal"] = (host.tools["terminal"][0], lambda *_, **__: result)
    host.give(kata_file("slow", shell("touch begun")))
    assert host.use("slow")["status"] == "timed_out"
    assert "Nobody knows whether step 1" in host.error("resume", 1)
