from datetime import datetime

import pytest

from kata.importers.cron_jobs import CronJob
from kata.service.jobs.schedule import ticks_a_day


@pytest.mark.parametrize(
    ("expression", "rate"),
    [
        ("*/5 * * * *", 288),
        ("*/7 * * * *", 9 * 24),
        ("0 8 * * *", 1),
        ("0,30 9-17 * * 1-5", 18 * 5 / 7),
        ("10/20 0 * * MON-fri", 3 * 5 / 7),
        ("0 0 * * 0,7", 1 / 7),
        ("0 0 1 * *", 12 / 365),
        ("0 0 30 feb *", 0),
        ("0 8 * * * 30", 1),
    ],
)
def test_a_cron_expression_gives_its_mean_rate(expression, rate):
    assert ticks_a_day(CronJob("j", cron=expression)) == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("expression", ["0 6 1,15 * 1", "0 6 */2 * 3", "5 */5 10-20 1-6 *"])
def test_days_and_weekdays_combine_as_in_the_scheduler_that_hermes_uses(expression):
    croniter = pytest.importorskip("croniter")
    first, last = datetime(2024, 1, 1), datetime(2028, 1, 1)
    fired = len(list(croniter.croniter_range(first, last, expression)))
    assert ticks_a_day(CronJob("j", cron=expression)) == pytest.approx(fired / 1461, rel=0.01)


@pytest.mark.parametrize("expression", ["", "* *", "*/0 * * * *", "61 * * * *", "0 0 L * *"])
def test_an_expression_that_kata_cannot_read_gives_no_rate(expression):
    assert ticks_a_day(CronJob("j", cron=expression)) is None
