import json
import random
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ticks import DAY, HOUR, SILENT, START, history, read, sh, spec_of, tick

from kata.miner.jobs.evidence import Evidence
from kata.miner.jobs.patterns import pattern_of
from kata.miner.jobs.retracing import Retrace

POLL = "./poll.sh"


def judge(records, **duty):
    """A function from a later tick's output to the reply, or to why there is none."""
    spec = spec_of(records)
    sights = filter(None, (Retrace(spec, record).sight() for record in records))
    evidence = Evidence(records[-1].turn.message, replace(spec.duty, **duty), sights)

    def answer(output, later=HOUR, exit_code=0, given=""):
        at = records[-1].turn.moment + later
        text = output(at) if callable(output) else output
        record = tick(at, sh(POLL, text, exit_code), given=given)
        found = evidence.judge(Retrace(spec, record).run, record.tick.given, at)
        return found.why or found.reply

    return answer


def printing(output, reply=lambda *_: SILENT, count=12, **about):
    return history(lambda n, at: [sh(POLL, output(n, at)), reply(n, at)], count, **about)


def test_lines_and_keys_must_be_the_same_in_any_order():
    answer = judge(printing(lambda *_: "web ok\nmail ok"))
    assert [answer("mail ok\nweb  ok"), answer("web ok")] == [SILENT, "new"]
    assert answer("web ok\nmail ok\nALERT") == "new"
    answer = judge(printing(lambda *_: '{"jobs": [], "up": true}'))
    assert answer('{\n "up": true,\n "jobs": []\n}') == SILENT
    assert {answer('{"jobs": [], "up": false}'), answer('{"jobs": [1], "up": true}')} == {"new"}


def test_a_hint_that_hermes_appended_is_no_part_of_the_result():
    plain = json.dumps({"output": "ok", "exit_code": 0})
    hinted = json.dumps({"output": "ok", "exit_code": 0, "cwd": "/x"}) + "\n\n[Hint: try less]"
    assert pattern_of("", [[plain]], START) == pattern_of("", [[hinted]], START)


def test_each_number_must_be_near_those_in_its_place_and_a_constant_must_not_change():
    answer = judge(printing(lambda n, _: f"sent {300 + 37 * n}\nbounced 0\ndisk {40 + n % 4}%"))
    assert answer("sent 720\nbounced 0\ndisk 44%") == SILENT
    for changed in ("sent 500\nbounced 1\ndisk 41%", "sent 0\nbounced 0\ndisk 41%"):
        assert answer(changed) == "new"
    assert answer("sent 500\nbounced 0\ndisk 55%") == "new"


def test_a_range_does_not_stretch_over_a_limit_in_the_jobs_words_or_toward_an_alarm():
    level = lambda n, _: f"level {60 + 2 * n}"  # noqa: E731
    assert judge(printing(level))("level 86") == SILENT
    assert judge(printing(level, words="Warn me over 85."))("level 86") == "new"
    alarm = printing(
        lambda n, at: "level 200" if n == 0 else level(n, at), lambda n, _: SILENT if n else "High!"
    )
    assert [judge(alarm)("level 86"), judge(alarm)("level 70")] == ["new", SILENT]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%dT%H:%M:%SZ", "%a %d %b %H:%M", "%d.%m.%Y %I:%M %p", "%Y%m%d_%H%M%S", "%s", "%b %d"],
)
def test_a_time_that_kept_up_must_still_keep_up(spelling):
    answer = judge(printing(lambda _, at: f"beat {at:{spelling}}"))
    assert answer(lambda at: f"beat {at:{spelling}}", 9 * DAY + HOUR) == SILENT
    assert answer(lambda at: f"beat {at - 26 * HOUR:{spelling}}", 9 * DAY) == "new"


def test_a_date_that_stood_still_must_not_change_or_draw_near():
    answer = judge(printing(lambda *_: "expires 2026-06-01"))
    assert answer("expires 2026-06-01", 5 * DAY) == SILENT
    assert {answer("expires 2026-06-01", 80 * DAY), answer("expires 2026-06-02")} == {"new"}


def test_an_id_is_set_aside_only_if_it_was_always_fresh():
    fresh = judge(printing(lambda n, _: f"run {n + 10:02}c0ffee"))
    steady = judge(printing(lambda *_: "head 12c0ffee"))
    assert [fresh("run 99deadbe"), fresh("run 12345678"), steady("head 99deadbe")] == [
        SILENT,
        SILENT,
        "new",
    ]


