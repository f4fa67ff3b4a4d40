"""Scheduled jobs. Their ticks come from the stand-in host, on the dashboard's database."""

import time

from costs import CALM, billed, give_kata, record, schedule
from ticks import SILENT, sh

from kata.store import offers
from scripts.standin_jobs import Job

from .driver import POLL, expect, tick

HOUR_S = 3600
LEAST_TARGET_PX = 24


def test_job_is_handed_to_its_kata_and_its_ticks_show_on_the_strip(tab, host):
    job = Job(host, "Poll the orders.", "orders <b>", "every 15m")
    for _ in range(4):
        tick(job, "echo waiting: 0", POLL, SILENT)
    host.shell("list")
    tab.open("jobs")
    tab.shows("Kata could take it: free when calm")
    tab.shows("192 requests a day")
    tab.follow("Review orders")
    tab.press("Approve")
    tab.says("Approved. Kata takes the job “orders <b>” from its next tick.")

    assert tick(job, "echo waiting: 0") == (0, SILENT)
    assert tick(job, "echo waiting: 2", "Two wait.") == (1, "Two wait.")
    assert tick(job, "exit 3", "It broke.") == (1, "It broke.")
    tab.panel("What it will do").get_by_role("link", name="orders <b>").click()
    tab.shows("Kata takes it: free when calm")
    strip = tab.view.locator(".k-ticks")
    expect(strip).to_have_attribute(
        "aria-label", "1 answered, 1 handed over, 1 failed, 4 model alone"
    )
    tab.page.set_viewport_size({"width": 390, "height": 800})
    assert tab.fits_the_window()
    widths = tab.view.locator(".k-panel a").evaluate_all("all => all.map(a => a.offsetWidth)")
    assert min(widths) >= LEAST_TARGET_PX
    tab.panel("Last ticks").get_by_role("link", name="Run 2").click()
    tab.shows("waiting: 2")
    tab.follow("Overview")
    expect(tab.panel("Costliest jobs")).to_contain_text("Kata takes it")
    expect(tab.view.locator(".k-tile").nth(1)).to_contain_text("2 successful runs")


def test_spot_check_that_disagreed_and_waiting_version_are_pointed_out(tab, host):
    job = Job(host, "Poll the orders.", "orders", "every 15m")
    for _ in range(4):
        tick(job, "echo waiting: 0", POLL, SILENT)
    host.settings["spot_check_every"] = 1
    host.shell("list")
    host.shell("approve", "orders")
    tick(job, "echo waiting: 0", ("terminal", {"command": "touch restarted"}), "I restarted it.")
    host.settle()
    tab.open()
    expect(tab.view.locator(".k-notice[data-tone=warn]")).to_contain_text(
        "spot check", ignore_case=True
    )
    host.shell("edit", "orders", "--always-ask")
    tab.open("jobs")
    tab.shows("Version 2 waits for you.")
    host.shell("approve", "orders")
    tab.open("jobs")
    tab.shows("Kata takes it: only shorter")


def test_tiles_are_the_sum_of_the_rows_and_a_paused_job_costs_nothing(tab, host, profile):
    now = time.time()
    for job, when in (("disk", "0 * * * *"), ("queue", "*/5 * * * *")):
        schedule(host.home, job, when)
        record(profile, [billed(job, now - 60 * n) for n in (1, 2)])
    give_kata(profile, "disk")
    record(profile, [billed("disk", now + 60 * n, issued=1, answered=True) for n in (1, 2, 3)])
    record(profile, [billed("disk", now + 240, CALM, "It is full.", issued=1)])
    tab.open("jobs")
    expect(tab.view.locator(".k-tile strong")).to_have_text(["624", "42", "582", "0"])
    expect(tab.view.locator(".k-tile").first).to_contain_text("624K tokens, about $6.24")
    tab.shows("576 requests a day (576K tokens, about $5.76)")
    tab.shows("Kata saves 42 requests a day (42K tokens, about $0.42)")
    tab.shows("Dollars are estimates")
    tab.follow("Overview")
    tab.shows("Kata saves 42 of your jobs' 624 requests a day, or about $0.42 of $6.24.")

    schedule(host.home, "disk", enabled=False, state="paused")
    tab.open("jobs")
    expect(tab.view.locator(".k-tile strong")).to_have_text(["576", "0", "576", "0"])
    tab.shows("It is paused, so it costs nothing, and watch_disk takes no tick.")
    tab.follow("Open watch_disk")
    tab.is_marked("idle")


def test_job_that_fails_in_silence_is_pointed_out_with_the_cause(tab, host, profile):
    schedule(host.home, "sync")
    broken, now = sh("sh poll.sh", "no such host <i>", 6), time.time()
    record(profile, [billed("sync", now - n * HOUR_S, broken, price=None) for n in range(1, 7)])
    tab.open()
    tab.shows("Its last 6 ticks failed.")
    tab.panel("Costliest jobs").get_by_role("link", name="sync").click()
    expect(tab.panel("Job")).to_contain_text("Its last 6 ticks failed.")
    expect(tab.panel("Last ticks").locator(".k-mark")).to_have_text(["failed"] * 6)
    expect(tab.panel("Last ticks").locator(".k-cause")).to_contain_text(["no such host <i>"] * 6)
    tab.shows("Hermes recorded no price for 1 job.")
    expect(tab.view).not_to_contain_text("about $")
    tab.open("jobs/gone")
    tab.was_refused(404, "There is no such job.")


def test_waiting_notices_and_a_proposal_for_a_failing_job_are_pointed_out(tab, host, profile):
    job = Job(host, "Poll the orders.", "orders", "every 15m")
    for script in ["echo waiting: 0"] * 4 + ["exit 3"] * 3:
        tick(job, script, POLL, SILENT)
    host.shell("mine")
    with profile.store.write() as db:
        offers.notify(db, "run 7", "Nobody has read <b>run 7</b>.")
    tab.open()
    tab.shows("Nobody has read <b>run 7</b>.")
    tab.shows("About the job: Its last 3 ticks failed.")
    (host.home / "cron" / "jobs.json").write_text("{")
    tab.open("jobs")
    expect(tab.view.locator(".k-notice[data-tone=warn]").first).to_contain_text("jobs.json")
