from dataclasses import replace

import pytest
from histories import nothing_to_sync, pull_requests, reviews, sh, syncs, todos

from kata import validator
from kata.miner.mining import mine
from kata.model.rule import JobRule
from kata.model.run import Reply
from kata.model.spec import (
    Constant,
    Effect,
    Expectation,
    FailureEnd,
    Input,
    Parameter,
    Reference,
    Rules,
    Select,
    Spec,
    Step,
)
from kata.validator import validate

RULES = Rules()
TODO, SYNC, REVIEW = (
    mine(history, RULES)[0]
    for history in (todos(), [*syncs(), nothing_to_sync()], [*reviews(), pull_requests()])
)


def having(status, spec, examples, tools=lambda _: None, mined=True):
    checks = validate(spec, examples, tools, RULES, mined=mined)
    return {check.name: check.detail for check in checks if check.status == status}


def changed(finding, index, **changes):
    steps = list(finding.spec.steps)
    steps[index] = replace(steps[index], **changes)
    return having("fail", replace(finding.spec, steps=tuple(steps)), finding.examples)


@pytest.mark.parametrize("finding", [TODO, SYNC, REVIEW])
def test_a_proposal_passes_all_twelve_in_the_spec_s_order(finding):
    assert list(having("pass", finding.spec, finding.examples)) == [
        "replay_matches_recorded",
        "holdout_fit",
        "executor_replay",
        "failure_handling",
        "timeout_handling",
        "input_schema",
        "output_schema",
        "no_secrets",
        "tools_available",
        "compilable_tools",
        "recorded_examples",
        "side_effects",
    ]


def test_replay_fails_where_a_step_gives_other_arguments():
    failed = changed(TODO, 1, args={"path": Constant("other.py")})
    assert (
        failed["replay_matches_recorded"] == "step 2 does not give the recorded calls of example 1"
    )


def test_holdout_rebuilds_the_template_without_each_example():
    """From two searches for the same name, nobody would learn that the name is an input."""
    ann, bob, _ = TODO.examples
    examples = [ann, replace(ann, conversation="another"), bob]
    assert having("fail", TODO.spec, examples) == {
        "holdout_fit": "67% of its examples follow from a template built without them; 90% must"
    }


def test_executor_replay_fails_where_the_recorded_inputs_give_other_calls():
    examples = [*TODO.examples[:2], replace(TODO.examples[2], inputs={"pattern": "zed"})]
    assert having("fail", TODO.spec, examples)["executor_replay"] == (
        'example 3: step 1 gives search_files(pattern="TODO(zed)", path="src"), '
        'where the record has search_files(pattern="TODO(ann)", path="src")'
    )


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"cap": 4}, "has 5 items, and step 2 repeats at most 4 times"),
        ({"expects": (Expectation(Reference(0, ("output",)), "number"),)}, "it is of type string"),
    ],
)
def test_executor_replay_covers_caps_and_expectations(changes, problem):
    assert changed(REVIEW, 1, **changes)["executor_replay"].endswith(problem)


def test_executor_replay_covers_selections():
    path = Reference(0, ("matches", Select(("content",), "pattern"), "path"))
    assert "no item has the content" in changed(TODO, 1, args={"path": path})["executor_replay"]


def test_failure_handling_fails_where_a_normal_end_would_swallow_any_error():
    assert changed(SYNC, 1, ends=(FailureEnd("e"),))["failure_handling"].startswith(
        "an error in step 2 ends the run as nothing_to_do"
    )


def test_timeout_handling_fails_where_a_hang_does_not_stop_the_run(monkeypatch):
    monkeypatch.setattr(validator, "timed", lambda *_: lambda _: Reply("{}"))
    assert list(having("fail", SYNC.spec, SYNC.examples)) == ["timeout_handling"]


