"""The tools under an active kata change, or go."""

import sys

import pytest
from routines import kata_file, shell, step

from scripts.standin_tools import tool

SHOW = kata_file("show", step("read_file", path={"input": "path"}), inputs=["path"])
NOTE = kata_file("note", step("mcp__my_notes__get"))


def after_a_turn(host):
    host.converse("Hello", [])
    host.settle()
    return [(kata["status"], kata["reason"] or None) for kata in host.kata("list")["katas"]]


def change_schema(host, name, *required, **optional):
    host.tools[name] = (tool(name, str, *required, **optional)[0], host.tools[name][1])


@pytest.fixture
def notes(host):
    """The schema of an MCP server's one tool, which the kata `note` calls."""
    host.config["mcp_servers"] = {"my-notes": {"command": "notes"}}
    host.settings["tool_effects"] = {"mcp__my_notes__*": "read"}
    host.tools["mcp__my_notes__get"] = schema, _ = tool("mcp__my_notes__get", lambda: "a note")
    host.give(NOTE)
    return schema


def test_schema_that_still_takes_the_calls_changes_nothing_for_the_owner(host):
    host.give(SHOW)
    change_schema(host, "read_file", "path", limit="integer")

    assert host.use("show", path="src/login.py")["status"] == "ok"

    assert (after_a_turn(host), host.told()) == ([("active", None)], "")
    assert host.kata("list")["katas"][0]["pending"] is None


@pytest.mark.parametrize(
    ("required", "optional", "fault"),
    [
        (["path", "mode"], {}, "read_file now needs the argument mode"),
        ([], {"file": "string"}, "read_file takes no argument named path"),
        ([], {"path": "integer"}, "read_file no longer takes such a value for path"),
    ],
)
def test_schema_that_refuses_the_calls_makes_it_stale(host, required, optional, fault):
    host.teach()
    host.approve(1, "as", "todo")
    change_schema(host, "read_file", *required, **optional)

    assert after_a_turn(host) == [("stale", f"a tool's schema changed: {fault}")]
    assert fault in host.told()
    assert fault in host.error("approve", "todo")


def test_schema_that_changes_within_a_turn_stops_the_run_before_step_one(host):
    host.give(SHOW)
    host.converse("Hello", [], session="s")
    change_schema(host, "read_file", "file")
    assert "show is stale" in host.dispatch("kata_show", {"path": "x"}, session_id="s")
    assert host.dispatched == []


def test_tool_that_its_server_renamed_makes_it_stale_until_it_is_back(host, notes):
    old = host.tools.pop("mcp__my_notes__get")
    host.tools["mcp__my_notes__fetch"] = tool("mcp__my_notes__fetch", str)
    reason = "this Hermes no longer has the tool mcp__my_notes__get"

    assert after_a_turn(host) == [("stale", reason)]
    assert host.told() == f"[Kata] The kata note is stale: {reason} (/kata review 1)."
    assert "kata_note" not in host.tools

    host.tools["mcp__my_notes__get"] = old
    host.chat("enable note")
    assert host.use("note")["status"] == "ok"


def test_server_that_is_down_has_lost_no_tool_but_one_that_was_removed_has(host, notes):
    del host.tools["mcp__my_notes__get"]
    assert after_a_turn(host) == [("active", None)]
    host.config["mcp_servers"].clear()
    assert after_a_turn(host)[0][0] == "stale"


def test_process_that_has_not_loaded_its_tools_misses_none(host, monkeypatch):
    host.give(SHOW)
    del host.tools["read_file"]
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "model_tools")
        host.fire("pre_llm_call", session_id="s", user_message="Hello")
        host.settle()
    assert "kata_show" in host.tools
    assert after_a_turn(host)[0][0] == "stale"


def test_tool_that_hermes_renamed_is_called_by_its_new_name(host):
    host.tools["process"] = tool("process", lambda action: "old", "action")
    host.give(kata_file("jobs", step("process", action="list"), shell("echo done")))
    del host.tools["process"]
    host.tools["process_manage"] = tool("process_manage", lambda action: "new", "action")

    assert host.use("jobs")["steps"][0]["result"] == "new"
    assert after_a_turn(host) == [("active", None)]


def test_patch_keeps_its_mode_on_a_host_that_does_not_list_it(host):
    host.tools["patch"] = tool("patch", lambda mode, path: mode, "mode", "path")
    host.give(kata_file("mend", step("patch", mode="replace", path="a.txt")))
    change_schema(host, "patch", "path")
    assert after_a_turn(host) == [("active", None)]


def test_changed_mcp_description_asks_until_its_revision_is_approved(host, notes):
    notes["description"] = "Gets the latest note."
    assert "error" in host.use("note")
    assert after_a_turn(host)[0][0] == "active"

    shown = host.kata("review", "note")
    assert shown["version"] == 2
    assert shown["warnings"][-1].endswith("It now says: `Gets the latest note.`")
    host.approve("note")
    assert (host.use("note")["status"], len(host.questions)) == ("ok", 1)
