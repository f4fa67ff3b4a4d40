"""Trust takes the per-call question away from one version, and nothing else."""

import pytest
from routines import kata_file, shell, step

from scripts.standin_tools import tool


@pytest.fixture
def sent(host):
    """What the trusted kata `notify` has sent, through a tool whose effect is unknown."""
    texts = []
    host.tools["send"] = tool("send", lambda text: texts.append(text) or "sent", "text")
    notify = kata_file(
        "notify", shell("pwd"), step("send", text={"input": "text"}), inputs=["text"]
    )
    host.approve(host.offer(notify), "--trust")
    return texts


def asks(host):
    host.questions.clear()
    host.use("notify", text="hi")
    return bool(host.questions)


def trust_log(host):
    entries = reversed(host.kata("audit")["entries"])
    return [
        (e["event"], e["actor"], e["detail"]["version"]) for e in entries if "trust" in e["event"]
    ]


def test_trusted_kata_runs_unasked_for_the_agent_and_in_a_shell(host, sent):
    host.use("notify", text="one")
    host.kata("run", "notify", "text=two")
    assert (host.questions, sent) == ([], ["one", "two"])
    assert [kata["trusted"] for kata in host.kata("list")["katas"]] == [True]
    assert "has unknown effects, trusted" in host.chat("list")


def test_untrust_brings_back_the_question_which_names_trust(host, sent):
    host.chat("untrust notify")
    assert (asks(host), sent) == (True, [])
    assert "trust notify" in host.questions[0][0]
    assert trust_log(host) == [("trusted", "shell", 1), ("untrusted", "chat", 1)]


def test_trust_ends_with_the_next_version_and_a_rollback_does_not_bring_it_back(host, sent):
    host.kata("edit", "notify", "--description", "Other words.")
    assert not asks(host)
    host.approve("notify")
    assert asks(host)
    host.chat("rollback notify")
    assert asks(host)
    assert trust_log(host) == [("trusted", "shell", 1), ("untrusted", "shell", 1)]


def test_trust_outlasts_turning_the_same_version_off_and_on(host, sent):
    host.chat("disable notify")
    host.chat("enable notify")
    assert (asks(host), sent) == (False, ["hi"])


@pytest.mark.parametrize(("action", "is_asked"), [("deny", False), ("escalate", True)])
def test_trust_passes_no_denial_and_no_escalation(host, sent, action, is_asked):
    host.settings["policy_rules"] = [{"tool": "send", "action": action}]
    assert asks(host) == is_asked
    assert host.kata("run", "notify", "text=hi", status=1)["status"] == "denied"
    assert sent == []


def test_trust_does_not_travel_in_a_file(host, sent):
    document = {**host.kata("export", "notify"), "description": "A copy."}
    assert not host.approve(host.offer(document))["trusted"]


def test_proposal_must_be_approved_to_be_trusted(host):
    host.offer(kata_file("push", shell("git push")))
    assert (
        host.error("trust", "push")
        == "push is a proposal. Approve it first. `approve 1 --trust` does both."
    )


@pytest.mark.parametrize("words", [("trust", 1), ("approve", 2, "--trust")])
def test_process_that_the_agent_started_cannot_give_trust(host, words, monkeypatch):
    host.give(kata_file("push", shell("git push")))
    host.offer(kata_file("fetch", shell("git push --tags")))
    monkeypatch.setenv("HERMES_SESSION_ID", "20260101_120000_abcdef")
    assert host.error(*words).startswith("Trust is the owner's to give")
    listed = [(kata["status"], kata["trusted"]) for kata in host.kata("list")["katas"]]
    assert listed == [("candidate", False), ("active", False)]
    assert "It is trusted" in host.chat("trust push")
