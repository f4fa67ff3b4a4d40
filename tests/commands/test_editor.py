"""`edit --from`, and a bare `edit` at a terminal."""

import json
import shlex
import sys
import tempfile

import pytest
from routines import kata_file, shell

from kata.commands.grammar import perform
from kata.commands.verb import Door
from kata.model.errors import InvalidError

HELLO = kata_file("hello", shell("echo hello"), shell("pwd"))


@pytest.fixture
def drafts(tmp_path, monkeypatch):
    (folder := tmp_path / "my drafts").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def edit(host, drafts, monkeypatch):
    """A bare `edit hello`, in which the owner replaces one text with another."""
    host.give(HELLO)
    door = Door(host.runtime.profile, "shell", None, None, ask=lambda _: "no")
    typing = (
        "import pathlib, sys; old, new, status, name = sys.argv[1:]; path = pathlib.Path(name);"
        "path.write_text(path.read_text().replace(old, new)); sys.exit(int(status))"
    )

    def by_hand(old, new, status=0, program=sys.executable):
        monkeypatch.setenv("EDITOR", shlex.join([program, "-c", typing, old, new, str(status)]))
        return perform(door, ["edit", "hello"]).data

    return by_hand


def first_call(review):
    return review["steps"][0]["call"]


def test_saved_text_becomes_the_next_version(edit, drafts):
    edited = edit("echo hello", "echo bye")
    assert (edited["pending"], first_call(edited)) == (2, 'terminal(command="echo bye")')
    assert list(drafts.iterdir()) == []


def test_refused_text_is_kept_for_the_command_that_the_error_gives(host, edit, drafts):
    with pytest.raises(InvalidError, match=r"\.json, line \d+") as refusal:
        edit('"echo hello"', '"echo bye" oops')
    (kept,) = drafts.iterdir()
    kept.write_text(kept.read_text().replace(" oops", ""))
    again = shlex.split(str(refusal.value).rpartition("hermes kata ")[2])
    assert first_call(host.kata(*again)) == 'terminal(command="echo bye")'


@pytest.mark.parametrize(
    ("typed", "error", "kept"),
    [
        (("x", "x"), "That leaves hello as it is", 0),
        (("pwd", "ls", 1), "ended with status 1, so nothing was changed", 1),
        (("pwd", "ls", 0, "no-such-editor"), "Cannot start the editor", 0),
    ],
)
def test_edit_that_is_given_up_changes_nothing(host, edit, drafts, typed, error, kept):
    with pytest.raises(InvalidError, match=error):
        edit(*typed)
    assert (host.kata("review", 1)["pending"], len(list(drafts.iterdir()))) == (None, kept)


def changed_file(host, old, new, encoding="utf-8"):
    text = json.dumps(host.kata("export", 1), indent=2).replace(old, new)
    (path := host.folder / "changed.json").write_text(text, encoding, newline="\r\n")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_changed_file_becomes_the_next_version_with_its_own_effect(host, encoding):
    host.give(HELLO)
    edited = host.kata("edit", 1, "--from", changed_file(host, "pwd", "git push", encoding))
    assert (edited["version"], edited["version_in_use"], edited["effect"]) == (2, 1, "external")


@pytest.mark.parametrize(
    ("old", "new", "support"), [('"name": "find', '"name": "seek', 3), ("wc -l", "sort", 0)]
)
def test_file_keeps_the_evidence_only_while_the_examples_fit(host, old, new, support):
    host.teach()
    host.approve(1, "as", "find_todo")
    edited = host.kata("edit", 1, "--from", changed_file(host, old, new))
    assert (edited["support"], len(edited["examples"])) == (support, support)
    assert host.approve(1)["version"] == 2


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "must hold one kata"),
        (f"{json.dumps(HELLO)}\n" * 2, "must hold one kata"),
        ("name: hello\n", "line 1"),
        (json.dumps({**HELLO, "steps": []}), "steps must have from 1 to 100 steps"),
        (json.dumps({**HELLO, "name": "other"}), "Kata 2 is named other already"),
        (json.dumps(HELLO), "That leaves hello as it is"),
    ],
    ids=["empty", "two", "yaml", "no-steps", "taken-name", "same"],
)
def test_wrong_file_changes_nothing(host, text, error):
    host.give(HELLO)
    host.offer(kata_file("other", shell("ls")))
    (path := host.folder / "wrong.json").write_text(text)
    assert error in host.error("edit", 1, "--from", path)
    assert host.kata("review", 1)["pending"] is None
