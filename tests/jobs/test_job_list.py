"""What `jobs`, `status` and `review` say of a job. Each figure can be checked by hand."""

import json
import sqlite3
import time
from contextlib import closing

import pytest
from costs import CALM, billed, give_kata, record, schedule
from ticks import SILENT, sh

from kata.service.jobs import job_list, ledger
from kata.service.jobs.ledger import dollars_text
from kata.store import katas
from scripts.standin_jobs import Job

HOUR_S = 3600
POLL = ("terminal", {"command": "sh poll.sh"})
BROKEN = sh("./sync.sh", "no such host", 6)


@pytest.fixture
def profile(host):
    return host.runtime.profile


def past(job, count, *script, every=HOUR_S, **about):
    return [billed(job, time.time() - n * every, *script, **about) for n in range(count, 0, -1)]


def coming(job, numbers, *script, **about):
    return [billed(job, time.time() + n * HOUR_S, *script, **about) for n in numbers]


def only_job(host):
    (job,) = host.kata("jobs")["jobs"]
    return job


def cost(requests, tokens, dollars):
    return {"requests": requests, "tokens": tokens, "dollars": dollars}


def figures(profile, name):
    with profile.store.read() as db:
        kata = katas.named(db, name)
        version = katas.version(db, kata.id, kata.pending or kata.shown)
    return job_list.for_review(profile, kata, version)


@pytest.fixture
def taken(host, profile):
    """An hourly job of 3 requests, whose kata has answered 3 ticks and handed over 1."""
    schedule(host.home, "disk")
    record(profile, past("disk", 2, CALM, CALM))
    give_kata(profile, "disk")
    record(profile, coming("disk", [1, 2, 3], issued=1, answered=True))
    record(profile, coming("disk", [4], CALM, "It is full.", issued=1))
    return "watch_disk"


@pytest.mark.parametrize(("when", "requests"), [("*/5 * * * *", 576), ("0 8 * * *", 2)])
def test_a_days_cost_goes_by_the_schedule_from_the_first_ticks(host, profile, when, requests):
    schedule(host.home, "disk", when)
    record(profile, past("disk", 3, every=60))
    assert only_job(host)["cost"]["now"] == cost(requests, requests * 1000, requests / 100)


def test_a_job_whose_script_may_skip_the_agent_goes_by_its_counted_ticks(host, profile):
    schedule(host.home, "disk", "*/5 * * * *", script="gate.sh")
    record(profile, past("disk", 8, every=6 * HOUR_S))
    assert only_job(host)["requests_a_day"] == 8


def test_the_saving_is_the_cost_by_the_model_alone_less_the_cost_since(host, profile, taken):
    job = only_job(host)
    assert job["cost"] == {
        "before": cost(72, 72_000, 0.72),
        "now": cost(6, 6000, 0.06),
        "saved": cost(66, 66_000, 0.66),
        "could_save": cost(0, 0, 0),
    }
    assert (job["requests_a_day"], job["tokens_a_day"], job["saves_a_day"]) == (6, 6000, 66)
    for text in (host.shell("jobs")[1], host.chat("jobs")):
        assert "Cost a day, without Kata: 72 requests, 72,000 tokens and about $0.72" in text
        assert "With Kata: 6 requests, 6,000 tokens and about $0.06" in text
        assert "Recent ticks: 3 answered by Kata, 1 handed over, 2 by the model alone." in text
        assert "`watch_disk` makes it free when calm." in text
        assert "30 days cost about $1.80. Dollars are estimates." in text
    assert "Kata saves: 66 requests, 66,000 tokens and about $0.66" in host.shell("status")[1]


def test_all_jobs_together_are_the_sum_and_say_whose_dollars_are_missing(host, profile, taken):
    schedule(host.home, "mail")
    record(profile, past("mail", 2, price=None))
    together = host.shell("jobs")[1].partition("All jobs together")[2]
    assert "Cost a day, without Kata: 120 requests, 120,000 tokens and about $0.72" in together
    for text in (together, host.chat("status")):
        assert "Hermes recorded no price for 1 job, which the dollars leave out." in text


def test_review_has_the_same_figures_and_the_whole_of_a_tick(profile, taken):
    shown = figures(profile, taken)
    assert [shown[key]["requests"] for key in ("before", "after", "saving")] == [72, 6, 66]
    assert shown["tick"] == cost(3, 3000, 0.03)
    assert shown["sentence"] == (
        "By the model alone, the job takes 72 requests, 72,000 tokens and about $0.72 a day. "
        "This version saves 66 requests, 66,000 tokens and about $0.66 of that."
    )


def test_the_cost_before_outlasts_the_recent_ticks(host, profile, taken):
    ledger.tally(profile, "disk")
    record(profile, coming("disk", range(5, 5 + ledger.RECENT), issued=1, answered=True))
    (job,) = job_list.listed(profile)
    assert job["cost"]["saved"] == cost(72, 72_000, 0.72)