def test_a_failure_a_cut_result_and_a_new_script_output_are_never_quiet():
    answer = judge(printing(lambda *_: "ok", given="no rings"))
    assert answer("ok", given="no rings") == SILENT
    assert answer("ok", given="someone rang") == "new"
    assert answer("ok", exit_code=1, given="no rings") == "failed"
    cut = "a\n... [OUTPUT TRUNCATED - 179,047 chars omitted out of 228,972 total] ...\nb"
    assert judge(printing(lambda *_: "ok"), wake_on=("ALERT",))(cut) == "in_part"


def test_it_takes_three_sights():
    output = lambda count: lambda n, _: "rare" if n < count else "usual"  # noqa: E731
    assert [judge(printing(output(count)))("rare") for count in (2, 3)] == ["new", SILENT]


def test_one_action_on_a_kind_ends_its_answering_and_a_further_lookup_does_not():
    def then(call, times):
        return history(lambda n, _: [sh(POLL, "ok"), *[call(n)] * (n < times)])

    assert judge(then(lambda _: sh("touch /x"), 1))("ok") == "acted"
    assert judge(then(lambda n: sh(f"cat /x{n}", "x"), 4))("ok") == SILENT
    assert judge(then(lambda n: sh(f"cat /x{n}", "x"), 11))("ok") == "looked"


def test_chatter_does_not_end_silence_but_a_rare_remark_does():
    dice = random.Random(1)
    chatter = lambda *_: dice.choice([SILENT, SILENT, "All clear."])  # noqa: E731
    assert judge(printing(lambda *_: "ok", chatter, 72))("ok") == SILENT
    once = lambda n, _: "Pay the rent." if n == 30 else chatter()  # noqa: E731
    assert judge(printing(lambda *_: "ok", once, 72))("ok") == "rare_reply"


@pytest.mark.parametrize("usual", [SILENT, "All is well."])
@pytest.mark.parametrize(
    ("every", "is_special"),
    [
        (3 * HOUR, lambda at: at.hour == 6),
        (DAY, lambda at: at.weekday() == 0),
        (timedelta(minutes=10), lambda at: at.minute == 0),
    ],
    ids=["hour", "weekday", "minute"],
)
def test_what_went_with_the_clock_is_never_answered(usual, every, is_special):
    reply = lambda _, at: "All is well. Stretch." if is_special(at) else usual  # noqa: E731
    assert judge(printing(lambda *_: "ok", reply, 42, every=every))("ok") == "clock"


@pytest.mark.parametrize(
    ("words", "every", "enough"),
    [
        ("At seven, wake me.", HOUR, 25),
        ("Look, and after 18:30 lock up.", HOUR, 25),
        ("On Fridays, remind me.", 6 * HOUR, 17),
        ("Erinnere mich freitags.", 6 * HOUR, 29),
        ("每周五提醒我", 6 * HOUR, 29),
        ("On the 9th, pay the rent.", DAY, 8),
    ],
)
def test_a_named_moment_must_have_been_covered(words, every, enough):
    def after(count):
        return judge(printing(lambda *_: "ok", count=count, every=every, words=words))("ok")

    assert [after(enough - 1), after(enough)] == ["uncovered", SILENT]


def test_a_usual_reply_is_kept_unless_it_is_made_from_the_results_or_is_news():
    assert (
        judge(printing(lambda *_: "null", lambda *_: "0 orders wait."))("null") == "0 orders wait."
    )
    for reply in (
        lambda n, _: f"At {n % 2}.",
        lambda _, at: f"Fine on {at:%F}.",
        lambda *_: "MEDIA:/a",
    ):
        assert judge(printing(lambda n, _: f"at {n % 2}", reply))("at 1") == "written"
    for calm in (SILENT, "Fine."):
        replies = lambda n, _, calm=calm: "It is stuck." if n % 3 == 0 else calm  # noqa: E731
        answer = judge(printing(lambda n, _: "stuck" if n % 3 == 0 else "ok", replies))
        assert [answer("ok"), answer("stuck")] == [calm, "news"]


def test_a_usual_reply_holds_only_for_the_numbers_that_got_it():
    used = lambda n, _: f"{90 + n % 3 if n % 4 == 0 else 40 + n % 3}%"  # noqa: E731
    reply = lambda n, _: "Disk use is high." if n % 4 == 0 else "Disk use is low."  # noqa: E731
    answer = judge(printing(used, reply, 24, every=7 * HOUR))
    assert [answer("41%"), answer("91%")] == ["Disk use is low.", "new"]


