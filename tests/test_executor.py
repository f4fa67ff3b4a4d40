import json

import pytest

from kata.executor import Execution, Executor
from kata.model.run import Reply, Status, StopError
from kata.model.spec import (
    Concatenation,
    Constant,
    Effect,
    EmptyEnd,
    FailureEnd,
    Input,
    Item,
    Paging,
    Parameter,
    Reference,
    Select,
    Spec,
    Step,
    View,
)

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


def test_execution_gives_one_call_at_a_time():
    execution, seen = Execution(SPEC, {"ids": [7]}), []
    while execution.pending:
        seen.append((execution.pending.tool, execution.pending.args, execution.run.status))
        execution.give(Reply("ok"))
    assert seen == [
        ("read", {}, "running"),
        ("write", {"id": 7}, "running"),
        ("last", {}, "running"),
    ]
    assert execution.run.status is Status.OK


def play(steps, *answers, **inputs):
    """The run, and every call that it issued. After the answers, each call says ok."""
    left, issued = list(answers), []

    def dispatch(action):
        issued.append(action)
        answer = left.pop(0) if left else "ok"
        if isinstance(answer, StopError):
            raise answer
        return Reply(answer if isinstance(answer, str) else json.dumps(answer))

    spec = Spec("k", "", tuple(Parameter(name, {}, "") for name in inputs), tuple(steps))
    return Executor(dispatch, read_retries=1).run(spec, inputs), issued


def source(tool="list", **args):
    return Step(tool, {name: Constant(value) for name, value in args.items()}, Effect.READ)


def taking(*path, effect=Effect.WRITE, step=0):
    return Step("use", {"value": Reference(step, path)}, effect)


def each_of(*path, effect=Effect.WRITE):
    return Step("use", {"value": Item()}, effect, each=Reference(0, path), cap=25)


def used(issued):
    return [action.args["value"] for action in issued if action.tool == "use"]


LINES = ("output", View("lines"))
CUT = {"output": "first\n... [OUTPUT TRUNCATED - 9 chars omitted out of 99 total] ...\nlast"}
PAGE = {"ids": ["a", "b"], "owner": "me", "next_cursor": "c2"}


@pytest.mark.parametrize(
    ("result", "step", "values"),
    [
        (CUT, taking("output"), None),
        (CUT, taking("output", effect=Effect.READ), None),
        (CUT, each_of(*LINES), None),
        (CUT, taking(*LINES, 0), ["first"]),
        (CUT, taking(*LINES, -1), ["last"]),
        ({"output": "port: 80\nkey: ***"}, taking("output"), None),
        ({"output": "port: 80\nkey: ***"}, taking("output", View("after", "key:")), None),
        ({"output": "port: 80\nkey: ***"}, taking("output", View("after", "port:")), ["80"]),
        (PAGE, each_of("ids"), None),
        (PAGE, taking("ids"), None),
        (PAGE, taking("ids", -1), None),
        (PAGE, taking("ids", 0), ["a"]),
        (PAGE, taking("owner"), ["me"]),
        (PAGE, each_of("ids", effect=Effect.READ), ["a", "b"]),
    ],
)
def test_only_a_value_that_the_missing_part_cannot_change_is_passed_on(result, step, values):
    ended, issued = play([source(), step], result)
    assert (ended.status, used(issued)) == (("ok", values) if values else ("unexpected", []))


def test_reads_of_one_page_say_that_there_is_more_and_feed_no_write():
    reads = [source(), each_of("ids", effect=Effect.READ)]
    said = "the result of step 1 is only part of a longer list; there is more"
    assert play(reads, PAGE)[0].reason == said
    assert play([*reads, taking(step=1)], PAGE)[0].status is Status.UNEXPECTED


