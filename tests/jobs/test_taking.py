"""A job's kata in the stand-in host, from the model's first ticks on."""

import json
import sys
import time
from datetime import datetime, timedelta

import pytest
from ticks import HOUR, MINUTE, SILENT, START, exported, sh, write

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
    assert "Woke the model, because waiting was 1, and the model has passed 0." in handed["reason"]
    assert host.kata("status")["savings"]["requests"] == 3
    (listed,) = host.kata("jobs")["jobs"]
    assert [one["outcome"] for one in listed["strip"]] == [
        *["model"] * 4,
        "answered",
        "handed_over",
    ]
    assert listed["state"] == "taken"


HEALTH = ("terminal", {"command": "cat health"})


def reports(host, disk, users):
    (host.folder / "health").write_text(f"disk {disk}%\nusers {users}\n")
    return f"All good: disk {disk}%, {users} users."


def health_job(host, seen=tuple((41 + n, 110 + n * 5 % 8) for n in range(8))):
    host.settings["policy_rules"] = [{"finding": "fast_rate", "action": "allow"}]
    job = Job(host, "Send me a line on the server.", "health", "every 10m")
    for values in seen:
        job.tick(HEALTH, reports(host, *values))
    host.kata("list")
    return job


@pytest.mark.parametrize(("schedule", "is_daily"), [("0 8 * * *", True), ("0 8,9 * * 1", False)])
def test_a_daily_job_that_was_fired_by_hand_is_still_daily(host, schedule, is_daily):
    prints(host, "none")
    job = Job(host, "Poll the orders.", "orders", schedule)
    for _ in range(3):
        job.tick(POLL, SILENT)
    host.kata("list")
    text = host.shell("review", "orders")[1]
    assert ("the first and last day of a month" in text) is is_daily
    assert ("the first tick of each day" in text) is not is_daily


def test_the_job_that_ticks_most_often_is_proposed_first(host):
    prints(host, "none")
    for name, schedule in (("daily", "0 8 * * *"), ("often", "*/5 * * * *")):
        job = Job(host, f"Poll the {name} orders.", name, schedule)
        for _ in range(3):
            job.tick(POLL, SILENT)
    assert [kata["name"] for kata in host.kata("list")["katas"]] == ["often", "daily"]


def test_the_owner_reads_the_rule_and_then_gets_filled_replies(host):
    job = health_job(host)
    reports(host, 96, 120)
    job.tick(HEALTH, "The disk is nearly full!")
    assert "could take a scheduled job" in host.told()
    text = host.shell("review", "health")[1]
    assert (
        "  When step 1 prints      disk <disk: 41 to 48>%\n"
        "                          users <users: 110 to 117>\n"
        "  Kata replies            All good: disk <disk>%, <users> users.\n"
        "  Otherwise it wakes the model. The model also gets the first tick of each day.\n"
    ) in text
    assert "The model had news in 1; that one wakes it." in text
    assert "`disk <disk: 41 to 48>%`" in host.chat("review health")
    sections = ["What it does", "What it saves", "What could go wrong", "Checks: "]
    assert sorted(sections, key=text.index) == sections
    host.approve("health")
    assert (reply := reports(host, 43, 111)) and cost(job.tick()) == (0, reply)
    reports(host, 96, 111)
    job.tick("Full!")
    woken = host.kata("runs")["runs"][0]["reason"]
    assert woken == "Woke the model, because disk was 96, and the model has passed 41 to 48."


def test_a_kata_file_holds_the_rule_and_not_what_the_model_has_passed(host, tmp_path):
    health_job(host)
    document = host.kata("export", "health")
    assert document["job"]["usual"] == [[], ["disk {disk}%", "users {users}"]]
    assert document["job"]["answer"] == "All good: disk {disk}%, {users} users."
    assert "117" not in json.dumps({**document["job"], "job": "", "setting": ""})
    document["job"]["wake_if"] = ["dsk > 1"]
    (path := tmp_path / "k.json").write_text(json.dumps(document))
    assert "no value named `dsk`. They hold disk, users." in host.shell("import", str(path))[1]


