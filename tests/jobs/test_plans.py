import json

import pytest
from ticks import DAY, SILENT, START, Study, history, read, sh, spec_of, tick

from kata.miner.jobs.observing import left_out
from kata.miner.jobs.plans import plan_of
from kata.miner.jobs.proposal import first_version, next_version
from kata.miner.jobs.tick_replay import TickReplay
from kata.model.spec import Rules
from kata.templating.step_effects import with_effects

POLL = "./poll.sh"


def issued(records, on=None):
    """The commands or paths that the plan issues in a tick: by default, the last."""
    spec = with_effects(plan_of(records, Rules()).spec, {})
    lines = TickReplay(spec, on or records[-1]).run.steps
    return [line.args.get("command") or line.args["path"] for line in lines if line.args]


def revised(records):
    """The version that follows the one which the first 30 ticks gave."""
    old = spec_of(records[:30])
    return next_version(old, Study(old, records), records, Rules())


def commands(spec):
    return [step.args["command"].value for step in spec.steps]


def test_one_command_in_five_wordings_is_one_step_that_hides_no_failure():
    ways = [
        sh("bash /opt/p/poll.sh 2>/dev/null || echo '[]'", "[]"),
        sh("/opt/p/poll.sh", "[]", timeout=30),
        sh("cd /opt/p && ./poll.sh 2>/dev/null", "[]"),
        sh("./poll.sh 2>&1", "[]", workdir="/opt/p"),
        sh('"/opt/p/poll.sh" || true', "[]"),
    ]
    assert issued(history(lambda n, _: [ways[n]], 5)) == ["/opt/p/poll.sh"]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Move the board's new cards to ready. Then rest.", "move_board_new_cards"),
        ("Run the tank monitor. Tell me only of an ALERT.", "tank_monitor"),
        ("Run /home/owner/bin/health.sh", "health"),
        ("Check https://www.example.org/status for an outage", "check_example_outage"),
        ("On the 1st, remind me of the rent", "remind_rent"),
        ("Sync the sheet, and give me one line on it", "sync_sheet"),
        ("检查订单", "job_0a1b2c3d4e5f"),
    ],
)
def test_a_job_with_no_name_is_named_by_its_first_sentence(words, name):
    assert spec_of(history(lambda *_: [sh("cat /a", "a")], 4, words=words)).name == name


def test_a_lookup_that_the_model_makes_more_often_than_not_is_a_step():
    first, second = sh("cat /a", "a"), sh("cat /b", "b")
    records = history(lambda n, _: [first, second] if n % 5 < 3 else [first], 20)
    assert issued(records) == ["cat /a", "cat /b"]


def test_lookups_in_any_order_and_chains_against_calls_are_the_same_plan():
    a, b = sh("cat /a", "a"), sh("cat /b", "b")
    ways = [[a, b], [b, a], [[a, b]], [sh("cat /a && cat /b", "a\nb")], [a, b]]
    assert issued(history(lambda n, _: ways[n % 5])) == ["cat /a", "cat /b"]


def test_a_nightly_failed_try_its_look_round_and_a_second_run_are_left_out():
    def script(n, _):
        detour = [sh("git push origin main", "error: src refspec", 1), sh("git branch", "* trunk")]
        push = sh("git push origin trunk", "done")
        return [*[sh("ls", "a")] * (n % 3 == 0), sh("git add -A"), *detour, push, *[push] * (n % 2)]

    assert issued(history(script)) == ["git add -A", "git push origin trunk"]


@pytest.mark.parametrize("healthy", [{1, 4, 8}, {7}])
def test_an_action_that_went_with_a_result_is_a_decision_however_common(healthy):
    def script(n, _):
        restart = [sh("systemctl restart web")] * (n not in healthy)
        return [sh("cat /run/web", "up" if n in healthy else "down"), *restart]

    assert issued(history(script, 12)) == ["cat /run/web"]


def test_an_action_that_is_left_out_at_one_hour_is_a_decision():
    records = history(lambda _, at: [sh("cat /a", "a"), *[sh("./ring.sh")] * (at.hour != 3)], 40)
    assert issued(records) == ["cat /a"]


def test_a_script_is_the_same_whoever_runs_it_and_however_home_is_spelled():
    ways = ["python3 ~/p.py", "python /home/o/p.py", "python3 ~/p.py", "python3 ~/p.py | tail -5"]
    assert issued(history(lambda n, _: [sh(ways[n % 4], "ok")])) == ["python3 ~/p.py"]


