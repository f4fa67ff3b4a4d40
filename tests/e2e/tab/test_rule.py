"""A job's rule on the kata's page, and the owner's own limits, words and reply."""

import time

from costs import billed, record, schedule
from ticks import SILENT, sh

from kata.service.proposing import maintenance
from scripts.standin_jobs import Job

from .driver import POLL, expect, tick

HOUR_S = 3600
TICKS = 200  # more than a week of them, so that the model has passed every hour and weekday
ALARM = "The disk <b> is nearly full."


def record_hourly(profile, script_of):
    schedule(profile.home, "disk")
    start = time.time() - TICKS * HOUR_S
    record(profile, [billed("disk", start + n * HOUR_S, *script_of(n)) for n in range(TICKS)])
    maintenance.catch_up(profile)


def disk_and_rising_rows(number):
    disk, rows = 41 + number % 7, 1000 + 3 * number
    if number == TICKS - 2:
        return sh("df /", f"disk 96%\nrows {rows}"), ALARM
    return sh("df /", f"disk {disk}%\nrows {rows}"), f"All good: disk {disk}%, {rows} rows."


def test_rule_is_shown_takes_limits_and_shows_a_hidden_alarm_before_approve(tab, host, profile):
    record_hourly(profile, disk_and_rising_rows)
    tab.open("review")
    rule = tab.view.locator(".k-rule > div")
    expect(rule).to_have_text(
        [
            "When step 1 printsdisk <disk: 41 to 47>% rows <rows: 1000 to 1597>",
            "Kata repliesAll good: disk <disk>%, <rows> rows.",
        ]
    )
    tab.press("Set a limit")
    suggested = tab.view.get_by_label("Wake the model if", exact=True).input_value()
    assert suggested.startswith("rows ")
    tab.fill("Wake the model if", "disc > 90")
    tab.press("Save as a new version")
    tab.was_refused(422, "no value named disc")
    tab.fill("Wake the model if", "rows < 1000\n\ndisk > 99\n")
    tab.fill("Otherwise reply", "Disk {disk}%")
    tab.press("Save as a new version")
    expect(rule).to_contain_text(["<disk: wakes if > 99>", "Disk <disk>%"])

    tab.page.set_viewport_size({"width": 390, "height": 800})
    alarm = tab.view.get_by_role("note")
    expect(alarm).to_contain_text(ALARM)
    assert alarm.bounding_box()["y"] < tab.button("Approve").bounding_box()["y"]
    assert tab.fits_the_window()
    tab.press("Edit")
    tab.fill("Wake the model if", "rows < 1000\ndisk > 90")
    tab.press("Save as a new version")
    expect(rule).to_contain_text(["<disk: wakes if > 90>", "Disk <disk>%"])
    expect(alarm).to_have_count(0)


def test_job_with_no_steps_is_approved_and_reads_idle_once_it_is_paused(tab, host, profile):
    record_hourly(profile, lambda _: ["Drink some water."])
    tab.open("katas")
    tab.shows("Makes no tool call")
    tab.view.locator(".k-row").click()
    expect(tab.view.locator(".k-rule")).to_have_text("Kata repliesDrink some water.")
    expect(tab.panel("Steps")).to_contain_text("It has none")
    tab.press("Approve")
    tab.is_marked("active")
    schedule(profile.home, "disk", enabled=False, state="paused")
    tab.refocus()
    tab.is_marked("idle")
    tab.shows("Its job is paused")


def test_words_to_wake_on_decide_a_tick_whose_run_says_what_woke_it(tab, host, profile):
    job = Job(host, "Poll the orders.", "orders", "every 15m")
    for _ in range(4):
        tick(job, "echo waiting: 0", POLL, SILENT)
    host.shell("list")
    tab.open("katas/1?edit=fields")
    tab.fill("Wake the model only on", "ALERT\n\nstuck\n")
    tab.fill("Otherwise reply", "All calm.")
    tab.press("Save as a new version", "Approve")
    tab.is_marked("active")
    assert tick(job, "echo never seen") == (0, "All calm.")
    assert tick(job, "echo one is stuck", "Stuck.") == (1, "Stuck.")
    tab.refocus()
    expect(tab.panel("Runs").locator("summary").first).to_contain_text("stuck")

    tab.press("Edit")
    expect(tab.view.get_by_label("Wake the model only on")).to_have_value("ALERT\nstuck")
    tab.view.get_by_label("Always ask the model").check()
    tab.press("Save as a new version")
    tab.shows("Saved as version 3")
    expect(tab.panel("What it will do")).not_to_contain_text("Kata replies")
    tab.press("Edit")
    tab.view.get_by_label("Always ask the model").uncheck()
    tab.press("Save as a new version")
    expect(tab.view.locator(".k-rule")).to_contain_text("the job stays silent")
