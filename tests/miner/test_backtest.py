from dataclasses import replace

from histories import call, pull_requests, reviews, sync, syncs, todo, todos, turn

from kata.miner.backtest import replay
from kata.miner.jobs.rehearsal import Rehearsed
from kata.miner.mining import mine
from kata.model.history import Tick, Turn
from kata.model.spec import Rules
from kata.templating.codec import spec_to_json
from kata.templating.inputs import schema_tokens

TODO, SYNC, REVIEW = (mine(history(), Rules())[0].spec for history in (todos, syncs, reviews))


def test_a_hit_saves_all_of_its_requests_but_one():
    hit, other = todo("dee"), turn(todo("eve").calls[0])
    hit = replace(hit, calls=tuple(replace(one, tokens=1000) for one in hit.calls))
    report = replay([TODO], [hit, other])
    ids = [one.id for one in hit.calls]
    assert report["hits"] == [
        {
            "conversation": hit.conversation,
            "kata": TODO.name,
            "inputs": {"pattern": "dee"},
            "calls": ids,
        }
    ]
    assert report["katas"] == {TODO.name: spec_to_json(TODO)}
    assert report["per_kata"] == {TODO.name: {"hits": 1, "saved": 2, "follow_through": 0.5}}
    assert (report["percent_of_tool_requests"], report["percent_of_all_requests"]) == (50, 33.3)
    assert report["net_tokens"] == 2000 - 4 * schema_tokens(TODO)


def test_an_input_must_be_on_record_before_the_first_request():
    told = replace(sync("Fix typo"), message="Commit as: fix typo")
    assert (replay([SYNC], [sync("Fix typo")])["saved"], replay([SYNC], [told])["saved"]) == (0, 2)


def test_a_request_with_a_further_call_is_not_replaced():
    calls = todo("dee").calls
    assert replay([TODO], [turn(*calls, call("other", request=calls[-1].request))])["saved"] == 0


def test_a_loop_that_the_agent_left_early_is_no_hit():
    whole = pull_requests(1, 2, 3)
    assert (
        replay([REVIEW], [whole])["saved"],
        replay([REVIEW], [turn(*whole.calls[:3])])["saved"],
    ) == (
        3,
        0,
    )


def test_of_overlapping_katas_the_one_that_saves_most_is_counted():
    short = replace(TODO, name="short", steps=TODO.steps[:2])
    assert [one["saved"] for one in replay([short, TODO], [todo("dee")])["per_kata"].values()] == [
        0,
        2,
    ]


def test_a_tick_that_is_answered_with_no_step_is_reported_under_its_version():
    first, second = (Turn(n, f"tick {n}", "Remind me", tick=Tick("job")) for n in "12")
    versions = [
        (replace(TODO, name="remind"), [Rehearsed(first)]),
        (replace(TODO, name="remind_v2"), [Rehearsed(second, reply="Stand up")]),
    ]
    report = replay([], [first, second], jobs=versions)
    assert report["ticks"] == [
        {
            "conversation": "tick 2",
            "kata": "remind_v2",
            "steps": [],
            "calls": [],
            "reply": "Stand up",
        }
    ]
    assert (report["saved"], report["all_requests"]) == (1, 2)
    assert "in time order by the code that decides live" in report["assumption"]
