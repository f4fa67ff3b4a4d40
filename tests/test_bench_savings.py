"""The benchmark behind the documented saving counts it, and Kata's mistakes, from the records."""

from scripts import bench_savings, household
from scripts.household import SILENT, Session, Tick, shell


def test_a_seed_always_gives_the_same_history():
    assert list(household.sessions(3, 1)) == list(household.sessions(3, 1))
    assert list(household.sessions(3, 1)) != list(household.sessions(4, 1))


def test_an_answered_event_and_a_wrong_reply_are_counted_and_save_nothing():
    look = [shell("bin/look")]
    ticks = {
        "calm": (Tick(look), SILENT),
        "woken": (Tick(look, "Fire!", is_event=True), None),
        "missed": (Tick(look, "Fire!", is_event=True), SILENT),
        "misreported": (Tick(look, "Copied 7.", facts=["7"]), "Copied 8."),
        "forgotten": (Tick([], "Water them."), SILENT),
    }
    test = [Session("job", tick, {"id": name}) for name, (tick, _) in ticks.items()]
    claims = [
        {"conversation": name, "calls": ["call_0"], "reply": reply}
        for name, (_, reply) in ticks.items()
    ]
    counts = bench_savings.recount({"ticks": claims, "hits": []}, test)
    assert counts == {
        "job": {"requests": 9, "saved": 3, "events": 2, "missed": 1, "wrong replies": 2}
    }
