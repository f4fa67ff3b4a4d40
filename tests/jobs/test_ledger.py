"""The ledger's invariants, for any jobs and any ticks."""

import time
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from costs import CALM, EVERY_HOUR, billed, give_kata, record, schedule
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kata.service.jobs import job_list, ledger
from kata.service.lifecycle import transitions
from kata.service.profile import Profile

UNITS = ("requests", "tokens", "dollars")
STOPPED = {
    "paused": {"enabled": False, "state": "paused"},
    "finished": {"enabled": False, "state": "completed"},
    "script_only": {"no_agent": True, "script": "look.sh"},
    "once": {"when": {"kind": "once"}},
    "removed": {"when": None},
}
TICKS = st.lists(
    st.tuples(st.integers(1, 4), st.sampled_from(["alone", "handed", "answered"])), max_size=8
)
JOBS = st.fixed_dictionaries(
    {
        "when": st.sampled_from([EVERY_HOUR, "*/7 * * * *", "0 8 * * 1-5", "0 0 1 * *", "@odd"]),
        "activity": st.just("scheduled") | st.sampled_from(sorted(STOPPED)),
        "kata": st.sampled_from(["active", "active", "candidate", "disabled", None]),
        "price": st.sampled_from([None, 0.0, 0.00137, 0.3]),
        "earlier": st.lists(st.integers(1, 4), max_size=4),  # the calls of each tick
        "later": TICKS,
    }
)
PROFILES = st.lists(JOBS, min_size=1, max_size=3)
quick = settings(max_examples=20, phases=[Phase.generate])  # each example fills a database


@contextmanager
def profile_with(jobs):
    with TemporaryDirectory() as home:
        profile = Profile(Path(home, "plugin-data", "kata", "data.db"))
        with closing(profile.store):
            for number, job in enumerate(jobs):
                add_job(profile, f"j{number}", **job)
            yield profile


def add_job(profile, job, when, activity, kata, price, earlier, later):
    schedule(profile.home, job, **{"when": when, **STOPPED.get(activity, {})})
    now = time.time()
    ticks = [
        billed(job, now - 600 * n, *[CALM] * calls, price=price)
        for n, calls in enumerate(earlier, 1)
    ]
    for n, (calls, how) in enumerate(later, 1):
        issued = {"alone": 0, "handed": 1, "answered": calls}[how]
        part = {"issued": issued, "answered": how == "answered", "price": price}
        ticks.append(billed(job, now + 600 * n, *[CALM] * calls, **part))
    record(profile, ticks)
    if kata:
        name = give_kata(profile, job, approved=kata != "candidate")
        if kata == "disabled":
            transitions.disable(profile, "test", name)


def amount(cost, unit):
    return cost[unit] or 0


@quick
@given(PROFILES)
def test_cost_now_plus_saving_is_the_cost_before(jobs):
    with profile_with(jobs) as profile:
        listed = job_list.listed(profile)
    for cost in [*(job["cost"] for job in listed), job_list.totals(listed)]:
        for unit in UNITS:
            before, now, saved, offered = (
                amount(cost[key], unit) for key in ("before", "now", "saved", "could_save")
            )
            assert now + saved == pytest.approx(before)
            assert 0 <= saved <= before
            assert 0 <= offered <= now


@quick
@given(PROFILES)
def test_a_total_is_the_sum_of_its_rows(jobs):
    with profile_with(jobs) as profile:
        listed = job_list.listed(profile)
    totals = job_list.totals(listed)
    for key in ("before", "now", "saved", "could_save"):
        for unit in UNITS:
            rows = sum(amount(job["cost"][key], unit) for job in listed)
            assert amount(totals[key], unit) == pytest.approx(rows)
    assert sum(job["requests_a_day"] for job in listed) == pytest.approx(totals["now"]["requests"])


@quick
@given(PROFILES)
def test_what_does_not_run_costs_nothing_and_only_an_active_kata_saves(jobs):
    with profile_with(jobs) as profile:
        listed = job_list.listed(profile)
    for job in listed:
        made = jobs[int(job["id"][1:])]
        assert job["activity"] == made["activity"]
        if made["activity"] in STOPPED:
            assert {amount(cost, unit) for cost in job["cost"].values() for unit in UNITS} == {0}
        if made["kata"] != "active":
            assert job["cost"]["now"] == job["cost"]["before"]
        if made["price"] is None:
            assert {cost["dollars"] for cost in job["cost"].values()} == {None}


@quick
@given(PROFILES)
def test_stored_tallies_give_the_same_figures_as_the_ticks_themselves(jobs):
    with profile_with(jobs) as profile:
        now = time.time()
        profile.clock = lambda: now
        read_whole = job_list.listed(profile)
        for job in read_whole:
            ledger.tally(profile, job["id"])
        assert job_list.listed(profile) == read_whole
