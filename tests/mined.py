"""What the miner proposes for a history, and whether that runs as it was recorded."""

from kata.executor import Executor
from kata.miner import Rules, mine
from kata.model.run import Reply
from kata.validator import validate


def proposals(turns, covered=()):
    found = [finding for finding in mine(turns, Rules(), covered) if not finding.held_back]
    for finding in found:
        checks = validate(finding.spec, finding.examples, lambda _: None, Rules(), fit=finding.fit)
        assert [check for check in checks if check.status != "pass"] == []
    return [finding.spec for finding in found]


def assert_runs(spec, inputs, recorded):
    left = list(recorded)

    def dispatch(action):
        assert (action.tool, action.args) == (left[0].tool, left[0].args)
        return Reply(left.pop(0).result)

    assert (Executor(dispatch).run(spec, inputs).succeeded, left) == (True, [])
