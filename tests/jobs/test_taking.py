"""A job's kata in the stand-in host, from the model's first ticks on."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from ticks import DAY, HOUR, SILENT, exported, sh, write

from scripts.standin_jobs import PREAMBLE, Job

POLL = ("terminal", {"command": "sh poll.sh"})


def prints(host, text, then=""):
    (host.folder / "poll.sh").write_text(f"echo x >> polls\necho '{text}'\n{then}")


def polls(host):
    return len((host.folder / "polls").read_text().split())


def taken(host, *script, words="Poll the orders.", name="orders"):
    job = Job(host, words, name)
    for _ in range(4):
        job.tick(*(script or (POLL, SILENT)))
    (kata,) = [kata for kata in host.kata("list")["katas"] if kata["job"] == job.id]
    host.approve(kata["id"])
    (host.folder / "polls").write_text("")
    return job


def cost(tick):
    return tick.requests, tick.reply


@pytest.fixture
def job(host):
    host.settings["policy_rules"] = [{"finding": "fast_rate", "action": "allow"}]
    prints(host, "waiting: 0")
    return taken(host)


def test_a_tick_costs_nothing_until_something_happens(host, job):
    assert cost(job.tick()) == (0, SILENT)
    prints(host, "waiting: 1")
    woken = job.tick("One waits.")
    assert (cost(woken), woken.calls, polls(host)) == ((1, "One waits."), [POLL], 2)
    assert "kata" not in str(host.converse("Hello", []).requests)
    handed, answered = host.kata("runs")["runs"]
    assert (answered["actor"], answered["status"]) == ("job", "ok")
    assert "Answered with silence" in answered["reason"]
    assert "has not met such results" in handed["reason"]
    assert host.kata("status")["savings"]["requests"] == 3
    (listed,) = host.kata("jobs")["jobs"]
    assert [one["outcome"] for one in listed["strip"]] == [
        *["model"] * 4,
        "answered",
        "handed_over",
    ]
    assert (listed["state"], listed["requests_a_day"], listed["saves_a_day"]) == ("taken", 3, 9)


def test_the_owner_sees_what_approval_means(host):
    prints(host, "waiting: 0")
    job = Job(host, "Poll the orders.", "orders")
    job.tick(POLL, "No orders.")
    assert "seen 1 tick" in host.kata("jobs")["jobs"][0]["why"]
    for _ in range(3):
        job.tick(POLL, "No orders.")
    assert "could save 8 requests a day" in host.shell("jobs")[1]
    assert "`hermes kata review 1` shows how" in host.shell("jobs")[1]
    assert "could take a scheduled job" in host.told()
    text = host.shell("review", "orders")[1]
    for part in (
        "sh poll.sh",
        "run unattended",
        "answers `No orders.`",
        "4 ticks over",
        "answered 4",
    ):
        assert part in text
    assert cost(job.tick(POLL, "No orders.")) == (2, "No orders.")
    host.approve("orders")
    assert cost(job.tick()) == (0, "No orders.")


def test_ticks_that_the_model_handles_add_evidence_and_answers_add_none(host, job):
    for _ in range(3):
        job.tick()
    assert "is 4 ticks" in host.shell("review", "orders")[1]
    prints(host, "paused")
    assert [job.tick(SILENT).requests for _ in range(4)] == [1, 1, 1, 0]


def test_a_failure_always_wakes_the_model_and_output_is_never_the_reply(host, job):
    prints(host, SILENT, then="exit 1")
    assert [cost(job.tick(SILENT)) for _ in range(5)] == [(1, SILENT)] * 5
    prints(host, "waiting: 0")
    assert cost(job.tick()) == (0, SILENT)


@pytest.mark.parametrize(
    "script", [["An order is stuck."], [("terminal", {"command": "touch x"}), SILENT]]
)
def test_a_spot_check_that_disagrees_ends_the_answering_and_tells_the_owner(host, job, script):
    host.settings["spot_check_every"] = 2
    host.told()
    assert [job.tick(SILENT).requests for _ in range(3)] == [0, 1, 0]
    assert host.told() == ""
    job.tick(*script)
    assert "In a spot check the model" in host.told()
    assert [job.tick(SILENT).requests for _ in range(3)] == [1, 1, 1]
    assert "spot check disagreed" in host.kata("jobs")["jobs"][0]["why"]


def test_nothing_is_answered_while_recording_is_paused(host, job):
    host.settings["record"] = False
    assert (job.tick(SILENT).requests, polls(host)) == (1, 1)


@pytest.mark.parametrize("change", ["words", "folder", "skill"])
def test_a_changed_job_is_the_models_until_a_new_version_is_approved(host, job, change):
    job.edit(
        **{"words": {"prompt": "Poll twice."}, "folder": {"workdir": str(host.folder)}}.get(
            change, {}
        )
    )
    before = '[IMPORTANT: The user has invoked the "a" skill]\n' * (change == "skill") + PREAMBLE
    host.told()
    assert job.tick(POLL, SILENT, before=before).requests == 2
    assert "has its job back" in host.told()
    assert host.kata("jobs")["jobs"][0]["state"] == "model"
    assert [job.tick(POLL, SILENT, before=before).requests for _ in range(2)] == [2, 2]
    assert host.kata("list")["katas"][0]["pending"] == 2
    assert host.kata("jobs")["jobs"][0]["state"] == "proposed"
    host.kata("review", "orders")
    host.approve("orders")
    assert job.tick(before=before).requests == 0


def test_steps_meet_other_guards_katas_chain_and_the_sessions_tools(host, job):
    host.hooks["pre_tool_call"].append(lambda **_: {"action": "block", "message": "Not today."})
    assert (cost(job.tick("Blocked.")), polls(host)) == ((1, "Blocked."), 0)
    host.hooks["pre_tool_call"].pop()
    host.switched_off.add("terminal")
    assert job.tick("No terminal.").calls == []
    host.switched_off.clear()
    host.settings["policy_rules"] = [{"tool": "terminal", "action": "escalate"}]
    assert job.tick("Mine.").calls == []


def test_a_disabled_or_rejected_kata_leaves_the_job_to_the_model_for_good(host, job):
    host.kata("disable", "orders")
    assert job.tick(POLL, SILENT).requests == 2
    host.kata("reject", "orders")
    for _ in range(3):
        job.tick(POLL, SILENT)
    host.kata("mine")
    assert host.katas() == [("orders", "rejected")]


def test_the_owner_overrules_by_an_edit(host, job):
    def edit(*words):
        revise(host, "edit", "orders", *words)

    edit("--reply", "Nothing waits.")
    assert cost(job.tick()) == (0, "Nothing waits.")
    edit("--wake-on", "urgent", "--silent")
    prints(host, "never seen before")
    assert cost(job.tick()) == (0, SILENT)
    prints(host, "URGENT")
    assert job.tick("Now!").requests == 1
    edit("--always-ask")
    prints(host, "waiting: 0")
    assert job.tick(SILENT).requests == 1


def two_steps(host):
    (host.folder / "state").write_text("due")
    prints(host, "sent")
    return taken(host, ("read_file", {"path": "state"}), POLL, SILENT)


def test_an_action_waits_for_the_model_when_the_lookup_before_it_shows_something_new(host):
    job = two_steps(host)
    assert cost(job.tick()) == (0, SILENT)
    (host.folder / "state").write_text("on hold")
    assert (len(job.tick("Held.").calls), polls(host)) == (1, 1)


@pytest.mark.parametrize(
    "look", [("read_file", {"path": "on"}), ("terminal", {"command": "sh on"})]
)
def test_an_action_waits_for_a_new_number_too_and_waiting_is_no_failure(host, look):
    host.settings["policy_rules"] = [{"finding": "fast_rate", "action": "allow"}]
    (host.folder / "on").write_text("echo 1")
    prints(host, "sent")
    job = taken(host, look, POLL, SILENT)
    (host.folder / "on").write_text("echo other")
    assert job.tick(POLL, SILENT).requests == 2
    for text in ("echo 0", "echo hold", "echo hold"):
        (host.folder / "on").write_text(text)
        assert job.tick("Held.").calls == [look]
    assert (host.katas(), polls(host)) == ([("orders", "active")], 1)
    assert "showed something new" in host.kata("runs")["runs"][0]["reason"]
    (host.folder / "on").write_text("echo 1")
    assert cost(job.tick()) == (0, SILENT)


def test_an_action_waits_when_the_jobs_script_says_something_new(host):
    def before(text):
        return f"{PREAMBLE}## Script Output\n```\n{text}\n```\n\n"

    prints(host, "sent")
    job = Job(host, "Send if it says go.", "orders")
    for _ in range(4):
        job.tick(POLL, SILENT, before=before("go"))
    host.kata("list")
    host.approve("orders")
    assert job.tick("Held.", before=before("stop")).calls == []
    assert cost(job.tick(before=before("go"))) == (0, SILENT)


def test_once_history_is_forgotten_an_action_after_a_lookup_is_the_models(host):
    job = two_steps(host)
    host.kata("forget", "--all")
    assert (len(job.tick("Mine.").calls), polls(host)) == (1, 0)


def revise(host, *words):
    host.kata(*words)
    host.kata("review", "orders")
    host.approve("orders")


def test_a_doubt_outlasts_edits_until_the_owner_names_other_texts(host, job):
    revise(host, "edit", "orders", "--wake-on", "urgent")
    host.settings["spot_check_every"] = 1
    job.tick(("terminal", {"command": "touch x"}), SILENT)
    host.settings["spot_check_every"] = 0
    revise(host, "edit", "orders", "--reply", "Calm.")
    assert job.tick(SILENT).requests == 1
    revise(host, "edit", "orders", "--wake-on", "stuck")
    assert cost(job.tick()) == (0, "Calm.")
    assert "disagreed" not in host.kata("jobs")["jobs"][0]["why"]


def test_a_job_that_is_changed_back_gets_a_new_version(host, job):
    for words, ticks in (("Poll twice.", 4), ("Poll the orders.", 1)):
        job.edit(prompt=words)
        assert [job.tick(POLL, SILENT).requests for _ in range(ticks)] == [2] * ticks
        revise(host, "list")
        assert cost(job.tick()) == (0, SILENT)


def test_a_job_that_hermes_no_longer_has_is_pointed_out(host, job):
    (host.home / "cron" / "jobs.json").write_text("[]")
    assert "no such job" in host.kata("jobs")["jobs"][0]["why"]


def test_a_tick_killed_between_steps_shows_as_cut_off_and_the_next_starts_afresh(host):
    job = two_steps(host)
    cut = next(job.ticking([]))
    host.fire("on_session_end", session_id=cut.session, turn_id=cut.turn, platform="cron")
    assert (host.kata("runs")["runs"][0]["status"], polls(host)) == ("interrupted", 0)
    assert (cost(job.tick()), polls(host)) == ((0, SILENT), 1)


def test_disabling_stops_a_tick_before_its_next_step(host):
    ticking = two_steps(host).ticking(["Mine."])
    next(ticking)
    host.kata("disable", "orders")
    assert (cost([*ticking][-1]), polls(host)) == ((1, "Mine."), 0)


def test_two_jobs_at_once_keep_their_results_apart(host, job):
    (host.folder / "mail").write_text("none")
    other = taken(
        host, ("read_file", {"path": "mail"}), "No mail.", words="Read mail.", name="mail"
    )
    prints(host, "waiting: 7")
    first, second = job.ticking(["Seven."]), other.ticking([])
    next(first), next(second)
    assert [cost([*one][-1]) for one in (second, first)] == [(0, "No mail."), (1, "Seven.")]


def test_a_plan_with_a_loop_is_issued_once_and_the_model_gets_every_result(host):
    def lists(*names):
        (host.folder / "index").write_text(json.dumps(names))
        for name in names:
            (host.folder / name).write_text(f"about {name}")
        return [
            ("terminal", {"command": "cat index"}),
            *(("read_file", {"path": n}) for n in names),
        ]

    job = Job(host, "Read what is listed.", "reader")
    for names in (["a.txt", "b.txt"], [], ["c.txt", "d.txt", "e.txt"], [], ["f.txt", "g.txt"], []):
        job.tick(*lists(*names), f"Read {names}." if names else SILENT)
    host.kata("list")
    host.approve("reader")
    calls = lists("it's new.txt", "z.txt")
    tick = job.tick("Read two.")
    assert (tick.calls, tick.requests) == (calls, 1)
    lists()
    assert cost(job.tick()) == (0, SILENT)


def test_a_fault_in_kata_gives_the_tick_to_the_model(host, job, monkeypatch):
    monkeypatch.setattr("kata.miner.jobs.evidence.Evidence.judge", lambda *_: 1 / 0)
    assert (cost(job.tick("Mine.")), polls(host)) == ((1, "Mine."), 1)
    assert host.kata("runs")["runs"][0]["status"] != "running"


def past(count, every):
    now = datetime.fromtimestamp(time.time(), UTC) - timedelta(minutes=1)
    return [now - back * every for back in reversed(range(count))]


def test_imported_ticks_give_a_kata_that_takes_the_live_job(host, tmp_path):
    prints(host, "waiting: 0")
    job = Job(host, "Poll the orders.", "orders")
    about = {"words": "Poll the orders.", "job": job.id}
    records = [exported(at, sh("sh poll.sh", "waiting: 0"), **about) for at in past(5, HOUR)]
    host.kata("import", write(tmp_path / "ticks.jsonl", records))
    host.kata("list")
    host.approve("orders")
    assert cost(job.tick()) == (0, SILENT)


@pytest.mark.parametrize(
    ("call", "warning"),
    [(sh("./a.sh", "no such table", 1), "has failed"), (sh("./a.sh"), "has printed nothing")],
)
def test_a_job_that_is_unwell_for_days_is_pointed_out_though_the_model_is_silent(
    host, tmp_path, call, warning
):
    *days, last = (exported(at, call) for at in past(3, DAY))
    host.kata("import", write(tmp_path / "some.jsonl", [days[1], last]))
    assert host.kata("jobs")["jobs"][0]["warning"] is None
    host.kata("import", write(tmp_path / "more.jsonl", days))
    assert warning in host.kata("jobs")["jobs"][0]["warning"]
    assert warning in host.shell("status")[1]


def test_a_new_jobs_cost_goes_by_its_interval_and_counts_spot_checks(host):
    prints(host, "waiting: 0")
    host.settings["spot_check_every"] = 4
    (job := Job(host, "Poll the orders.")).edit(schedule={"kind": "interval", "minutes": 10})
    for _ in range(4):
        job.tick(POLL, SILENT)
    (listed,) = host.kata("jobs")["jobs"]
    assert (listed["requests_a_day"], listed["saves_a_day"]) == (288, 252)


def test_backtest_replays_ticks_with_spot_checks_and_whatever_top_is(host, tmp_path):
    def ticks(name, outputs, times):
        script = ((sh("./a.sh 2>&1", text), SILENT if text == "ok" else "Bad.") for text in outputs)
        return write(
            tmp_path / name, [exported(at, *one) for at, one in zip(times, script, strict=True)]
        )

    times = past(30, HOUR)
    train, test = ticks("a", ["ok"] * 5, times[:5]), ticks("b", ["ok"] * 24 + ["bad"], times[5:])
    report = host.kata("backtest", "--train", train, "--test", test, "--top", 1)
    assert [tick["reply"] for tick in report["ticks"]] == [
        *[SILENT] * 19,
        None,
        *[SILENT] * 4,
        None,
    ]
    first = report["ticks"][0]
    assert (first["steps"], first["calls"]) == (
        [{"tool": "terminal", "args": {"command": "./a.sh 2>&1"}}],
        ["c0"],
    )
    assert (report["saved"], report["all_requests"], report["missed_ticks"]) == (48, 50, 0)
    assert report["katas"][first["kata"]]["job"]["job"] == "0a1b2c3d4e5f"
