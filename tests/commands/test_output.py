"""`run --output`, which a job with no agent delivers as it is."""

import pytest
from routines import kata_file, shell, step

EACH_LINE = {"each": {"step": 1, "path": ["output", {"as": "lines"}]}, "cap": 5}
ECHO_ITEM = {**shell("echo got ", {"item": []}), **EACH_LINE}
NO_MATCH = {**shell("echo none; exit 1"), "ends": [{"says": "none", "exit_code": 1}]}


@pytest.mark.parametrize(
    ("steps", "printed"),
    [
        ([shell("echo first"), shell(r"printf 'a\r\n  b\n'")], "a\n  b\n"),
        ([step("read_file", path="src/login.py")], "# TODO auth\npass\n"),
        ([shell(r"printf 'a\nb'"), ECHO_ITEM], "got a\ngot b\n"),
        ([shell("echo MEDIA:/tmp/notes")], "MEDIA :/tmp/notes\n"),
        ([shell("echo first"), shell("true")], ""),
        ([shell("true"), ECHO_ITEM], ""),
        ([NO_MATCH, shell("echo never")], ""),
    ],
    ids=["last", "file", "loop", "directive", "no-output", "empty-loop", "nothing-to-do"],
)
def test_only_the_last_steps_output_is_printed(host, steps, printed):
    host.give(kata_file("job", *steps))
    assert host.shell("run", "job", "--output") == (0, printed, "")


def test_step_that_the_caller_left_out_is_not_the_last(host):
    document = kata_file("job", shell("echo short"), {**shell("echo long"), "when": "more"})
    switch = {"name": "more", "description": "More.", "schema": {"type": "boolean"}}
    host.give({**document, "inputs": [{**switch, "required": False}]})
    assert host.shell("run", "job", "more=false", "--output") == (0, "short\n", "")


def test_failure_is_never_silent_and_never_passes_for_output(host):
    host.give(kata_file("job", shell("echo first"), shell("cat absent")))
    status, out, err = host.shell("run", "job", "--output")
    assert (status, out, "Run 1 of job: failed: exit code 1" in err) == (1, "", True)
    (host.folder / "absent").write_text("here now\n")
    assert host.shell("resume", "1", "--output") == (0, "here now\n", "")


def test_remark_on_a_run_that_went_well_goes_beside_the_output(host):
    page = """{"items": [1], "has_more": true}"""
    host.give(kata_file("job", shell(f"echo '{page}'")))
    status, out, err = host.shell("run", "job", "--output")
    assert (status, out, err.endswith("there is more\n")) == (0, page + "\n", True)


def test_resume_is_offered_only_where_it_can_help(host):
    (name,) = host.teach()[0]["inputs"]
    host.approve(1)
    host.give(kata_file("job", shell("echo first"), shell("cat absent")))
    assert "resume 1" in host.shell("run", "job")[1]
    status, out, _ = host.shell("run", "1", f"{name}=absent")
    assert (status, "bad input" in out, "resume" in out) == (1, True, False)
