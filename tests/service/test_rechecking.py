"""After the upgrade to database format 3, each stored kata is checked against its examples once."""

from dataclasses import replace

import pytest
from lessons import history_file, ran

from kata.model.spec import Concatenation, Constant, Reference, View
from kata.store import katas

PARTS = ("billing", "auth", "search")
TOPICS = ("cart total", "login page", "search box")


def approved(host, message, calls, values):
    requests = {value: (message.format(value), calls(value)) for value in values}
    host.kata("import", history_file(host.home.parent, requests))
    (kata,) = host.kata("list")["katas"]
    host.approve(kata["id"], "as", "ship")
    return kata["id"]


def upgrade(host, kata, index=None, **args):
    """Give a step the arguments that an older miner gave it, and mark katas as migrating does."""
    with host.runtime.profile.store.write() as db:
        version = katas.version(db, kata, 1)
        if args:
            steps = list(version.spec.steps)
            steps[index] = replace(steps[index], args={**steps[index].args, **args})
            version = replace(version, spec=replace(version.spec, steps=tuple(steps), inputs=()))
            tool = {"name": "kata_ship", "description": "", "parameters": {}}
            katas.save_version(db, kata, version, katas.summary(db, kata, 1), tool)
            examples = [replace(one, inputs={}) for one in katas.examples(db, kata, 1)]
            katas.save_examples(db, kata, 1, examples)
        db.execute("DELETE FROM turns")  # history has expired, so only the examples are left
        for mark in ("recheck_through", "revise_through"):  # as the third migration leaves them
            db.execute("INSERT INTO counters VALUES (?, ?)", (mark, kata))


@pytest.fixture
def ship(host):
    def calls(part):
        return [ran(f"pytest tests/{part}", "3 passed"), ran("git push")]

    return approved(host, "Test {} and push", calls, PARTS)


def test_a_kata_that_repeats_its_examples_stays_as_it_was(host, ship):
    upgrade(host, ship)
    assert host.katas() == [("ship", "active")]
    assert host.kata("review", "ship")["version"] == 1


def test_a_wrong_kata_goes_stale_with_the_reason_and_gets_a_revised_version(host, ship):
    upgrade(host, ship, 0, command=Constant("pytest tests/auth"))
    assert host.katas() == [("ship", "stale")]
    review = host.kata("review", "ship")
    assert review["reason"] == (
        "it does not do exactly what its examples did (example 1: step 1 gives terminal $ pytest "
        "tests/auth, where the record has terminal $ pytest tests/search)"
    )
    assert "executor_replay" in host.error("enable", "ship")
    assert host.approve("ship")["version"] == 2
    assert sorted(str(*one["inputs"].values()) for one in review["examples"]) == sorted(PARTS)


def test_a_wrong_kata_does_not_run_before_it_is_checked(host, ship):
    upgrade(host, ship, 0, command=Constant("pytest tests/auth"))
    assert "stale" in host.error("run", "ship", "--yes")
    assert host.dispatched == []


def test_a_rejected_wrong_kata_is_not_proposed_again_in_its_right_form(host, ship):
    host.kata("disable", ship)
    host.kata("reject", ship)
    upgrade(host, ship, 0, command=Constant("pytest tests/auth"))
    again = {
        f"again {part}": (f"Test {part} and push", [ran(f"pytest tests/{part}"), ran("git push")])
        for part in ("mail", "tax", "cart")
    }
    host.kata("import", history_file(host.home.parent, again))
    host.kata("mine")
    assert host.katas() == [("ship", "rejected")]


def test_a_kata_that_splices_words_goes_stale_though_it_gives_every_example(host):
    def calls(topic):
        commit = ran(f"git commit -m 'Fixed the {topic} bug'")
        return [ran("git log --oneline -1", f"1a2b3c Fix {topic}"), commit, ran("git push")]

    kata = approved(host, "Commit 'Fixed the {} bug' and push", calls, TOPICS)
    first, second = (Reference(0, ("output", View("words"), at)) for at in (2, 3))
    parts = (Constant("git commit -m 'Fixed the "), first, Constant(" "), second, Constant(" bug'"))
    upgrade(host, kata, 1, command=Concatenation(parts, "shell"))
    with host.runtime.profile.store.write() as db:
        examples = [replace(one, message="Commit") for one in katas.examples(db, kata, 1)]
        katas.save_examples(db, kata, 1, examples)
    assert host.katas() == [("ship", "stale")]
    review = host.kata("review", "ship")
    assert "0% of its examples follow from a template built without them" in review["reason"]
    assert review["version"] == 2