def test_a_shell_that_is_set_up_first_and_a_status_printed_after_are_wording():
    ways = [
        "cd /o && source venv/bin/activate && python p.py",
        "export PYTHONUNBUFFERED=1; /o/venv/bin/python /o/p.py",
        'python3 /o/p.py; echo "exit $?"',
        *["python3 /o/p.py"] * 3,
    ]
    assert issued(history(lambda n, _: [sh(ways[n], "ok")], 6)) == ["python3 /o/p.py"]


def test_a_variable_that_the_model_sets_now_so_and_now_so_is_a_decision():
    script = lambda n, _: [sh(f"MODE={'full' if n % 2 else 'dry'} ./sync.sh", "ok")]  # noqa: E731
    assert spec_of(history(script)) is None


def test_a_try_that_hermes_refused_is_left_out():
    script = lambda *_: [sh("python3 -c 'poll()'", "", -1), sh("./poll.sh", "ok")]  # noqa: E731
    assert issued(history(script)) == ["./poll.sh"]


def test_a_try_with_a_program_that_is_missing_is_left_out():
    ways = [sh("python p.py", "python: command not found", 127), sh("python3 p.py", "ok")]
    assert commands(spec_of(history(lambda *_: ways))) == ["python3 p.py"]


def test_cat_and_read_file_are_one_lookup():
    ways = [sh("cat ./a", "x"), read("a", "x"), sh("cat a", "x"), read("/home/o/a", "x")]
    records = history(lambda n, _: [ways[n % 4], sh("./poll.sh", "ok")])
    assert len(issued(records)) == 2


def test_the_time_in_a_prompt_does_not_explain_why_a_step_was_skipped():
    times = [START + n * DAY for n in range(11)]
    records = [
        tick(at, *[sh("mailx sync", "ok")] * (n % 3 > 0), words="Run mailx sync.", given=f"{at:%F}")
        for n, at in enumerate(times)
    ]
    assert issued(records) == ["mailx sync"]


def test_a_first_step_that_the_model_sometimes_skips_is_one_if_the_job_names_it():
    script = lambda n, _: [sh("./poll.sh", "ok")] * (n % 3 > 0)  # noqa: E731
    assert issued(history(script, 11, words="Run poll.sh.")) == ["./poll.sh"]
    assert issued(history(script, 11)) == []


def test_a_command_that_always_fails_is_a_step_and_so_are_the_lookups_after_it():
    script = lambda *_: [sh("cat /a", "a"), sh("sh sync.sh", "no such host", 6), sh("cat /b", "b")]  # noqa: E731
    spec = spec_of(history(script))
    assert commands(spec) == ["cat /a", "sh sync.sh", "cat /b"]
    assert (spec.steps[1].ends, spec.job_rule.answer) == ((), None)


def test_an_action_never_follows_a_check_that_always_failed_or_that_is_no_step():
    down = [sh("systemctl is-active web", "failed", 3), sh("systemctl restart web")]
    assert issued(history(lambda *_: down)) == ["systemctl is-active web"]
    mail = lambda n, _: [sh("ls /in", "a"), sh(f"cat /in/{n}x"), sh("./clear.sh")]  # noqa: E731
    assert issued(history(mail)) == ["ls /in"]


def test_a_plan_is_not_cut_at_the_longest_routine():
    checks = [sh(f"curl -s https://example.org/{name}", "up") for name in "abcdefghijkl"]
    assert len(spec_of(history(lambda *_: checks, 4)).steps) == 12


def test_a_lookup_whose_options_vary_is_a_step_in_its_commonest_wording():
    ways = ["-s", "-sL", "-s --max-time 20", "-s", "-s"]
    records = history(lambda n, _: [sh(f"curl {ways[n % 5]} https://example.org/a", "a")], 10)
    assert commands(spec_of(records)) == ["curl -s https://example.org/a"]


def test_a_lone_look_round_is_not_proposed_and_the_reason_is_given():
    def script(n, _):
        return [sh("ls /notes", "a"), sh(f"./post.sh {'abcdefghijkl'[n]}"), "Posted."]

    reason = first_version(history(script), "", Rules())
    assert reason.startswith("Only a look round comes in every tick")
    assert "`terminal $ ./post.sh l` is no step, because the model words it anew" in reason


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (sh("./up.sh", background=True), "it runs in the background"),
        (sh("git reset --hard"), "it is destructive"),
        (sh("curl -H 'Authorization: Bearer [REDACTED:secret]' https://a.org"), "holds a secret"),
    ],
)
def test_a_usual_call_that_is_no_step_is_named_and_keeps_kata_from_answering(call, reason):
    records = history(lambda *_: [read("/a", "a"), call])
    spec = spec_of(records)
    (sentence,) = left_out([TickReplay(spec, record) for record in records])
    assert reason in sentence
    assert Study(spec, records).answer_to(read("/a", "a")) != SILENT


