from dataclasses import replace

import pytest
from histories import call, reviews, sh, syncs, turn

from kata.miner.mining import mine
from kata.miner.titles import plural
from kata.model.spec import Rules
from kata.templating.inputs import schema_tokens


def spec_of(history):
    return mine(history, Rules())[0].spec


def test_the_description_starts_with_the_purpose_and_shows_what_is_fixed():
    spec = spec_of(syncs())
    assert spec.description == (
        "Use when asked to sync notes. Runs `git add -A`, "
        'then `git commit -m "{message}"`, then `git push`. '
        "Can change more than local files. Returns every result."
    )
    assert 60 < schema_tokens(spec) < 120


def test_a_name_says_what_each_step_adds_and_what_the_first_looks_up_by():
    def account(name, size):
        ids = [f"{name}-{n}" for n in range(size)]
        found = call("find_user_by_email", {"orders": ids}, email=f"{name}@example.org")
        return turn(found, *(call("get_order_details", "ok", order_id=i) for i in ids))

    assert spec_of(map(account, "abc", (2, 3, 2))).name == "find_user_and_orders_by_email"
    assert spec_of(reviews()).name == "gh_pr_list_and_diff"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("git checkout -b {}", "branch"),
        ("gh issue list --label={}", "label"),
        ("wc -l {}.md", "path"),
        ("grep {} notes.md", "pattern"),
    ],
)
def test_a_value_in_a_command_is_named_for_its_option_or_its_looks(command, name):
    history = [turn(sh(command.format(value)), sh("date")) for value in ("red", "blue", "green")]
    assert [given.name for given in spec_of(history).inputs] == [name]


def test_without_a_shared_request_the_steps_give_the_name():
    spec = spec_of(replace(one, message="") for one in syncs())
    assert spec.name == "git_add_commit_push"
    assert spec.description.startswith("Git add, commit and push in one call. Use when you would")


def test_a_list_is_named_in_the_plural():
    words = ["match", "address", "box", "entry", "day", "order", "orders"]
    expected = ["matches", "addresses", "boxes", "entries", "days", "orders", "orders"]
    assert list(map(plural, words)) == expected
