import json
import tempfile
from pathlib import Path

import pytest
from conftest import Host
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from routines import TOPICS, find_todo, kata_file, shell

from kata.service.proposing.background import Background
from kata.store import katas
from scripts.standin_tools import tool

HELLO = kata_file("hello", shell("echo hello"))
PLAIN_VERBS = ["reject", "reopen", "disable", "enable", "rollback", "untrust"]


def events(host):
    return [(entry["event"], entry["actor"]) for entry in reversed(host.kata("audit")["entries"])]


def test_every_transition_is_audited_with_its_actor(host):
    host.teach()
    host.chat("approve 1 as find-todo")
    host.kata("disable", "kata_find_todo")
    host.chat("enable #1")
    assert events(host) == [
        ("proposed", "kata"),
        ("approved", "chat"),
        ("disabled", "shell"),
        ("enabled", "chat"),
    ]
    assert "kata_find_todo" in host.tools


def test_routine_with_and_without_a_timeout_is_one_kata_and_stays_rejected(host):
    host.converse("Find tax", find_todo("tax", timeout=120))
    assert len(host.teach()) == 1
    host.kata("reject", 1)
    host.teach(timeout=120)
    host.teach()
    assert [status for _, status in host.katas()] == ["rejected"]
    assert [kata["status"] for kata in host.kata("mine")["katas"]] == ["rejected"]


def test_approval_takes_the_reviewed_version_and_not_one_mined_since(host):
    host.teach()
    host.kata("review", 1)
    for topic in TOPICS:
        search, *rest = find_todo(topic)
        other = (search[0], {**search[1], "path": "."})
        host.converse(f"Find the {topic} TODO in .", [other, *rest])
    assert [kata["version"] for kata in host.kata("list")["katas"]] == [2]
    assert "version 2 is the one to judge" in host.error("approve", 1, "--version", 1)
    approved = host.approve(1)
    assert (approved["version"], approved["pending"]) == (1, 2)


def test_review_at_another_door_does_not_change_what_is_approved(host):
    host.teach()
    host.kata("review", 1)
    host.chat("edit 1 --description Another.")
    approved = host.approve(1)
    assert (approved["version"], approved["pending"]) == (1, 2)


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_review_that_was_decided_elsewhere_approves_no_later_version(host, verdict):
    host.give(HELLO)
    host.kata("edit", 1, "--description", "Seen in the shell.")
    host.chat(f"{verdict} 1")
    host.chat("edit 1 --description Unseen.")
    assert "Version 3 of hello waits, which is not the one" in host.error("approve", 1)
    host.kata("review", 1)
    assert host.approve(1)["version"] == 3


def test_rejected_proposal_can_be_reopened_and_approved(host):
    host.offer(HELLO)
    assert "`/kata reopen 1` takes that back" in host.chat("reject hello")
    assert host.kata("reopen", "hello")["status"] == "candidate"
    assert host.approve("hello")["status"] == "active"
    assert host.error("reopen", "hello").startswith("Nothing of hello is rejected.")


def test_reopening_turns_nothing_on(host):
    host.give(HELLO)
    host.kata("edit", "hello", "--description", "Worse.")
    host.kata("reject", "hello")
    reopened = host.kata("reopen", "hello")
    assert (reopened["version"], reopened["pending"]) == (1, 2)
    for verb in ("reject", "trust", "disable", "reject"):
        host.kata(verb, "hello")
    reopened = host.kata("reopen", "hello")
    assert (reopened["status"], reopened["trusted"]) == ("disabled", False)


def test_deleting_frees_the_name_and_keeps_the_log_and_the_totals(host):
    (name,) = host.teach()[0]["inputs"]
    host.approve(1, "as", "hello")
    host.use("hello", **{name: "tax"})
    assert host.error("delete", 1).startswith("hello is active, so it cannot be deleted.")
    host.kata("disable", 1)
    savings = host.kata("status")["savings"]

    assert host.kata("delete", "hello") == {"id": 1, "name": "hello", "deleted": True}

    with host.runtime.profile.store.read() as db:
        assert (katas.names(db), katas.versions(db, 1), katas.examples(db, 1, 1)) == ([], [], ())
    assert (host.kata("runs")["runs"], host.kata("status")["savings"]) == ([], savings)
    last = host.kata("audit", "hello")["entries"][0]
    assert (last["event"], last["name"], savings["runs"]) == ("deleted", "hello", 1)
    assert host.kata("review", host.offer(HELLO))["name"] == "hello"
    assert host.kata("audit", "--verify")["intact"]


def test_rollback_restores_an_approved_version_and_its_name(host):
    host.give(HELLO)
    host.kata("edit", "hello", "--name", "greet")
    assert "never approved" in host.error("rollback", "hello", 2)
    host.approve("hello")
    assert [name for name in host.tools if name.startswith("kata_")] == ["kata_greet"]
    assert host.chat("rollback greet") == "hello is active, at version 1."
    assert [name for name in host.tools if name.startswith("kata_")] == ["kata_hello"]