def test_cursor_is_followed_to_the_last_page():
    listing = Step("list", {}, Effect.READ, paging=Paging("argument", "after"))
    pages = PAGE, {"ids": [], "next_cursor": "c3"}, {"ids": ["c"], "next_cursor": None}
    ended, issued = play([listing, each_of("ids")], *pages)
    assert [action.args for action in issued[:3]] == [{}, {"after": "c2"}, {"after": "c3"}]
    assert (ended.status, ended.reason, used(issued)) == ("ok", "", ["a", "b", "c"])


def test_last_page_need_not_repeat_the_cursors_field():
    listing = Step("list", {}, Effect.READ, paging=Paging("argument", "after"))
    assert used(play([listing, each_of("ids")], PAGE, {"ids": ["c"]})[1]) == ["a", "b", "c"]


def test_cursor_that_leads_in_a_circle_stops_the_write():
    listing = Step("list", {}, Effect.READ, paging=Paging("argument", "after"))
    ended, issued = play([listing, each_of("ids")], PAGE, PAGE, PAGE)
    assert (ended.status, len(issued)) == ("unexpected", 2)


@pytest.mark.parametrize("page", ["1|a\n2|b", "1|a\n2|b\n3|"], ids=["0.22", "0.19"])
def test_rest_of_a_long_file_is_read_for_a_step_that_needs_it(page):
    head = {"content": page, "total_lines": 3, "truncated": True, "hint": "Use offset=3 to go on"}
    rest = {"content": "3|c", "total_lines": 3, "truncated": False}
    _, issued = play([source("read_file", path="f"), taking("content")], head, rest)
    assert (issued[1].args, used(issued)) == ({"path": "f", "offset": 3}, ["a\nb\nc"])
    assert len(play([source("read_file", path="f")], head)[1]) == 1


@pytest.mark.parametrize("last", ["", "end"])
def test_last_line_that_hermes_overlooks_is_read(last):
    rows = "".join(f"{number}|x\n" for number in range(1, 501))
    head = {"content": f"{rows}501|", "total_lines": 500, "file_size": 1000 + len(last)}
    rest = {**head, "content": f"501|{last}"}
    _, issued = play([source("read_file", path="f"), taking("content")], head, rest)
    assert used(issued) == ["x\n" * 500 + last]


def test_file_that_is_not_utf8_is_not_written_back():
    run, issued = play([source("read_file"), taking("content")], {"content": "caf\ufffd"})
    assert ("not UTF-8" in run.reason, used(issued)) == (True, [])


@pytest.mark.parametrize(
    ("body", "status"), [("Not Found", "ok"), ("Unauthorized", "failed"), ("Bad Gateway", "failed")]
)
def test_lookup_never_passes_a_servers_error_over(body, status):
    fetch = source("terminal", command="curl -s https://example.com")
    run, _ = play([fetch], *[{"output": body, "exit_code": 0}] * 2)
    assert (run.status, run.reason) == (status, f"the server answered: {body}")


def test_search_for_an_input_that_matches_nothing_is_a_bad_input():
    search = Step("grep", {"for": Input("word")}, Effect.READ)
    run, _ = play([search], *[{"output": "", "exit_code": 1}] * 2, word="teh")
    assert run.status is Status.BAD_INPUT


def test_empty_page_of_a_list_that_goes_on_is_no_normal_end():
    listing = Step("list", {}, Effect.READ, ends=(EmptyEnd(("ids",)),))
    assert play([listing, each_of("ids")], {"ids": []})[0].status is Status.NOTHING_TO_DO
    assert play([listing, each_of("ids")], {**PAGE, "ids": []})[0].status is Status.UNEXPECTED


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("no changes added to commit\n\tdenied.txt", "nothing_to_do"),
        ("Permission denied, no changes were made", "failed"),
        ("Seat limit reached - no changes were made", "failed"),
        ("Already a member, no changes were made", "nothing_to_do"),
        ("no changes were made.", "nothing_to_do"),
        ("Could not reach the registry; no changes were made", "failed"),
    ],
)
def test_fault_is_never_a_normal_end(output, status):
    step = Step("terminal", {}, Effect.WRITE, ends=(FailureEnd("no changes", 1),))
    assert play([step], {"output": output, "exit_code": 1})[0].status == status


