"""The guards under `hooks:` in config.yaml, which Hermes loads only where an agent starts."""

from routines import kata_file, shell

GUARD = """grep -q ledger && echo '{"action": "block", "message": "The ledger is read-only."}'"""


def test_run_from_the_shell_meets_them_before_step_one(hermes):
    (guard := hermes.home / "guard.sh").write_text(f"{GUARD}\nexit 0\n")
    hermes.configure(hooks={"pre_tool_call": [{"matcher": "terminal", "command": f"sh {guard}"}]})
    hermes.env["HERMES_ACCEPT_HOOKS"] = "1"
    hermes.give(kata_file("mark", shell("touch diary"), shell("touch ledger")))

    report = hermes.kata("run", "mark", "--yes", status=1)

    assert [line["status"] for line in report["steps"]] == ["skipped", "denied"]
    assert report["reason"] == "another plugin blocks it: The ledger is read-only."
    assert list(hermes.folder.iterdir()) == []
