"""`review --all` goes through every waiting proposal, and each decision names its version."""

import pytest
from routines import kata_file, shell, step

from kata.commands.grammar import perform
from kata.commands.verb import Door

NAMES = ("one", "two", "three", "four")


@pytest.fixture
def proposals(host):
    for name in NAMES:
        host.offer(kata_file(name, shell(f"echo {name}")))


def sit(host, *answers):
    """Return the last line, and all that was shown before. An answer may be a function."""
    shown, left = [], list(answers)

    def ask(prompt):
        answer = left.pop(0)
        return answer() if callable(answer) else answer

    door = Door(host.runtime.profile, "shell", None, None, progress=shown.append, ask=ask)
    outcome = perform(door, ["review", "--all"])
    assert left == []
    return outcome.text, "\n".join(shown)


def test_each_proposal_is_shown_in_full_and_decided(host, proposals):
    review = host.shell("review", "two")[1].strip()
    ending, shown = sit(host, "a", "", "maybe", "reject", "s", "q")
    assert ending == "Approved 1, rejected 1. Still waiting: 2."
    assert f"--- Proposal 2 of 4 ---\n\n{review}" in shown
    assert dict(host.katas()) == {
        "one": "active",
        "two": "rejected",
        "three": "candidate",
        "four": "candidate",
    }


@pytest.mark.parametrize("answer", ["a", "r"])
def test_version_that_changes_while_the_owner_reads_is_not_decided(host, proposals, answer):
    def overtaken():
        host.kata("edit", "one", "--description", "Something else.")
        return answer

    ending, shown = sit(host, overtaken, "q")
    assert ending == "Approved 0, rejected 0. Still waiting: 4."
    assert "Not decided: one has changed: version 2 is the one to judge" in shown


def test_agents_terminal_and_a_pipe_get_the_reviews_and_no_question(host, proposals, monkeypatch):
    assert [one["name"] for one in host.kata("review", "--all")["reviews"]] == list(NAMES)
    monkeypatch.setenv("HERMES_SESSION_ID", "the agent's")
    text, _ = sit(host)
    assert [name for name in NAMES if f"echo {name}" not in text] == []


@pytest.mark.parametrize("verb", ["disable", "enable", "untrust", "delete", "reject"])
def test_decision_about_another_version_is_refused(host, verb):
    host.give(kata_file("one", shell("echo one")))
    host.kata("edit", 1, "--description", "Something else.")
    host.approve(1)
    assert "version 2 is the one to judge, not version 1" in host.error(verb, 1, "--version", 1)
    assert host.katas() == [("one", "active")]


def test_discarded_edits_leave_the_proposal_as_it_was_made(host):
    host.offer(kata_file("one", shell("echo one")))
    assert "no edit to discard" in host.error("discard", 1)
    host.kata("edit", 1, "--name", "renamed")
    host.kata("edit", 1, "--description", "Something else.")
    assert host.kata("discard", 1)["pending"] == 1
    approved = host.approve(1)
    assert (approved["name"], approved["version"], approved["pending"]) == ("one", 1, None)
    assert "is no proposal" in host.error("discard", 1)


def test_default_is_removed(host):
    host.offer(kata_file("greet", shell("echo ", {"input": "word"}), inputs=["word"]))
    assert host.error("edit", 1, "--no-default", "word") == "word has no default to remove."
    host.kata("edit", 1, "--default", "word=hi")
    schema = host.kata("edit", 1, "--no-default", "word")["input_schema"]
    assert (schema["required"], "default" in schema["properties"]["word"]) == (["word"], False)


def test_runs_say_that_their_kata_is_suspended(host):
    host.give(kata_file("broken", step("read_file", path="no")))
    told = "broken is suspended, so it does not run. `hermes kata review broken` says why."
    assert [told in host.shell("run", "broken")[1] for _ in range(3)] == [False, False, True]
    assert host.shell("runs")[1].count(told) == 1
