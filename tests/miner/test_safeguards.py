import json
from dataclasses import replace

import pytest

from kata.executor import Executor
from kata.miner.safeguards import failure_end, measured
from kata.model.history import Call, Example
from kata.model.run import Reply
from kata.model.spec import Effect, FailureEnd, Reference, Shape, Spec, Step

OUTPUT = Reference(0, ("output",))
SPEC = Spec("k", "", (), (Step("get", {}, Effect.READ), Step("put", {"v": OUTPUT}, Effect.WRITE)))
RATES = '{"base": "USD", "rates": {"EUR": 0.9}}'


def printed(output, code=0, **fields):
    result = json.dumps({"output": output, "exit_code": code})
    return replace(Call("", "get", {}, result, not code, ""), **fields)


def learned(*calls):
    return measured(SPEC, [Example("", "", "", {}, ((c,), (printed(""),))) for c in calls])


def outcome(spec, output):
    run = Executor(lambda _: Reply(printed(output).result)).run(spec, {})
    return run.reason or run.status


def test_shape_is_what_every_example_had():
    spec = learned(printed(RATES), printed('{"rates": {}, "base": "GBP", "note": "new"}'))
    assert spec.steps[1].shapes == (Shape(OUTPUT, "object", ("base", "rates"), filled=True),)


@pytest.mark.parametrize(
    ("example", "output", "said"),
    [
        (RATES, '{"base": "USD", "rates": {}, "new": 1}', "ok"),
        (RATES, '{"notice": "moved"}', "lacks base, rates, which every example had"),
        (RATES, "slow down", "is text, but was a JSON object in every example"),
        (RATES, "", "is empty, which it was in no example"),
        ("a,b", "<!DOCTYPE html>", "is a web page, but was text in every example"),
        ("[1]", "[]", "is empty, which it was in no example"),
        ("0.91", "null", "is empty, which it was in no example"),
        ("a,b", "Error: no feed", "is an error message, but was text in every example"),
        ("", "", "ok"),
    ],
)
def test_value_of_another_shape_feeds_no_write(example, output, said):
    assert outcome(learned(printed(example)), output).removeprefix("<step 1.output> ") == said


def test_step_gets_three_times_what_its_slowest_example_took():
    spec = learned(printed("a", duration_ms=70_000), printed("b", duration_ms=65_000))
    assert [step.timeout_s for step in spec.steps] == [210, 0]


def test_first_page_will_do_where_it_did_in_the_examples_and_the_run_says_there_is_more():
    page = '{"latest": [1], "has_more": true}'
    assert outcome(learned(printed(page)), page).endswith("there is more")
    assert outcome(learned(printed(page.replace("true", "false"))), page).endswith("needs all")


@pytest.mark.parametrize(
    ("output", "end"),
    [
        ("nothing to commit, working tree clean", FailureEnd("nothing to commit", 1)),
        ("Permission denied, no changes were made", None),
        ("Connection refused: no updates", None),
    ],
)
def test_fault_is_never_learned_as_a_normal_end(output, end):
    assert failure_end(printed(output, 1)) == end


def test_silence_is_a_normal_end_unless_a_server_gave_no_answer():
    assert failure_end(printed("", 1, args={"command": "grep a b"})) == FailureEnd("", 1)
    assert failure_end(printed("", 7, args={"command": "curl -s https://example.com"})) is None