def test_input_schema_fails_on_a_wrong_type_or_an_unused_input():
    (given,) = TODO.spec.inputs
    wrong = replace(TODO.spec, inputs=(replace(given, schema={"type": "integer"}),))
    assert having("fail", wrong, TODO.examples)["input_schema"].startswith(
        "recorded data is refused"
    )
    unused = replace(TODO.spec, inputs=(given, Parameter("spare", {}, "", required=False)))
    assert having("fail", unused, TODO.examples) == {"input_schema": "no step uses the input spare"}


def test_output_schema_fails_where_the_report_lacks_a_field(monkeypatch):
    monkeypatch.setattr(validator, "report", lambda *_: '{"kata": "x", "status": "ok", "run": 1}')
    assert having("fail", TODO.spec, TODO.examples) == {
        "output_schema": "the result.steps is missing"
    }


@pytest.mark.parametrize("secret", ["[REDACTED:token]", "ghp_" + "a1B2" * 9])
def test_no_secrets_fails_on_a_mask_or_a_credential(secret):
    failed = changed(SYNC, 2, args={"command": Constant(f"git push {secret}")})
    assert failed["no_secrets"].startswith("step 3 h")


def test_tools_available_fails_with_the_host_s_reason_and_is_skipped_without_a_registry():
    gone = {"read_file": "read_file is gone"}.get
    assert having("fail", TODO.spec, TODO.examples, gone) == {
        "tools_available": "read_file is gone"
    }
    assert list(having("skipped", TODO.spec, TODO.examples, None)) == ["tools_available"]


@pytest.mark.parametrize(
    "tool", ["memory", "todo", "session_search", "delegate_task", "clarify", "kata_x"]
)
def test_compilable_tools_refuses_what_cannot_be_dispatched(tool):
    assert changed(TODO, 1, tool=tool)["compilable_tools"].startswith(f"{tool} cannot be a step")


def test_compilable_tools_refuses_a_value_as_code_and_a_forward_reference():
    as_code = changed(SYNC, 1, args={"command": Input("message")})
    assert as_code["compilable_tools"] == "step 2 would run {message} as code"
    forward = changed(TODO, 1, args={"path": Reference(2, ())})
    assert forward["compilable_tools"].startswith("steps[1].args.path.step must be")


def test_recorded_examples_fails_with_too_few_conversations():
    examples = [replace(example, conversation="one") for example in TODO.examples]
    assert having("fail", TODO.spec, examples) == {
        "recorded_examples": "examples from 1 conversation; it needs 3"
    }


def test_side_effects_fails_where_a_step_understates_its_effect():
    assert changed(SYNC, 2, effect=Effect.WRITE) == {
        "side_effects": "step 3 is declared write, but is external"
    }


@pytest.mark.parametrize("finding", [TODO, SYNC, REVIEW])
def test_without_examples_only_what_needs_them_is_skipped(finding):
    assert having("fail", finding.spec, [], mined=False) == {}
    assert list(having("skipped", finding.spec, [], mined=False)) == [
        "replay_matches_recorded",
        "holdout_fit",
        "executor_replay",
        "recorded_examples",
    ]


def test_a_job_with_no_steps_fails_no_check():
    spec = Spec("remind", "Remind.", (), (), job_rule=JobRule("job", "words"))
    examples = [replace(example, inputs={}, steps=()) for example in TODO.examples]
    assert having("fail", spec, examples) == {}


def test_a_job_s_step_may_stay_where_an_earlier_step_s_cd_left_it():
    commands = ("git pull", "cd /srv && make", "make deploy")
    steps = tuple(Step("terminal", {"command": Constant(command)}) for command in commands)
    made = [sh("git pull"), sh("make", workdir="/srv"), sh("make deploy", workdir="/srv")]
    calls = tuple((replace(one, folder="/home/ann"),) for one in made)
    examples = [replace(example, inputs={}, steps=calls) for example in TODO.examples]
    spec = Spec("ship", "Ship.", (), steps, job_rule=JobRule("job", "words"))
    assert having("fail", spec, examples) == {}