def test_disabling_the_kata_brings_the_whole_cost_back_at_once(host, taken):
    host.kata("disable", taken)
    job = only_job(host)
    assert (job["state"], job["requests_a_day"], job["saves_a_day"]) == ("model", 72, 0)
    assert job["why"] == "Its kata `watch_disk` is disabled."


def test_rewording_the_job_brings_the_whole_cost_back_at_once(host, taken):
    schedule(host.home, "disk", prompt="Look after the other disk.")
    job = only_job(host)
    assert (job["state"], job["requests_a_day"], job["saves_a_day"]) == ("model", 72, 0)
    assert job["why"] == (
        "Its kata `watch_disk` was learned before the job's words, skills or folder changed. "
        "Kata has seen 0 ticks of the job as it is now, and needs 3."
    )
    assert "It takes no tick, because the job's words" in host.shell("list")[1]


@pytest.mark.parametrize(
    ("change", "how"),
    [
        ({"enabled": False, "state": "paused"}, "is paused"),
        ({"enabled": False, "state": "completed"}, "has finished"),
        ({"when": None}, "is not among Hermes's jobs"),
        ({"no_agent": True}, "runs a script with no model"),
    ],
)
def test_a_job_that_does_not_run_is_marked_wherever_its_kata_shows(host, profile, change, how):
    schedule(host.home, "disk", **change)
    record(profile, past("disk", 2))
    name = give_kata(profile, "disk", approved=False)
    assert f"It {how}, so it costs nothing." in host.chat("jobs")
    assert figures(profile, name)["sentence"].startswith("It saves nothing for now.")
    approved = host.shell("approve", name)[1]
    assert f"Its job {how}, so it takes no tick." in approved
    assert "next tick" not in approved


def test_a_list_of_jobs_that_cannot_be_read_is_pointed_out(host):
    schedule(host.home, "disk")
    (host.home / "cron" / "jobs.json").write_text('{"jobs": [],}')
    for verb in ("jobs", "status", "doctor"):
        assert "jobs.json" in host.chat(verb)
    assert "There is no scheduled job" not in host.chat("jobs")


def test_a_job_with_no_agent_is_not_asked_for_ticks(host):
    schedule(host.home, "backup", no_agent=True, script="backup.sh")
    assert only_job(host)["why"] == "It runs a script with no model, so it costs nothing."


def test_a_small_amount_is_not_rounded_to_nothing():
    amounts = [0, 0.0004, 0.012, 0.06, 1234.567]
    assert list(map(dollars_text, amounts)) == ["$0.00", "$0.0004", "$0.012", "$0.06", "$1,234.57"]


def test_the_dollars_add_up_as_they_are_shown():
    account = ledger.Account.of(ledger.Cost(576, 1e6, 3.8016), ledger.Cost(95, 1e5, 0.6251), 1)
    shown = [dollars_text(one.dollars) for one in (account.before, account.after, account.saving)]
    assert shown == ["$3.80", "$0.63", "$3.17"]


def test_no_dollars_are_shown_where_the_price_is_unknown(host, profile):
    schedule(host.home, "disk")
    record(profile, past("disk", 2, price=None))
    text = host.shell("jobs")[1]
    assert "Cost a day: 48 requests and 48,000 tokens\n" in text
    assert "Hermes recorded no price for 1 job." in text
    assert "$" not in text + host.shell("status")[1]


def test_the_owners_prices_count_cached_tokens_at_their_own_rate(host, profile):
    schedule(host.home, "disk")
    record(profile, past("disk", 2, price=None))
    host.settings["token_prices"] = {"Sage-*": {"input": 10, "output": "$50", "cache_read": 1}}
    each_request = (200 * 10 + 100 * 50 + 700 * 1) / 1e6
    assert only_job(host)["cost"]["now"]["dollars"] == round(48 * each_request, 2)
    host.settings["token_prices"] = {"sage-2": {"input": 10}}
    assert "token_prices is" in host.kata("status")["warnings"][0]
    assert only_job(host)["cost"]["now"]["dollars"] is None


def test_a_live_tick_gets_the_price_that_hermes_recorded(host):
    (host.folder / "poll.sh").write_text("echo waiting: 0")
    ticking = Job(host, "Poll.", schedule="every 60m").ticking([POLL, SILENT])
    session = next(ticking).session
    with closing(sqlite3.connect(host.home / "state.db")) as db, db:
        db.execute("CREATE TABLE sessions (id, input_tokens, estimated_cost_usd, cost_status)")
        db.execute("INSERT INTO sessions VALUES (?, 8000, 0.05, 'estimated')", (session,))
    list(ticking)
    host.settle()
    assert only_job(host)["cost"]["now"] == cost(48, 192_000, 1.2)