def test_rejecting_a_revision_leaves_the_kata_in_use(host):
    host.give(HELLO)
    host.kata("edit", "hello", "--description", "Worse.")
    rejected = host.kata("reject", "hello")
    assert (rejected["status"], rejected["version"], rejected["pending"]) == ("active", 1, None)


def test_enabling_validates_again(host):
    host.give(HELLO)
    host.kata("disable", "hello")
    del host.tools["terminal"]
    assert "this Hermes has no tool named terminal" in host.error("enable", "hello")


def test_tool_changed_since_recording_is_approved_only_if_it_takes_the_calls(host):
    host.teach()
    host.tools["read_file"] = tool("read_file", str, "file")
    assert "cannot be approved: it fails tools_available" in host.error("approve", 1)
    host.tools["read_file"] = tool("read_file", str, "path", limit="integer")
    assert host.approve(1)["version"] == 1


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (("approve", "helo"), 'No kata named "helo". Did you mean hello?'),
        (("approve", "9"), "No kata with id 9. `list` shows them all."),
        (("approve", "hello"), "hello has nothing waiting. `disable` turns it off."),
        (
            ("approve", "other", "as", "hello"),
            "Kata 1 is named hello already. Choose another name.",
        ),
        (("approve", "other", "as", "2 fast"), '"2 fast" cannot name a tool.'),
        (("reject", "hello"), "hello is active, so it cannot be rejected. `disable` turns it off."),
        (("enable", "other"), "other is a candidate, so it cannot be enabled."),
        (("rollback", "hello"), "hello has no earlier version."),
        (("rollback", "hello", "7"), "hello has no version 7. It has: 1."),
    ],
)
def test_refusal_names_the_cause_and_the_next_step(host, words, error):
    host.give(HELLO)
    host.offer(kata_file("other", shell("echo other")))
    assert host.error(*words).startswith(error)


class Lifecycle(RuleBasedStateMachine):
    """Whatever the owner and the agent do, a registered tool is an approved, active version."""

    def __init__(self):
        super().__init__()
        self.patches = pytest.MonkeyPatch()  # a miner's process could outlive the folder
        self.patches.setattr(Background, "start", lambda self, full=False: None)
        self.scratch = tempfile.TemporaryDirectory()
        self.host = Host(Path(self.scratch.name, "home"), Path(self.scratch.name)).__enter__()
        self.host.settings["record"] = False
        self.approved, self.trusted = set(), {}
        self.host.offer(kata_file("sound", shell("echo hello")))
        self.host.offer(kata_file("failing", shell("cat missing")))

    @rule(verb=st.sampled_from(PLAIN_VERBS), kata=st.integers(1, 2))
    def decide(self, verb, kata):
        self.host.chat(f"{verb} {kata}")

    @rule(kata=st.integers(1, 2))
    def trust(self, kata):
        if version := json.loads(self.host.chat(f"trust {kata} --json")).get("version"):
            self.trusted[kata] = version

    @rule(kata=st.integers(1, 2))
    def approve(self, kata):
        shown = self.host.kata("review", kata)
        if self.host.chat(f"approve {kata}").startswith("Approved"):
            self.approved.add((f"kata_{shown['proposed_name']}", shown["description"]))

    @rule(kata=st.integers(1, 2), name=st.sampled_from("abc"), words=st.integers(0, 99))
    def edit(self, kata, name, words):
        self.host.chat(f"edit {kata} --name {name} --description Take{words}")

    @rule(times=st.integers(1, 3))
    def use_all(self, times):
        self.host.converse("Go", [(name, {}) for name in self.registered()] * times)

    @rule(argument=st.sampled_from(["timeout", "workdir"]))
    def change_a_tool(self, argument):
        self.host.tools["terminal"][0]["parameters"]["properties"][argument] = {"type": "string"}
        self.host.converse("Hello", [])

    def registered(self):
        tools = list(self.host.tools.items())
        return {name: schema["description"] for name, (schema, _) in tools if name[:5] == "kata_"}

    @invariant()
    def only_approved_active_versions_are_registered(self):
        self.host.settle()
        with self.host.runtime.profile.store.read() as db:
            shown = katas.summaries(db)
        active = {f"kata_{k.name}": s["description"] for k, s in shown if k.status == "active"}
        assert self.registered() == active
        assert set(active.items()) <= self.approved
        self.trusted = {k.id: k.version for k, _ in shown if self.trusted.get(k.id) == k.version}
        assert {k.id for k, _ in shown if k.is_trusted} <= self.trusted.keys()

    def teardown(self):
        self.host.__exit__()
        self.patches.undo()
        self.scratch.cleanup()


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(max_examples=12, stateful_step_count=25)
