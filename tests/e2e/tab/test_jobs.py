"""Scheduled jobs. Their ticks come from the stand-in host, on the dashboard's database."""

import shutil
from datetime import UTC, datetime

import pytest
from ticks import HOUR, SILENT, exported, sh

from scripts.standin import StandIn
from scripts.standin_jobs import Job

from .driver import expect, load

POLL = ("terminal", {"command": "sh poll.sh"})


@pytest.fixture
def host(hermes, profile):
    with StandIn(hermes.home, hermes.folder) as host:
        host.settings["policy_rules"] = [{"finding": "fast_rate", "action": "allow"}]
        yield host
    shutil.rmtree(hermes.home / "cron")


def tick(job, script, *answers):
    (job.host.folder / "poll.sh").write_text(script)
    job.host.settle()  # so that it has seen what the tab decided
    made = job.tick(*answers)
    return made.requests, made.reply


@pytest.fixture
def job(host):
    """Its kata is proposed."""
    job = Job(host, "Poll the orders.", "orders <b>", "every 15m")
    for _ in range(4):
        tick(job, "echo waiting: 0", POLL, SILENT)
    host.shell("list")
    return job


def test_job_is_handed_to_its_kata_and_its_ticks_show_on_the_strip(tab, job):
    tab.open("jobs")
    tab.shows("Kata could take it")
    tab.follow("Review orders")
    duty = tab.panel("Its job")
    for part in ("Poll the orders.", "run unattended", "with silence", "4 ticks over"):
        expect(duty).to_contain_text(part)
    expect(tab.view.locator(".k-verdicts")).to_contain_text("8 → 0")
    tab.press("Approve")
    tab.says("Approved. It takes the job's next tick.")
    expect(tab.button("Trust")).to_have_count(0)

    assert tick(job, "echo waiting: 0") == (0, SILENT)
    assert tick(job, "echo waiting: 2", "Two wait.") == (1, "Two wait.")
    assert tick(job, "exit 3", "It broke.") == (1, "It broke.")
    duty.get_by_role("link", name="orders <b>").click()
    tab.shows("Kata takes it")
    strip = tab.view.locator(".k-ticks")
    expect(strip).to_have_attribute(
        "aria-label", "1 answered, 1 handed over, 1 failed, 4 model alone"
    )
    tab.page.set_viewport_size({"width": 390, "height": 800})
    assert tab.fits_the_window()
    strip.locator("[data-tone=info]").click()
    tab.shows("Handed over to the model, because it has not met such results")
    tab.shows("waiting: 2")
    tab.follow("Runs")
    expect(tab.panel("Runs").locator("summary .k-clipped")).to_contain_text(
        ["Exit code 3", "Handed over", "Answered with silence"]
    )
    tab.panel("Runs").locator("summary").first.click()
    expect(tab.view.locator(".k-folded")).to_contain_text("because a step did not succeed")
    tab.follow("Overview")
    expect(tab.panel("Costliest jobs")).to_contain_text("Kata takes it")


def test_editor_sets_when_a_job_wakes_the_model_and_takes_that_back(tab, job):
    tab.open("katas/1?edit=fields")
    tab.view.get_by_label("Wake the model only on").fill("ALERT\n\nstuck\n")
    tab.view.get_by_label("Otherwise reply").fill("All calm.")
    tab.press("Save as a new version", "Approve")
    tab.is_marked("active")
    assert tick(job, "echo never seen") == (0, "All calm.")
    assert tick(job, "echo one is stuck", "Stuck.") == (1, "Stuck.")

    tab.press("Edit")
    expect(tab.view.get_by_label("Wake the model only on")).to_have_value("ALERT\nstuck")
    tab.view.get_by_label("Always ask the model").check()
    tab.press("Save as a new version")
    expect(tab.panel("Its job")).to_contain_text("It never answers, as you asked")
    tab.press("Edit")
    tab.view.get_by_label("Always ask the model").uncheck()
    tab.press("Save as a new version")
    expect(tab.panel("Its job")).to_contain_text("with silence when the results are like those")


def test_job_that_fails_in_silence_is_pointed_out_before_any_kata_exists(tab, profile):
    now, broken = datetime.now(UTC), sh("sh poll.sh", "no such host", 6)
    load(profile, [exported(now - n * 12 * HOUR, broken) for n in range(1, 7)])
    warning = "It has failed in every tick for 2 days or more."
    tab.open()
    tab.shows(warning)
    tab.panel("Costliest jobs").get_by_role("link", name="Look after it.").click()
    expect(tab.panel("Job")).to_contain_text(warning)
    expect(tab.panel("Last ticks").locator(".k-mark")).to_have_text(["failed"] * 6)
    tab.open("jobs/gone")
    tab.says("There is no such job. Jobs lists them all.", "alert")
