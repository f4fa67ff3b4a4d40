import pytest

from kata.importers import cron_jobs

JOBS = '{"jobs": [{"id": "a", "name": "Prüfung", "schedule": {"minutes": 30}}]}'


def save(home, data):
    (home / "cron").mkdir()
    (home / "cron" / "jobs.json").write_bytes(data)


@pytest.mark.parametrize(
    "data", [JOBS.encode(), JOBS.encode("utf-8-sig"), JOBS.replace("30", "30.0").encode()]
)
def test_file_that_hermes_reads_gives_the_same_job(tmp_path, data):
    save(tmp_path, data)
    job = cron_jobs.read(tmp_path)["a"]
    assert (job.name, job.minutes, cron_jobs.problem(tmp_path)) == ("Prüfung", 30, None)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (JOBS.replace("}]", "},]").encode(), "line 1 column"),
        (JOBS.encode("cp1252"), "can't decode byte 0xfc"),
        (b'{"jobs": 3}', 'has no list of "jobs"'),
    ],
)
def test_file_that_cannot_be_read_has_no_jobs_and_a_named_cause(tmp_path, data, cause):
    save(tmp_path, data)
    assert cron_jobs.read(tmp_path) == {}
    assert cause in cron_jobs.problem(tmp_path)


def test_profile_without_the_file_has_no_problem(tmp_path):
    assert (cron_jobs.read(tmp_path), cron_jobs.problem(tmp_path)) == ({}, None)
