"""Hosts that differ, and what Hermes's catalog asks of a plugin."""

import json
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from rig import ROOT
from routines import kata_file, shell, step

from kata.host import context
from kata.service.lifecycle import offering
from scripts.standin_tools import tool


def test_isolated_kata_refuses_every_step_with_the_reason(host, monkeypatch):
    host.give(kata_file("mark", shell("touch marked")))
    monkeypatch.setenv("HERMES_PLUGIN_HOST_PROCESS", "1")
    assert host.use("mark")["error"].startswith("plugins.isolation is host")
    assert host.dispatched == []
    assert "in_process" in host.kata("doctor", status=1)["checks"][0]["fix"]
    assert "Warning: plugins.isolation is host" in host.chat("status")


def test_isolated_kata_tells_its_news_without_calling_other_plugins(host, monkeypatch, caplog):
    offering.leave_news(host.runtime.profile, "test", "There is news.")
    monkeypatch.setenv("HERMES_PLUGIN_HOST_PROCESS", "1")
    monkeypatch.delattr(sys.modules["hermes_cli.plugins"], "invoke_hook")
    reply = SimpleNamespace(tool_calls=[SimpleNamespace(id="c", name="terminal")])
    host.fire("post_api_request", session_id="s", assistant_message=reply)
    assert (host.told(), caplog.text) == ("[Kata] There is news.", "")


@pytest.mark.parametrize(
    ("verdict", "answer", "status"),
    [(None, True, "ok"), (None, False, "denied"), ({"action": "block"}, True, "denied")],
)
def test_hook_returns_before_a_slow_guard_and_the_handler_hears_it_out(
    host, monkeypatch, verdict, answer, status
):
    host.tools["send"] = tool("send", lambda: "sent")
    host.give(kata_file("notify", step("send")))
    host.answer = lambda question: answer
    plugins = sys.modules["hermes_cli.plugins"]
    monkeypatch.setattr(plugins, "_resolve_hook_callback_timeout", lambda: 0.1, raising=False)
    returned, waited_out = threading.Event(), []

    def slow(tool_name, **_):
        if tool_name == "kata_notify":  # Hermes has come to the next plugin
            return returned.set()
        waited_out.append(not returned.wait(10))
        return verdict

    host.hooks["pre_tool_call"].append(slow)

    assert host.use("notify")["status"] == status
    assert set(waited_out) == {False}
    assert (len(host.questions), len(host.dispatched)) == (verdict is None, status == "ok")


@pytest.mark.parametrize(
    ("refusal", "issued"),
    [
        ("a.txt exists but this task has not read it", ["write_file", "read_file", "write_file"]),
        ("a.txt was modified since you last read it", ["write_file"]),
    ],
)
def test_write_that_wants_a_read_first_gets_one_unless_the_file_changed(host, refusal, issued):
    (host.folder / "a.txt").write_text("old")
    schema, write = host.tools["write_file"]

    def careful(args, **_):
        is_read = any(name == "read_file" for name, _ in host.dispatched)
        blocked = json.dumps({"error": refusal, "stale_write_blocked": True})
        return write(args) if is_read else blocked

    host.tools["write_file"] = (schema, careful)
    host.give(kata_file("save", step("write_file", path="a.txt", content="new")))
    host.use("save")
    assert [name for name, _ in host.dispatched] == issued
    assert (host.folder / "a.txt").read_text() == ("new" if len(issued) > 1 else "old")


def test_hermes_under_one_package_is_found_whether_or_not_it_is_loaded(tmp_path, monkeypatch):
    (package := tmp_path / "hermes_agent").mkdir()
    (package / "moved.py").write_text("name = 'nested'")
    monkeypatch.syspath_prepend(tmp_path)
    try:
        assert context.loaded("moved", "name") is None
        assert context.optional("moved", "name") == context.loaded("moved", "name") == "nested"
    finally:
        del sys.modules["hermes_agent"], sys.modules["hermes_agent.moved"]


def test_toolset_exists_before_the_first_kata_but_shows_the_model_nothing(host):
    offered = [one["function"]["name"] for one in host.converse("Hi", []).requests[0]["tools"]]
    assert ("kata" in host.tools, "kata" in offered) == (True, False)


def test_manifest_declares_what_is_registered_and_the_oldest_hermes(host):
    yaml = pytest.importorskip("yaml")  # it comes with Hermes
    manifest = yaml.safe_load((ROOT / "plugin.yaml").read_text())
    declared = {*manifest["provides_hooks"], *manifest["provides_middleware"]}
    assert declared == set(host.hooks) - {"unload"}
    oldest = manifest["requires_hermes"].removeprefix(">=")
    assert f"hermes-agent[anthropic,web]=={oldest}" in (ROOT / "requirements-dev.txt").read_text()


def test_repository_holds_no_archive_or_binary_but_pictures():
    listed = subprocess.run(["git", "ls-files", "--eol"], cwd=ROOT, capture_output=True, text=True)
    if listed.returncode:
        pytest.skip("this is no clone")
    binary = [line.split("\t")[1] for line in listed.stdout.splitlines() if "i/-text" in line]
    assert [name for name in binary if not name.endswith(".png")] == []
