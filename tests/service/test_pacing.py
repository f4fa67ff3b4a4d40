"""When the miner looks."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from routines import find_todo

from kata.commands.kata_verbs import do_what_is_due
from kata.service.proposing import pacing
from kata.service.proposing.background import Background
from kata.service.recording.keeping import only_miner


@pytest.fixture
def starts(host, monkeypatch):
    """Whether a conversation starts a mining process."""
    started = []
    monkeypatch.setattr(Background, "start", lambda self, full=False: started.append(full))

    def converse(calls):
        started.clear()
        host.converse("Find that TODO", calls)
        host.settle()
        return bool(started)

    return converse


def test_only_a_turn_that_takes_a_count_to_its_threshold_starts_a_process(host, starts):
    lone = [("read_file", {"path": "src/login.py"})]
    turns = ([], lone, find_todo("auth"), find_todo("cache"), find_todo("retry"))
    assert list(map(starts, turns)) == [False, False, False, False, True]
    assert host.katas() == [("find_todo", "candidate")]
    assert starts(lone) is False


def test_a_large_history_is_mined_only_for_what_a_new_turn_adds(host, monkeypatch):
    monkeypatch.setattr(pacing, "SMALL_CALLS", 5)
    for _ in range(5):
        host.teach()
    assert "Mining 45 calls…" in host.shell("mine")[2]
    look = [("terminal", {"command": one}) for one in ("ls src", "du -s src")]
    said = []
    for _ in range(3):
        host.converse("Have a look", look)
        said.append(host.shell("list")[2])
    assert [kata["support"] for kata in host.kata("list")["katas"]] == [15, 3]
    assert (said, host.kata("why")["routines"]) == (["", "", ""], [])


def test_list_says_that_it_waits_for_another_miner(host):
    host.teach()
    with ExitStack() as other:
        other.enter_context(only_miner(host.runtime.profile))
        said = []
        door = SimpleNamespace(in_chat=False, profile=host.runtime.profile)
        door.progress = lambda text: (said.append(text), other.close())
        do_what_is_due(door)
    assert said == ["Another process is mining. Waiting for it to finish…"]
