"""Lookups that follow a call only at times become optional steps of one kata."""

from dataclasses import replace

import pytest
from histories import call, sh, turn
from lessons import history_file, ran
from mined import assert_runs, proposals
from routines import kata_file, shell, step

from kata.executor import Executor
from kata.miner.backtest import replay
from kata.miner.findings import signature
from kata.miner.mining import mine
from kata.model.run import Reply
from kata.model.spec import Rules
from kata.templating.describe import describe_step
from kata.templating.inputs import input_schema


def server(number, *lookups):
    name, host = f"shop{number}", f"h{number}07"
    asked = (call(tool, {"level": number}, host_id=host) for tool in lookups)
    return turn(call("find_server", {"host_id": host}, name=name), *asked, message=f"Is {name} ok?")


def servers(*subsets):
    return [server(number, *lookups) for number, lookups in enumerate(subsets * 3)]


LOAD, DISK = "get_load", "get_disk_space"
MIXED = servers([LOAD], [DISK], [LOAD, DISK])


@pytest.fixture(scope="module")
def spec():
    (only,) = proposals(MIXED)
    return only


def test_one_kata_has_a_switch_for_each_lookup(spec):
    assert (spec.name, spec.tools) == ("find_server_load_disk_space", ("find_server", LOAD, DISK))
    schema = input_schema(spec)
    assert (list(schema["properties"]), schema["required"]) == (
        ["name", "with_load", "with_disk_space"],
        ["name"],
    )
    assert describe_step(spec, 1).notes[0] == "Left out if {with_load} is false."
    assert replay([spec], MIXED)["saved"] == 12


@pytest.mark.parametrize(
    ("switches", "lookups"),
    [
        ({}, [LOAD, DISK]),
        ({"with_load": True, "with_disk_space": None}, [LOAD, DISK]),
        ({"with_load": False}, [DISK]),
        ({"with_load": "False", "with_disk_space": False}, []),
    ],
)
def test_only_false_leaves_a_step_out(spec, switches, lookups):
    assert_runs(spec, {"name": "shop99", **switches}, server(99, *lookups).calls)


def test_a_step_that_was_left_out_says_so(spec):
    run = Executor(lambda _: Reply('{"host_id": "h1"}')).run(
        spec, {"name": "a", "with_load": False}
    )
    assert [(line.attempts, line.reason) for line in run.steps] == [
        (1, ""),
        (0, "left out, as asked"),
        (1, ""),
    ]


def test_a_lookup_that_nearly_always_follows_is_not_optional():
    (found,) = proposals([*servers([LOAD, DISK]), server(7, LOAD)])
    assert [one.when for one in found.steps] == [None, None, None]


def test_lookups_that_never_come_together_still_share_one_schema():
    (found,) = proposals(servers([LOAD], [DISK]))
    assert {one.tool for one in found.steps if one.when} == {LOAD, DISK}


def test_neither_it_nor_a_special_case_is_recommended_where_schemas_cost_too_much():
    chatter = [turn(message="Hello") for _ in range(5000)]
    found = [one for one in mine([*MIXED, *chatter], Rules()) if not one.held_back]
    assert {one.is_recommended for one in found} == {False}
    assert [step.when for one in found for step in one.spec.steps if step.when] == []


def test_a_step_that_acts_is_never_mined_as_optional():
    found = proposals(servers([LOAD], [LOAD, "restart_host"], [LOAD, DISK]))
    assert {one.tool for spec in found for one in spec.steps if one.when} == {DISK}


def test_a_lookup_with_a_value_of_its_own_is_not_optional():
    def status(number, *more):
        return turn(sh("git status"), sh("git diff"), *more, message=f"Look at notes{number}.md")

    turns = [status(n, *[sh(f"cat notes{n}.md")] * (n % 2)) for n in range(8)]
    assert [one for spec in proposals(turns) for one in spec.steps if one.when] == []


def test_more_options_revise_a_kata_and_do_not_double_it(spec):
    shorter = replace(spec, steps=spec.steps[:2], inputs=spec.inputs[:2])
    assert signature(shorter) == signature(spec)
    findings = mine(MIXED, Rules(), [shorter])
    assert [f.spec.name for f in findings if not f.held_back] == []
    assert [f.tools for f in findings if f.examples] == [spec.tools]


def test_rare_options_are_among_the_examples():
    turns = [*servers([LOAD, DISK]), *(server(number, LOAD) for number in range(10, 40))]
    (found,) = [finding for finding in mine(turns, Rules()) if not finding.held_back]
    assert (len(found.examples), sum(bool(e.steps[2]) for e in found.examples)) == (12, 1)


def test_a_rejected_kata_stays_away_in_every_form(host):
    requests = {
        one.conversation: (one.message, [(c.tool, c.args, c.result) for c in one.calls])
        for one in MIXED
    }
    host.kata("import", history_file(host.home.parent, requests))
    (kata,) = host.kata("list")["katas"]
    assert host.kata("review", kata["id"])["warnings"] == []
    host.kata("reject", kata["id"])
    host.kata("mine")
    assert host.katas() == [(kata["name"], "rejected")]


def test_what_is_left_out_is_neither_issued_nor_asked_about(host):
    first = {"step": 2, "path": ["output"]}
    steps = (
        step("read_file", path="src/login.py"),
        {**shell("./report.sh"), "when": "with_report"},
        shell("echo ", first),
    )
    document = kata_file("look", *steps)
    document["inputs"] = [{"name": "with_report", "schema": {"type": "boolean"}, "required": False}]
    host.give(document)
    assert host.use("look", with_report=False)["status"] == "ok"
    assert ([tool for tool, _ in host.dispatched], host.questions) == (["read_file"], [])
    assert "BLOCKED" in host.use("look")["error"]
    assert "./report.sh" in host.questions[0][0]
    assert host.kata("review", "look")["steps"][2]["notes"] == [
        "Left out if {with_report} is false."
    ]
    assert "2. ok: terminal (left out, as asked)" in host.shell("run", "look", "with_report=no")[1]


def test_what_a_kata_with_options_overtakes_leaves_the_lists(host):
    def look(*commands):
        return "How do we stand?", [ran(f"git {command}") for command in ("status", *commands)]

    for number, ways in enumerate([[["diff"], ["diff", "log"], ["log"]]] * 3):
        requests = {f"{number}-{at}": look(*way) for at, way in enumerate(ways)}
        host.kata("import", history_file(host.home.parent, requests))
        katas, seen = host.kata("list")["katas"], host.kata("why")["routines"]
        if not number:
            assert [routine["steps"] for routine in seen] == [
                ["git status", "git diff"],
                ["git status", "git log"],
            ]
    assert ([kata["inputs"] for kata in katas], seen) == ([["with_diff", "with_log"]], [])
