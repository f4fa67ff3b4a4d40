from histories import sh, sync, syncs, todo, turn

from kata.miner.by_hand import manual_runs
from kata.miner.mining import mine
from kata.model.spec import Rules

SPEC = mine(syncs(), Rules())[0].spec


def test_each_time_by_hand_is_a_manual_run_with_its_inputs():
    twice = turn(sh("ls"), *sync("one").calls, *sync("two", timeout=120).calls)
    found = manual_runs(SPEC, twice)
    assert [(seen.calls, seen.inputs) for seen in found] == [
        (twice.calls[1:4], {"message": "one"}),
        (twice.calls[4:], {"message": "two"}),
    ]


def test_the_same_steps_with_other_constants_no_longer_fit():
    changed = turn(*sync("one").calls[:2], sh("git push backup"))
    assert [(seen.calls, seen.inputs) for seen in manual_runs(SPEC, changed)] == [
        (changed.calls, None)
    ]


def test_other_work_and_half_a_routine_are_no_manual_runs():
    assert manual_runs(SPEC, todo("ann")) == manual_runs(SPEC, turn(*sync("one").calls[:2])) == []