def test_a_job_whose_last_ticks_failed_is_pointed_out_with_the_cause(host, profile):
    schedule(host.home, "sync")
    *earlier, last = past("sync", 3, BROKEN, every=60)
    record(profile, earlier)
    assert only_job(host)["warning"] is None
    record(profile, [last])
    name = give_kata(profile, "sync", approved=False)
    for text in map(host.chat, ("jobs", "status", "list", f"review {name}")):
        assert "Its last 3 ticks failed." in text
        assert "no such host" in text


def test_a_job_that_has_printed_nothing_for_two_days_is_pointed_out(host, profile):
    schedule(host.home, "sync")
    first, *later = past("sync", 3, sh("./sync.sh"), every=24 * HOUR_S)
    record(profile, later)
    assert only_job(host)["warning"] is None
    record(profile, [first])
    assert "It has printed nothing in every tick for 2 days" in host.shell("status")[1]


def test_a_job_that_only_passes_output_on_is_advised_to_drop_the_agent(host, profile):
    schedule(host.home, "news")
    said = (f"Story {word}" for word in ("one", "two", "three"))
    ticks = [billed("news", time.time() - n, sh("./news.sh", s), s) for n, s in enumerate(said)]
    record(profile, ticks)
    assert "`--no-agent`" in job_list.listed(profile)[0]["advice"]


@pytest.mark.parametrize(("reply", "is_advised"), [(SILENT, True), ("Still fine.", False)])
def test_monitor_mode_is_advised_only_where_no_report_would_be_lost(
    host, profile, reply, is_advised
):
    schedule(host.home, "disk")
    record(profile, past("disk", 4, CALM, reply))
    assert ("monitor mode" in (job_list.listed(profile)[0]["advice"] or "")) is is_advised


def test_a_job_is_told_what_its_unused_toolsets_cost(host, profile):
    paint = {"name": "paint", "description": "colour " * 4000}
    host.tools["paint"] = (paint, None)
    job = Job(host, "Poll.", schedule="every 60m")
    for word in ("one", "two", "three"):
        (host.folder / "poll.sh").write_text(f"echo {word}")
        job.tick(POLL, f"It said {word}.")
    unused = [tool for tool in host.definitions() if tool["function"]["name"] != "terminal"]
    tokens = round(len(json.dumps(unused)) // 4, -2)
    assert job_list.listed(profile)[0]["advice"] == (
        f"Toolsets that its last 3 ticks did not use add about {tokens:,} tokens to every request. "
        "Ask Hermes to set the job's `enabled_toolsets` to `terminal`."
    )


@pytest.fixture
def polled(host):
    """A job whose kata is mined from four calm ticks."""
    host.settings["policy_rules"] = [{"finding": "fast_rate", "action": "allow"}]
    (host.folder / "poll.sh").write_text("echo waiting: 0")
    job = Job(host, "Poll the orders.", "orders", "every 60m")
    for _ in range(4):
        job.tick(POLL, SILENT)
    host.kata("list")
    return job


def test_jobs_says_whether_a_kata_would_make_the_job_free_or_only_shorter(host, polled):
    assert "`orders` could make it free when calm." in host.shell("jobs")[1]
    host.kata("edit", "orders", "--always-ask")
    job = only_job(host)
    assert (job["benefit"], job["saves_a_day"]) == ("only_shorter", 24)
    assert job["why"].startswith("Its kata `orders` could only make it shorter.")


def test_jobs_gives_the_command_that_frees_a_job_from_one_wandering_value(host, profile):
    schedule(host.home, "disk")
    ticks = [
        billed("disk", time.time() - back * HOUR_S, sh("df /", f"disk {90 - back}"))
        for back in range(40, 0, -1)
    ]
    record(profile, ticks)
    limit = only_job(host)["suggestion"]
    assert limit.startswith("disk > ")
    command = f'edit 1 --wake-if "{limit}"'
    assert f"`/kata {command}`" in host.chat("jobs")
    host.chat(command)
    assert (only_job(host)["suggestion"], only_job(host)["benefit"]) == (None, "free_when_calm")


def test_a_job_is_called_by_its_name_and_not_by_its_id(host, polled):
    assert "#1 orders, for the job “orders”" in host.chat("list")
    assert "Kata takes the job “orders” from its next tick." in host.chat("approve 1")


def test_jobs_says_that_a_version_waits(host, polled):
    host.approve("orders")
    assert "waits" not in host.chat("jobs")
    host.kata("edit", "orders", "--always-ask")
    assert "Version 2 waits for you: `/kata review 1`" in host.chat("jobs")


def test_a_spot_check_that_disagreed_is_a_warning(host, polled):
    host.settings["spot_check_every"] = 1
    host.approve("orders")
    polled.tick(("terminal", {"command": "touch restarted"}), "I restarted it.")
    (check,) = only_job(host)["disagreed"]
    assert host.kata("status")["warnings"] == [f"The job “orders”: {check['text']}"]
    assert "spot check" in check["text"].lower()