def test_error_that_a_server_sent_with_exit_code_0_fails_the_step_that_posted():
    post = Step("terminal", {"command": Constant("curl -s -d a https://example.com")})
    ended, issued = play([post, source()], {"output": '{"message": "Too many requests"}'})
    assert (ended.status, len(issued)) == ("failed", 1)


@pytest.mark.parametrize(("asked", "waits"), [(3, [0, 3]), (600, [0])])
def test_retry_waits_as_long_as_the_server_asked_or_is_left_out(asked, waits):
    _, issued = play([source()], {"error": "HTTP 429", "retry_after": asked})
    assert [action.wait_s for action in issued] == waits


def test_command_that_hermes_moved_to_the_background_stops_the_run():
    moved = {"output": "started", "exit_code": 0, "promoted_from_foreground": True}
    ended, issued = play([Step("terminal", {}), source()], moved)
    assert (ended.status, len(issued)) == ("timed_out", 1)


@pytest.mark.parametrize(
    ("printed", "values"),
    [('plain.md\n"caf\\303\\251 menu.md"', ["plain.md", "café menu.md"]), ('"tab\\t.md"', [])],
)
def test_name_in_gits_quoting_is_read_or_stops_the_run(printed, values):
    names = source("terminal", command="git diff --name-only")
    ended, issued = play([names, each_of(*LINES)], {"output": printed})
    assert (used(issued), ended.succeeded) == (values, bool(values))


DEAD = {"error": "HTTP 503"}


def test_loop_of_reads_goes_on_and_names_what_failed_but_no_write_follows():
    steps = [source(), each_of(effect=Effect.READ), source("other"), Step("deploy", {})]
    ended, issued = play(steps, ["a", "b", "c"], "ok", DEAD, DEAD)
    assert [action.args.get("value", action.tool) for action in issued] == [
        "list",
        *"abbc",
        "other",
    ]
    assert (ended.status, ended.reason) == ("partial", "step 2, item 2 failed: HTTP 503")


def test_loop_of_reads_in_which_all_fail_has_failed():
    assert play([source(), each_of(effect=Effect.READ)], ["a"], DEAD, DEAD)[0].status == "failed"


def test_second_timeout_ends_a_loop_of_reads():
    slow = StopError(Status.TIMED_OUT, "slow", issued=True)
    ended, issued = play([source(), each_of(effect=Effect.READ)], [*"abcd"], slow, "ok", slow)
    assert (ended.status, used(issued)) == ("timed_out", [*"abc"])


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("pathspec 'mian' did not match any file", "bad_input"),
        ("The requested URL returned error: 404", "bad_input"),
        ("The requested URL returned error: 503", "failed"),
        ("mian: Permission denied", "failed"),
        ("./switch: No such file or directory", "failed"),
    ],
)
def test_failure_that_the_input_caused_is_a_bad_input(said, status):
    command = Concatenation((Constant("./switch "), Input("branch")), "shell")
    step = Step("terminal", {"command": command})
    assert play([step], {"output": said, "exit_code": 1}, branch="mian")[0].status == status


def test_input_that_finds_nothing_is_a_bad_input():
    search = Step("search", {"for": Input("name")}, Effect.READ)
    assert play([search, taking(0)], [], name="tpyo")[0].status == "bad_input"
    assert play([source(), taking(Select((), "name"))], ["a"], name="b")[0].status == "bad_input"
    assert play([source(), taking(0)], [])[0].status == "unexpected"


@pytest.mark.parametrize(("code", "status"), [(22, "bad_input"), (7, "failed")])
def test_silent_refusal_of_an_address_with_an_input_is_put_down_to_the_input(code, status):
    command = Concatenation((Constant("curl -sf https://example.com/"), Input("city")), "shell")
    fetch = Step("terminal", {"command": command}, Effect.READ)
    assert play([fetch], *[{"output": "", "exit_code": code}] * 2, city="olso")[0].status == status