def test_a_wandering_value_is_freed_by_the_limit_that_review_and_jobs_print(host):
    job = health_job(host, [(41, 100 + 10 * n) for n in range(10)])
    command = 'hermes kata edit 1 --wake-if "users > 280"'
    assert command in host.shell("review", "health")[1]
    assert command in host.shell("jobs")[1]
    assert "no value named `user`" in host.error("edit", 1, "--wake-if", "user > 280")
    assert "no value named `user`" in host.error("edit", 1, "--reply", "{user} are in")
    host.kata("edit", 1, "--wake-if", "users > 280", "--reply", "{users} are in")
    host.approve(1)
    reports(host, 41, 280)
    assert cost(job.tick()) == (0, "280 are in")
    reports(host, 41, 281)
    assert job.tick("Crowded.").requests == 1


def test_a_rule_that_hides_an_alarm_shows_it_at_each_door_before_approval(host):
    job = health_job(host)
    reports(host, 85, 112)
    job.tick(HEALTH, "The disk is filling up.")
    alarm = "when disk was 85, the model said: `The disk is filling up.`"
    assert alarm in host.chat('edit health --wake-if "disk > 90"')
    assert alarm in host.error("approve", "health")
    assert alarm in host.error("approve", "health", "--version", 2)
    assert alarm in host.shell("review", "health")[1]
    assert host.approve("health")["status"] == "active"


def test_a_reminder_needs_no_step(host):
    job = taken(host, "Time to stretch!", words="Remind me to stretch.", name="stretch")
    assert "It has no steps." in host.shell("review", "stretch")[1]
    tick = job.tick()
    assert (cost(tick), tick.calls) == ((0, "Time to stretch!"), [])


def test_further_calls_after_a_hand_over_give_a_new_version_and_one_notice(host, job):
    host.settings["spot_check_every"] = 1
    (host.folder / "log").write_text("no errors")
    for _ in range(7):
        job.tick(("terminal", {"command": "cat log"}), SILENT)
        host.kata("list")
    assert host.told().count("a new version fits it") == 1
    assert [step["call"] for step in host.kata("review", "orders")["steps"]] == [
        'terminal(command="sh poll.sh")',
        'terminal(command="cat log")',
    ]
    host.kata("reject", "orders")
    job.tick(("terminal", {"command": "cat log"}), SILENT)
    assert (host.kata("list")["katas"][0]["pending"], host.told()) == (None, "")


def test_ticks_that_the_model_handles_teach_the_rule_and_answers_do_not(host, job):
    for _ in range(3):
        job.tick()
    assert "last 4 ticks that the model handled" in host.shell("review", "orders")[1]
    prints(host, "waiting: 2")
    assert [job.tick(SILENT).requests for _ in range(2)] == [1, 0]
    prints(host, "paused")
    assert [job.tick(SILENT).requests for _ in range(4)] == [1, 1, 1, 0]


def test_a_failure_wakes_the_model_and_so_does_the_tick_after_it(host, job):
    prints(host, SILENT, then="exit 1")
    assert cost(job.tick("Broken.")) == (1, "Broken.")
    prints(host, "waiting: 0")
    assert (cost(job.tick(POLL, SILENT)), polls(host)) == ((2, SILENT), 2)
    assert "something failed in the tick before" in host.kata("runs")["runs"][0]["reason"]
    assert cost(job.tick()) == (0, SILENT)


def test_new_standing_instructions_stop_an_action_until_the_model_makes_it_again(host, job):
    job.system += " There is a freeze: do not poll."
    assert [job.tick("Frozen.").calls for _ in range(2)] == [[], []]
    assert job.tick(POLL, SILENT).requests == 2
    assert cost(job.tick()) == (0, SILENT)


@pytest.mark.parametrize(
    "script", [["An order is stuck."], [("terminal", {"command": "touch x"}), SILENT]]
)
def test_a_spot_check_that_disagrees_narrows_the_rule_and_tells_the_owner(host, job, script):
    host.told()
    host.settings["spot_check_every"] = 1
    assert (job.tick(SILENT).requests, host.told()) == (1, "")
    job.tick(*script)
    host.settings["spot_check_every"] = 0
    assert "In a spot check the model" in host.told()
    assert job.tick(SILENT).requests == 1
    assert "In a spot check the model" in host.shell("review", "orders")[1]


