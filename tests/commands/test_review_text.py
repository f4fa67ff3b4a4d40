import pytest
from routines import kata_file, shell

RESET = kata_file("start_over", shell("git status --short"), shell("git reset --hard"))


@pytest.mark.parametrize(
    ("policy", "verdict", "said"),
    [
        ("balanced", "escalate", "Step 2 asks you on every run, trusted or not"),
        ("max", "deny", "Step 2 is denied, so the kata cannot run"),
    ],
)
def test_review_says_what_the_guard_will_do_to_a_destructive_step(host, policy, verdict, said):
    host.settings["policy"] = policy
    host.approve(host.offer(RESET), "--trust")
    text, review = host.chat("review 1"), host.kata("review", 1)
    assert (said in text, "without asking" in text) == (True, False)
    assert [s["stops"] and s["stops"]["verdict"] for s in review["steps"]] == [None, verdict]
    assert review["needs_approval"]


def test_destructive_step_is_pointed_out_where_the_policy_lets_it_pass(host):
    host.settings["policy"] = "permissive"
    host.offer(RESET)
    assert "Warning: Step 2 is destructive: it " in host.chat("review 1")


def test_review_under_a_bad_policy_says_that_nothing_can_run(host):
    host.offer(kata_file("hello", shell("echo hello")))
    host.settings["policy"] = "strict"
    assert "the kata cannot run: policy is" in host.chat("review 1")


def test_review_names_trust_until_it_is_given(host):
    host.offer(kata_file("push", shell("git push")))
    assert "until `/kata approve 1 --trust`." in host.chat("review 1")
    assert "`/kata trust push` ends that." in host.chat("approve 1")
    assert "until `/kata trust 1`." in host.chat("review 1")
    host.chat("trust 1")
    assert "It is trusted, and runs without asking." in host.chat("review 1")
    assert "until `/kata approve 1 --trust`." in host.chat("edit 1 --description Pushes.")


def test_review_of_an_edit_shows_what_changed(host):
    host.give(kata_file("two", shell("echo one"), shell("echo two")))
    changed = 'Changed since version 1\n  - `2. terminal(command="echo two") [read]`\n\n'
    assert changed in host.chat("edit two --drop 2")
