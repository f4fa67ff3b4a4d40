from histories import call, nothing_to_sync, sh, sync, todo, turn

from kata.miner import keys
from kata.miner.segments import segments


def test_turns_with_one_routine_share_keys_and_others_do_not():
    assert keys(sync("a")) == keys(sync("b", timeout=120)) > keys(nothing_to_sync())
    assert keys(sync("a")) > keys(turn(sh("git add -A")))
    assert keys(sync("a")) & keys(todo("ann")) == keys(turn()) == frozenset()


def test_a_failure_ends_its_segment_and_the_agent_s_own_tools_are_in_none():
    one = turn(sh("ls"), sh("make", code=2), sh("ls"), call("clarify"), sh("ls"))
    assert [list(run) for run in segments(one) if run] == [[0, 1], [2], [4]]