def test_an_answered_tick_reads_no_history_and_enters_no_miner(host, job):
    entered = set()
    sys.setprofile(lambda frame, *_: entered.add(frame.f_code.co_filename))
    try:
        assert cost(job.tick()) == (0, SILENT)
    finally:
        sys.setprofile(None)
    assert any(name.endswith("jobs/judge.py") for name in entered)
    assert [name for name in entered if "kata/miner/" in name or "store/turns.py" in name] == []


def test_nothing_is_answered_while_recording_is_paused(host, job):
    host.settings["record"] = False
    assert (job.tick(POLL, SILENT).requests, polls(host)) == (2, 1)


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
    assert "step 1 printed `" in host.kata("runs")["runs"][0]["reason"]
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


@pytest.mark.parametrize("wish", [("--wake-on", "urgent"), ("--wake-if", "waiting > 9")])
def test_a_spot_check_sets_the_owners_wish_aside_until_they_give_it_again(host, job, wish):
    revise(host, "edit", "orders", *wish)
    prints(host, "waiting: 5")
    assert cost(job.tick()) == (0, SILENT)
    host.settings["spot_check_every"] = 1
    job.tick("Five orders wait!")
    host.settings["spot_check_every"] = 0
    assert "whatever you allowed" in host.told()
    assert job.tick("Five orders wait!").requests == 1
    assert "would have hidden news" in host.shell("edit", "orders", *wish)[1]
    host.approve("orders")
    assert cost(job.tick()) == (0, SILENT)


def test_a_job_that_is_changed_back_gets_a_new_version(host, job):
    for words, ticks in (("Poll twice.", 4), ("Poll the orders.", 1)):
        job.edit(prompt=words)
        assert [job.tick(POLL, SILENT).requests for _ in range(ticks)] == [2] * ticks
        revise(host, "list")
        assert cost(job.tick()) == (0, SILENT)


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
    monkeypatch.setattr("kata.jobs.judge.Judge.answer", lambda *_: 1 / 0)
    assert (cost(job.tick("Mine.")), polls(host)) == ((1, "Mine."), 1)
    assert host.kata("runs")["runs"][0]["status"] != "running"


def past(count, every):
    now = datetime.fromtimestamp(time.time()).astimezone() - timedelta(minutes=1)
    return [now - back * every for back in reversed(range(count))]


def test_imported_ticks_give_a_kata_that_takes_the_live_job(host, tmp_path):
    prints(host, "waiting: 0")
    job = Job(host, "Poll the orders.", "orders")
    about = {"words": "Poll the orders.", "job": job.id}
    records = [exported(at, sh("sh poll.sh", "waiting: 0"), **about) for at in past(5, HOUR)]
    host.kata("import", write(tmp_path / "ticks.jsonl", records))
    host.kata("list")
    host.approve("orders")
    assert job.tick(POLL, SILENT).requests == 2  # history does not show the standing instructions
    assert cost(job.tick()) == (0, SILENT)


def test_backtest_plays_ticks_in_order_and_takes_each_new_version(host, tmp_path):
    def ticks(name, outputs, first):
        scripts = [(sh("cat a", text), "Bad." if text == "bad" else SILENT) for text in outputs]
        records = [exported(START + n * MINUTE, *one) for n, one in enumerate(scripts, first)]
        return write(tmp_path / name, records)

    host.settings["spot_check_every"] = 0
    later = ["ok", "bad", "ok", *(f"fine {n % 2}" for n in range(42))]
    train, test = ticks("a", ["ok"] * 5, 0), ticks("b", later, 5)
    report = host.kata("backtest", "--train", train, "--test", test, "--top", 1)
    replies = [tick["reply"] for tick in report["ticks"]]
    assert (replies[:4], replies[-2:]) == ([SILENT, None, SILENT, None], [SILENT] * 2)
    first, last = (report["katas"][report["ticks"][at]["kata"]]["job"] for at in (0, -1))
    assert (first["usual"], last["usual"]) == ([[], ["ok"]], [[], ["fine {fine}"]])
    assert report["ticks"][0]["calls"] == ["c0"]
    assert (report["missed_ticks"], "in time order" in report["assumption"]) == (0, True)
