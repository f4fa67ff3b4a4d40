import pytest
from histories import call, pull_requests, sh, sync, todo, turn

from kata.miner.one_turn import learn
from kata.model.errors import InvalidError
from kata.model.spec import Rules
from kata.templating.describe import describe_step
from kata.validator import validate


def calls(one, context=()):
    finding = learn(one, Rules(), context)
    checks = validate(finding.spec, finding.examples, None, Rules(), mined=False)
    assert (finding.held_back, [c for c in checks if c.status == "fail"]) == (None, [])
    return [describe_step(finding.spec, i).call for i in range(len(finding.spec.steps))]


def test_what_the_user_said_is_an_input_and_what_a_result_gave_is_a_reference():
    assert calls(todo("ann", message="What has ann left?")) == [
        'search_files(pattern="TODO({pattern})", path="src")',
        "read_file(path=<step 1.matches.0.path>)",
        'terminal(command="wc -l <step 1.matches.0.path>")',
    ]


def test_an_earlier_message_counts_as_said():
    earlier = turn(message="Call it Weekly notes")
    assert (
        calls(sync("Weekly notes"), [earlier])[1]
        == 'terminal(command="git commit -m \\"{message}\\"")'
    )
    assert calls(sync("Weekly notes"))[1] == 'terminal(command="git commit -m \\"Weekly notes\\"")'


def test_one_example_is_enough_for_a_loop():
    assert calls(pull_requests(101, 102))[1] == 'terminal(command="gh pr diff <item.number>")'


def test_it_stops_before_what_the_model_wrote():
    summary = call("post", "ok", text="Mostly about giraffes")
    assert len(calls(turn(sh("git pull"), sh("cat a.md", "giraffes"), summary))) == 2


@pytest.mark.parametrize("done", [[], [sh("ls")], [sh("make", "no", 2), sh("ls")]])
def test_a_turn_without_a_routine_says_so(done):
    with pytest.raises(InvalidError, match="holds no routine"):
        learn(turn(*done), Rules())
