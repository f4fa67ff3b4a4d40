"""What the miner proposes for a history, and whether that runs as it was recorded."""

from kata.executor import Executor
from kata.miner.mining import mine
from kata.model.run import Reply
from kata.model.spec import Rules
from kata.templating.describe import describe_step
from kata.validator import validate


def proposals(turns, covered=()):
    found = [finding for finding in mine(turns, Rules(), covered) if not finding.held_back]
    for finding in found:
        checks = validate(finding.spec, finding.examples, lambda _: None, Rules())
        assert [check for check in checks if check.status != "pass"] == []
    return [finding.spec for finding in found]


def steps(spec):
    texts = (describe_step(spec, index).call for index in range(len(spec.steps)))
    return [text.removeprefix('terminal(command="').removesuffix('")') for text in texts]


def assert_runs(spec, inputs, recorded):
    left = list(recorded)

    def dispatch(action):
        assert (action.tool, action.args) == (left[0].tool, left[0].args)
        return Reply(left.pop(0).result)

    assert (Executor(dispatch).run(spec, inputs).succeeded, left) == (True, [])