@pytest.mark.parametrize("further", [sh("cat /log", "no errors"), sh("./rotate.sh", "done")])
def test_further_calls_that_the_model_keeps_making_give_a_new_version(further):
    def after(times):
        records = history(lambda n, _: [sh(POLL, "ok"), *[further] * (n >= 30)], 30 + times)
        return revised(records)

    assert after(4) is None
    assert commands(after(5).spec) == [POLL, further[1]["command"]]


@pytest.mark.parametrize("alarm", ["disk 96", "disk full"])
def test_a_long_alarm_becomes_neither_a_step_nor_the_usual_answer(alarm):
    def script(n, _):
        if n < 30:
            return [sh(POLL, f"disk {40 + n % 3}")]
        return [sh(POLL, alarm), *[sh("./clean.sh")] * (n < 40), "The disk is full."]

    for count in (38, 100):
        records = history(script, count)
        assert revised(records) is None


def test_results_that_changed_for_good_give_a_new_version_with_the_same_answer():
    records = history(lambda n, _: [sh(POLL, f"v{'ab'[n >= 30]} rows {n % 3}"), "Synced."], 60)
    new = revised(records).spec.job_rule
    assert (new.usual, new.answer) == (((), (("vb rows {rows}",),)), "Synced.")


@pytest.mark.parametrize(
    ("usual", "further"),
    [
        (POLL, f"{POLL} || systemctl restart web"),
        (POLL, f"{POLL} | mail owner"),
        (POLL, f"{POLL}; echo $?; touch /x"),
        (POLL, f"FORCE=1 {POLL}"),
        ("source v/bin/activate && ./poll.sh", "source v/bin/activate && ./restart.sh"),
    ],
)
def test_an_action_beside_a_step_is_no_repeat_of_it(usual, further):
    spec = spec_of(history(lambda *_: [sh(usual, "ok")], 4))
    assert TickReplay(spec, tick(START, sh(usual, "ok"), sh(further, "ok"))).acted
    assert not TickReplay(spec, tick(START, sh(usual, "ok"), sh(f"{usual} | tail -3", "ok"))).acted


def test_the_plan_ends_before_what_the_model_writes():
    def script(n, _):
        return [read("/log", "x"), ("write_file", {"path": "/sum", "content": f"Way {n}"}, {})]

    assert issued(history(script)) == ["/log"]


def test_dates_go_with_the_day_of_the_tick_and_an_old_one_stays():
    def script(_, at):
        paths = (f"/d/{at:%Y/%m/%d}.md", f"/d/{at - DAY:%Y%m%d}.md", "/d/2026-02-20.md")
        return [read(path, "x") for path in paths]

    later = tick(at := START + 29 * DAY, *script(0, at))
    expected = ["/d/2026/04/01.md", "/d/20260331.md", "/d/2026-02-20.md"]
    assert issued(history(script, 6, DAY), later) == expected
    assert issued(history(script, 6), later) == expected  # learned within one day


def listing(n, verb):
    ids = [f"a{n}{k}z" for k in range(n % 4)]
    return [sh("shop list", json.dumps(ids)), *(sh(f"shop {verb} {one}", "ok") for one in ids)]


def test_a_loop_of_lookups_is_a_step_and_an_action_on_what_turns_up_is_not():
    assert issued(history(lambda n, _: listing(n, "show"), 11)) == [
        "shop list",
        "shop show a100z",
        "shop show a101z",
    ]
    assert issued(history(lambda n, _: listing(n, "cancel"), 11)) == ["shop list"]


def test_a_command_keeps_the_folder_that_a_cd_had_left_it_in():
    (step,) = spec_of(history(lambda *_: [sh("cd /srv/x"), sh("make report", "ok")])).steps
    assert step.args["workdir"].value == "/srv/x"


def test_a_search_that_finds_nothing_is_a_step_with_a_normal_end():
    records = history(lambda *_: [sh("grep ERROR /var/log/app", "", 1)])
    assert TickReplay(spec_of(records), records[0]).run.status == "nothing_to_do"


@pytest.mark.parametrize(
    "script",
    [
        lambda n, _: [sh("./poll.sh")] * (n % 2),
        lambda n, _: [sh(f"./poll.sh {'abcdefghijkl'[n]}")],
        lambda *_: [sh("./poll.sh", background=True)],
        lambda *_: [sh("curl -H 'Authorization: Bearer [REDACTED:secret]' https://example.org")],
        lambda *_: [sh("git reset --hard")],
    ],
    ids=["idle", "varied", "background", "secret", "destructive"],
)
def test_some_jobs_have_no_plan(script):
    assert spec_of(history(script)) is None
