import pytest

from kata.effects import classify, code_arguments, is_remote, scripts_run, shell_argument
from kata.events.lookups import is_lookup
from kata.model.spec import Effect

READ, WRITE, EXTERNAL, UNKNOWN = Effect


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("read_file", {}, READ),
        ("write_file", {}, WRITE),
        ("process", {"action": "poll"}, READ),
        ("process", {"action": "kill"}, EXTERNAL),
        ("process", {"action": ["poll"]}, EXTERNAL),
        ("terminal", {"command": "ls", "background": False}, READ),
        ("terminal", {"command": "ls", "background": True}, EXTERNAL),
        ("terminal", {}, UNKNOWN),
        ("browser_console", {}, READ),
        ("browser_console", {"expression": "1"}, UNKNOWN),
        ("execute_code", {"code": "1"}, UNKNOWN),
    ],
)
def test_a_built_in_tool_is_classed_by_its_arguments(tool, args, expected):
    assert classify(tool, args) is expected


@pytest.mark.parametrize("tool", ["get_user", "list_files", "mcp_fs_read_file", "web_other"])
def test_a_name_alone_never_makes_a_tool_a_reader(tool):
    assert classify(tool, {"action": "list"}) is UNKNOWN


@pytest.mark.parametrize(
    ("tool", "expected"), [("get_a", READ), ("get_b", WRITE), ("read_file", EXTERNAL)]
)
def test_overrides_win_by_exact_name_and_then_in_order(tool, expected):
    assert classify(tool, {}, {"get_*": READ, "*": EXTERNAL, "get_b": WRITE}) is expected


def test_arguments_that_hold_code_are_named():
    assert (shell_argument("terminal"), shell_argument("read_file")) == ("command", None)
    assert (code_arguments("execute_code"), code_arguments("read_file")) == (("code",), ())


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd app && python -u ../run.py a.py", ("run.py",)),
        ("env A=1 ./bin/go.sh && . lib.sh", ("bin/go.sh", "lib.sh")),
        ("sh < a.sh; cat b.sh | bash", ("a.sh", "b.sh")),
        ("python -m pytest tests/test_a.py::test_b -k c.d", ("tests/test_a.py",)),
        ("awk -f a.awk data", ("a.awk",)),
        ("bash -c 'node a.js'", ("a.js",)),
        ("cat a.sh; /bin/ls; python -c 'a' b.py", ()),
    ],
)
def test_scripts_run_names_the_files_that_are_executed(command, expected):
    assert scripts_run(command) == expected


@pytest.mark.parametrize(
    ("tool", "looks"),
    [
        ("get_user", True),
        ("get_release", True),
        ("search_and_fetch", True),
        ("list_users_and_groups", True),
        ("get_or_create_user", False),
        ("getOrCreateUser", False),
        ("mcp_crm_find_and_replace", False),
        ("fetch_and_frobnicate", False),
        ("read_mail_then_archive", False),
        ("list_delete", False),
        ("create_list", False),
    ],
)
def test_a_name_with_both_kinds_of_verb_is_no_lookup(tool, looks):
    assert is_lookup(tool, UNKNOWN) is looks


@pytest.mark.parametrize(
    ("tool", "action", "effect", "remote"),
    [
        ("process_manage", "poll", READ, False),
        ("cronjob_manage", "create", EXTERNAL, False),
        ("todo_list", None, WRITE, False),
        ("show_tip", None, WRITE, False),
        ("desktop_project", "list", READ, False),
        ("desktop_preview", "read", READ, True),
        ("drive_preview", "click", EXTERNAL, True),
        ("connectors__mail__list_messages", "list", UNKNOWN, True),
    ],
)
def test_tools_of_newer_hosts_have_rules(tool, action, effect, remote):
    args = {"action": action}
    assert (classify(tool, args), is_remote(tool, args)) == (effect, remote)
