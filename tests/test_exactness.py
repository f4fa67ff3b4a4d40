"""A kata gives exactly what its examples gave. These tests compare plain arguments themselves."""

import shlex

import pytest
from histories import call, sh, turn
from hypothesis import given, settings
from hypothesis import strategies as st
from mined import assert_runs, proposals, steps

from kata.executor import Executor
from kata.miner.mining import mine
from kata.model.run import Reply
from kata.model.spec import Rules

# Most of these are manner, or look like it, for some other tool or program.
NAMES = st.sampled_from(
    ["limit", "offset", "timeout", "background", "pty", "quiet", "count", "id", "name", "mode"]
) | st.from_regex(r"[a-z]{3,8}", fullmatch=True).filter(lambda name: name != "path")
VERBS = st.sampled_from(["set", "get", "check", "test", "list", "deploy", "frob"])
VALUES = st.sampled_from(
    [
        st.integers(2, 9999),
        st.booleans(),
        st.sampled_from(["red", "green", "dark blue"]),
        st.from_regex(r"[a-z]{2}[0-9]{3}", fullmatch=True),
    ]
)


@st.composite
def columns(draw, size):
    """One argument in each conversation: always the same, or drawn anew."""
    values = draw(VALUES)
    if draw(st.booleans()):
        return [draw(values)] * size
    return draw(st.lists(values, min_size=size, max_size=size))


@st.composite
def routines(draw):
    """Conversations with the same tools or programs, whose arguments vary in any way."""
    size = draw(st.integers(3, 6))
    made = [[] for _ in range(size)]
    for number in range(draw(st.integers(2, 3))):
        verb, is_command = draw(VERBS), draw(st.booleans())
        table = draw(st.dictionaries(NAMES, columns(size), min_size=1, max_size=3))
        for row, calls in enumerate(made):
            args = {name: values[row] for name, values in table.items()}
            if is_command and verb not in ("get", "list"):  # a lookup's options are free
                options = (f"--{name} {shlex.quote(str(value))}" for name, value in args.items())
                calls.append(sh(f"tool{number} {verb} {' '.join(options)}", "done"))
            else:
                calls.append(call(f"{verb}_thing{number}", {"done": True}, **args))
    return [
        turn(*calls, message=" ".join(str(value) for one in calls for value in one.args.values()))
        for calls in made
    ]


def plain(tool, args):
    return tool, shlex.split(args["command"]) if tool == "terminal" else repr(sorted(args.items()))


def issued(spec, example):
    """The calls of a run in which each step gets the result that the example had."""
    calls = []

    def dispatch(action):
        calls.append(plain(action.tool, action.args))
        return Reply(example.steps[action.step][action.item].result)

    assert Executor(dispatch).run(spec, example.inputs).succeeded
    return calls


def test_each_proposal_renders_each_of_its_examples():
    proposed = []

    @settings(max_examples=80)
    @given(routines())
    def check(history):
        recorded = {one.id: one for each in history for one in each.calls}
        for finding in mine(history, Rules()):
            for example in () if finding.held_back else finding.examples:
                made = [recorded[one.id] for one in example.calls]
                assert issued(finding.spec, example) == [plain(c.tool, c.args) for c in made]
                proposed.append(example)

    check()
    assert len(proposed) > 30


@pytest.mark.parametrize("name", ["limit", "offset", "timeout", "background"])
def test_what_is_manner_for_one_tool_is_a_value_for_another(name):
    def change(card, value):
        find = call("find_card", {"card_id": f"card_{card}77"}, holder=card)
        setting = call("set_card", {"ok": True}, card_id=f"card_{card}77", **{name: value})
        return turn(find, setting, message=f"Give {card} {value}")

    (spec,) = proposals(list(map(change, ["sales", "travel", "office"], [200, 5000, 350])))
    assert_runs(spec, {"holder": "events", name: 900}, change("events", 900).calls)


@pytest.mark.parametrize(
    "ways", [["pytest {}"] * 3, ["pytest -q {}", "python -m pytest {} -x", "pytest -q {} 2>&1"]]
)
def test_the_tests_before_a_push_are_those_that_the_caller_names(ways):
    history = [
        turn(sh(way.format(path), "3 passed"), sh("git push"), message=f"Test {path} and push")
        for way, path in zip(ways, ["tests/billing", "tests/auth", "lib/search"], strict=True)
    ]
    (spec,) = proposals(history)
    path = spec.inputs[0].name
    assert steps(spec) == [ways[0].format(f"{{{path}}}"), "git push"]


@pytest.mark.parametrize("checks", [("pytest", "tox", "npm test"), ("pytest -k a", "pytest --lf")])
def test_different_checks_are_not_taken_for_one(checks):
    history = [turn(sh(check, "passed"), sh("git push")) for check in [*checks, checks[0]]]
    assert proposals(history) == []


@pytest.mark.parametrize(
    ("log", "topics"),
    [
        ("{n}a1b2c3 Fix {}", ["cart total", "login page", "search box", "date picker"]),
        ("{n}a1b2c3 Fix {}", ["cart", "login", "search", "dates"]),
        ("{n}a1b2c3 fix: {}", ["cart total", "login", "the search box", "dates"]),
    ],
)
def test_a_sentence_is_not_spliced_from_the_words_of_a_result(log, topics):
    def release(number, topic):
        notes = call("write_file", {}, path="NOTES.md", content=f"- Fixed the {topic} bug\n")
        commit = sh("git log --oneline -1", log.format(topic, n=number))
        return turn(commit, notes, sh(f"git tag v1.{number}"), message=f"Release v1.{number}")

    found = proposals(list(map(release, range(4), topics)))
    assert [text for spec in found for text in steps(spec) if "Fixed" in text] == []


@pytest.mark.parametrize(
    ("listing", "names", "reference"),
    [
        ("{} running", ["a1f3", "b2e4", "c3d5"], "<step 1.output.words().0>"),
        ("{} running", ["web-app", "mail-out", "db"], "<step 1.output.words().0>"),
        ("Now serving {}", ["web", "mail", "shop"], "<step 1.output.after('Now serving')>"),
        ("{} running", ["web", "mail", "shop"], None),
    ],
)
def test_a_word_is_picked_by_its_position_only_if_it_is_a_value(listing, names, reference):
    history = [turn(sh("fleet ps", listing.format(one)), sh(f"fleet stop {one}")) for one in names]
    expected = [["fleet ps", f"fleet stop {reference}"]] if reference else []
    assert list(map(steps, proposals(history))) == expected


def test_steps_that_name_no_folder_all_act_in_the_same_one():
    usual = [turn(sh("make site"), sh("make deploy")) for _ in range(3)]
    elsewhere = turn(sh("make site"), sh("make deploy", workdir="/srv/other"))
    (finding,) = [one for one in mine([*usual, elsewhere], Rules()) if not one.held_back]
    assert {example.turn for example in finding.examples} == {one.id for one in usual}