def test_the_owner_can_overrule_the_evidence():
    records = printing(lambda n, _: "word " * n)
    answer = judge(records, wake_on=("Disk  FULL",))
    assert [answer("anything"), answer("a disk full b"), answer("", exit_code=2)] == [
        SILENT,
        "wake_text",
        "failed",
    ]
    assert answer("fine", given="disk full") == "wake_text"
    steady = printing(lambda *_: "ok", lambda n, _: f"Tick {n} is fine.")
    assert [judge(steady, reply="Fine.")(text) for text in ("ok", "odd")] == ["Fine.", "new"]
    assert judge(printing(lambda *_: "ok"), always_ask=True)("ok") == "always_asks"


@pytest.mark.parametrize("wanted", ['"state": "down"', '"state":"down"', "state: down", "Über"])
def test_a_text_that_wakes_is_found_in_json_however_it_is_spaced(wanted):
    answer = judge(printing(lambda *_: "ok"), wake_on=(wanted, "error"))
    assert answer(json.dumps({"state": "down", "who": "über"})) == "wake_text"
    assert answer(json.dumps({"state": "up"})) == SILENT


def test_what_kata_itself_had_to_cut_is_never_quiet():
    long = "fine " * 5000
    assert judge(printing(lambda *_: "ok", given=long))("ok", given=long + "ALERT") == "in_part"


def test_a_tool_that_has_an_exit_code_keeps_its_other_fields():
    def lines(**fields):
        return pattern_of("", [[json.dumps({"exit_code": 0, **fields})]], START).lines

    assert lines(stdout="ok") != lines(stdout="ALERT")
    assert lines(output="", stderr="") != lines(output="", stderr="ALERT")


def test_the_owners_reply_does_not_cover_results_that_alarmed_the_model():
    def script(n, _):
        return [sh(POLL, "ok"), f"Run {n} is fine."] if n % 4 else [sh(POLL, "jam"), f"Jam {n}!"]

    assert [judge(history(script), reply=SILENT)(text) for text in ("ok", "jam")] == [
        SILENT,
        "news",
    ]
    used = lambda n, _: f"{93 if n == 5 else 40 + n % 3}%"  # noqa: E731
    reply = lambda n, _: "Nearly full!" if n == 5 else f"Run {n} is fine."  # noqa: E731
    answer = judge(printing(used, reply), reply=SILENT)
    assert [answer("41%"), answer("93%")] == [SILENT, "new"]


@pytest.mark.parametrize(
    ("usual", "further"),
    [
        ("source v/bin/activate && ./poll.sh", "source v/bin/activate && ./restart.sh"),
        (POLL, f"{POLL} || systemctl restart web"),
        (POLL, f"{POLL} | mail owner"),
        (POLL, f"{POLL}; echo $?; touch /x"),
        (POLL, f"FORCE=1 {POLL}"),
    ],
)
def test_an_action_beside_a_step_is_no_repeat_of_it(usual, further):
    spec = spec_of(history(lambda *_: [sh(usual, "ok")], 4))
    assert Retrace(spec, tick(START, sh(usual, "ok"), sh(further, "ok"))).acted
    assert not Retrace(spec, tick(START, sh(usual, "ok"), sh(f"{usual} | tail -3", "ok"))).acted


def test_a_lookup_before_a_step_counts_like_one_after_it_unless_it_is_a_look_round():
    spec = spec_of(printing(lambda *_: "ok"))
    ticks = (tick(START, sh(look, "[]"), sh(POLL, "ok")) for look in ("shop list", "cat /a", "ls"))
    assert [Retrace(spec, record).sight().looked for record in ticks] == [True, True, False]


def test_a_file_is_the_same_result_whichever_tool_read_it():
    results = (json.dumps(call[2]) for call in (read("/a", "due 3"), sh("cat /a", "due 3")))
    assert len({pattern_of("", [[result]], START) for result in results}) == 1


@given(st.text('0123456789-/:., TMarpmfe_\n{}[]"', max_size=40))
def test_any_output_is_of_its_own_kind(text):
    assert (
        judge(printing(lambda *_: text, count=3, every=timedelta(seconds=1)))(text, timedelta())
        == SILENT
    )
