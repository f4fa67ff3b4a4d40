import pytest

from kata.executor import Executor
from kata.model.run import Reply, Status, StopError
from kata.model.spec import Effect, Input, Item, Parameter, Spec, Step

SPEC = Spec(
    "k",
    "",
    (Parameter("ids", {"type": "array"}, ""),),
    (
        Step("read", {}, Effect.READ),
        Step("write", {"id": Item()}, Effect.WRITE, each=Input("ids"), cap=3),
        Step("last", {}, Effect.READ),
    ),
)


def run(answers, done=()):
    """`answers` gives a tool's replies in turn; after them it says ok."""
    issued = []

    def dispatch(action):
        issued.append(action.tool)
        answer = (answers.get(action.tool) or ["ok"]).pop(0)
        if isinstance(answer, Exception):
            raise answer
        return Reply(answer)

    return Executor(dispatch, read_retries=1).run(SPEC, {"ids": [1, 2]}, done), issued


@pytest.mark.parametrize(
    "failure", ['{"error": "no"}', "[TOOL_ERROR] no", '{"success": false}', '{"exit_code": 2}']
)
def test_a_failed_write_is_not_retried_and_skips_the_rest(failure):
    ended, issued = run({"write": [failure]})
    assert [line.status for line in ended.steps] == [Status.OK, Status.FAILED, Status.SKIPPED]
    assert (ended.status, issued) == (Status.FAILED, ["read", "write"])


def test_a_failed_read_is_retried_once():
    ended, _ = run({"read": ['{"error": "no"}']})
    assert (ended.status, ended.steps[0].attempts) == (Status.OK, 2)
    assert run({"read": ['{"error": "no"}'] * 3})[1] == ["read", "read"]


def test_a_timed_out_read_is_not_reissued():
    ended, issued = run({"read": [StopError(Status.TIMED_OUT, "slow")]})
    assert (ended.status, issued) == (Status.TIMED_OUT, ["read"])


def test_what_is_done_is_not_issued_again():
    first, _ = run({"write": ["ok", '{"error": "no"}']})
    again, issued = run({}, [line for line in first.steps if line.status is Status.OK])
    assert (again.status, issued) == (Status.OK, ["write", "last"])
