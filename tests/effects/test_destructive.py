"""Every command here, and in commands/, is a string to classify. None is ever run."""

from pathlib import Path

import pytest

from kata.effects import Danger, dangers

COMMANDS = Path(__file__).parent / "commands"
SECTIONS = {
    block.splitlines()[0].strip("[]"): block.splitlines()[1:]
    for block in (COMMANDS / "destructive.txt").read_text("utf-8").split("\n\n")
}


def kinds(tool, **args):
    return [danger.kind for danger in dangers(tool, args)]


@pytest.mark.parametrize("kind", SECTIONS)
def test_destructive_commands_are_found_by_kind(kind):
    assert [line for line in SECTIONS[kind] if kind not in kinds("terminal", command=line)] == []


@pytest.mark.parametrize("label", ["read", "write", "external", "unknown"])
def test_ordinary_commands_and_near_misses_are_not_destructive(label):
    lines = (COMMANDS / f"{label}.txt").read_text("utf-8").splitlines()
    assert [line for line in lines if kinds("terminal", command=line)] == []


def test_a_destructive_command_is_harmless_as_text():
    texts = [f"cat > notes.md <<'END'\n{line}\nEND" for part in SECTIONS.values() for line in part]
    assert [text for text in texts if kinds("terminal", command=text)] == []


@pytest.mark.parametrize(
    ("command", "kind", "reason"),
    [
        ("cd /usr && rm -r lib", "delete", "deletes system files or stored data (/usr/lib)"),
        ('rm -r "$OUT"/*', "delete", "deletes from the root folder if $OUT is unset"),
        ("git push origin :main", "git", "deletes main on the remote"),
        ("psql -c 'delete from t'", "database", "deletes every row of a table"),
    ],
)
def test_the_reason_is_in_plain_words(command, kind, reason):
    assert dangers("terminal", {"command": command}) == (Danger(kind, reason),)


def test_a_command_too_deep_to_read_is_not_passed_as_harmless():
    reason = "cannot be checked, because it is nested more than 40 levels deep"
    assert dangers("terminal", {"command": "$(" * 99}) == (Danger("unreadable", reason),)


def test_lines_before_a_syntax_error_are_checked():
    assert kinds("terminal", command="git stash clear\necho 'a") == ["git"]


def test_a_cd_ends_with_its_subshell():
    assert kinds("terminal", command="(cd /usr); rm -r lib") == []


def test_the_working_folder_counts():
    assert kinds("terminal", command="rm -r lib", workdir="/usr") == ["delete"]


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("write_file", {"path": "/tmp/../etc/fstab", "content": ""}, ["system-file"]),
        ("write_file", {"path": "etc/fstab", "content": ""}, []),
        ("write_file", {"path": "/home/a/.vault-token", "content": ""}, ["system-file"]),
        ("write_file", {"path": "/etc/hosts", "content": ""}, ["system-file"]),
        ("patch", {"path": "/etc/hosts", "old_string": "a", "new_string": "b"}, []),
        ("patch", {"mode": "patch", "patch": "*** Delete File: /etc/fstab\n"}, ["delete"]),
        ("read_file", {"path": "/etc/fstab"}, []),
        ("execute_code", {"code": "terminal('git stash clear')"}, ["git"]),
        ("execute_code", {"code": "print('git stash clear')"}, []),
        ("terminal", {"command": 3}, []),
    ],
)
def test_other_tools_are_checked_too(tool, args, expected):
    assert kinds(tool, **args) == expected
