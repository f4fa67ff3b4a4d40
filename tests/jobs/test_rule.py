"""What a learned rule answers, and what it leaves to the model."""

import json
import random
from dataclasses import replace
from datetime import timedelta, timezone
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ticks import DAY, HOUR, MINUTE, SILENT, START, Study, history, read, sh, spec_of, tick

from kata.jobs.judge import Judge, Recent, decide
from kata.jobs.passed import Wake
from kata.jobs.reading import lines_of, names_in
from kata.miner.jobs.proposal import learned as learned_from
from kata.model.errors import InvalidError
from kata.model.rule import JobRule, Limit

POLL = "cat state"
OFTEN = timedelta(minutes=1)


def ticks(outputs, replies=SILENT, every=OFTEN, **about):
    """A tick for each output. An output or a reply may be a function of the tick's time."""
    replies = [replies] * len(outputs) if not isinstance(replies, list) else replies

    def script(n, at):
        output, reply = (one(at) if callable(one) else one for one in (outputs[n], replies[n]))
        return [sh(POLL, output), reply]

    return history(script, len(outputs), every, **about)


def rule(records, **owners):
    """A function from a later tick's output to Kata's reply, or to what woke the model."""
    study = Study(spec_of(records), records, **owners)

    def answer(output, later=MINUTE, **about):
        text = output(study.last + later) if callable(output) else output
        return study.answer_to(sh(POLL, text), later=later, **about)

    answer.study = study
    return answer


def learned(outputs, replies=SILENT, every=OFTEN, words="Look after it.", **owners):
    return rule(ticks(outputs, replies, every, words=words), **owners)


# Lines


def test_lines_must_be_the_same_and_in_the_same_order():
    answer = learned(["UP:\n web\n db\nDOWN:"] * 5)
    assert answer("UP:\nweb\n  db\nDOWN:") == SILENT
    assert answer("UP:\n web\nDOWN:\n db") == "step 1 printed its usual lines in another order"
    assert answer("UP:\n web\nDOWN:") == "step 1 did not print its usual line `db`"
    assert answer("UP:\n web\n db\nDOWN:\n vpn") == "step 1 printed `vpn`, which is no usual line"


def test_order_is_free_only_where_calm_ticks_had_it_shuffled():
    answer = learned(["UP:\nweb\ndb\nmail\nDOWN:", "UP:\nmail\nweb\ndb\nDOWN:"] * 4)
    assert answer("UP:\ndb\nmail\nweb\nDOWN:") == SILENT
    assert "another order" in answer("UP:\nmail\nweb\nDOWN:\ndb")
    slip = learned(["UP:\ndb\nDOWN:"] * 9 + ["UP:\nDOWN:\ndb", "UP:\ndb\nDOWN:"])
    assert "another order" in slip("UP:\nDOWN:\ndb")


def test_json_is_read_by_its_fields_and_braces_stay_text():
    answer = learned(['{"jobs": [], "up": true, "note": "{disk}"}'] * 4)
    assert answer('{\n "up": true, "note": "{disk}",\n "jobs": []\n}') == SILENT
    assert "`up: false`" in answer('{"jobs": [], "up": false, "note": "{disk}"}')
    assert "`note: 5`" in answer('{"jobs": [], "up": true, "note": "5"}')


def test_hints_and_the_tool_that_read_a_file_are_no_part_of_a_result():
    hinted = json.dumps({"output": "due 3", "exit_code": 0, "cwd": "/x"}) + "\n\n[Hint: less]"
    results = [hinted, *(json.dumps(call[2]) for call in (read("/a", "due 3"), sh("a", "due 3")))]
    assert [list(lines_of(result)) for result in results] == [["due 3"]] * 3
    assert list(lines_of('{"exit_code": 0, "output": "", "stderr": "ALERT"}')) == ["ALERT"]


def test_a_masked_value_that_changes_is_a_change():
    answer = learned(["password: k8Jq2mZx7Lp4Vw"] * 4)
    assert answer("password: k8Jq2mZx7Lp4Vw") == SILENT
    assert answer("password: Zr5tYb1nQe9Hs3") == "a masked value in step 1 changed"


def test_a_failure_a_cut_result_and_an_event_always_wake_the_model():
    study = learned(["ok"] * 4, wake_on=("ALERT",)).study
    assert "step 1 did not succeed (exit code 2" in study.answer_to(sh(POLL, "ok", 2))
    cut = "a\n... [OUTPUT TRUNCATED - 179,047 chars omitted out of 228,972 total] ...\nb"
    assert study.answer_to(sh(POLL, cut)) == "step 1 printed more than Kata could see"
    assert "more than 2,000 lines" in study.answer_to(sh(POLL, "a\n" * 2001))
    event = "Look after it.\n\n## Run Context\nThe gate is open."
    assert "an event" in study.answer_to(sh(POLL, "ok"), words=event)


def test_a_long_text_is_compared_as_text_and_its_moving_lines_by_their_values():
    skill = "\n".join(f"Rule {n} says {n * 7}" for n in range(200))
    answer = learned([f"{skill}\nload {n}" for n in range(8)])
    assert answer(f"{skill}\nload 3") == SILENT
    assert "`Rule 2 says 15`" in answer(f"{skill}\nload 3".replace("says 14\n", "says 15\n"))
    assert names_in(answer.study.rule.usual) == ["load"]


# Numbers


def test_a_number_lies_between_those_passed_with_no_margin():
    answer = learned([f"rate {60_400 + n * 100:,}" for n in range(8)])
    assert [answer("rate 60,400"), answer("rate 60,777"), answer("rate 61100")] == [SILENT] * 3
    assert answer("rate 60,399") == "rate was 60,399, and the model has passed 60,400 to 61,100"


def test_of_a_few_numbers_it_is_one_of_them():
    answer = learned(["status 200", "status 204", "status 304"] * 3)
    assert answer("status 204") == SILENT
    assert answer("status 301") == "status was 301, and the model has passed 200, 204 or 304"


@pytest.mark.parametrize(
    ("step", "broken", "relation"),
    [(0, (110, 160), "="), (5, (150, 150), "<"), (-5, (150, 150), ">")],
)
def test_a_comparison_that_always_held_must_still_hold(step, broken, relation):
    answer = learned([f"copied {n} of {n + step} files" for n in range(95, 185, 10)])
    assert answer(f"copied 140 of {140 + step} files") == SILENT
    woken = answer("copied {} of {} files".format(*broken))
    assert woken.endswith(f"the model has only passed copied {relation} files")


def test_one_silent_slip_does_not_stretch_the_bounds_over_an_alarm():
    calm = [f"disk {41 + n % 7}" for n in range(21)]
    replies = [SILENT] * 22 + ["Full!"] + [SILENT] * 21
    answer = learned([*calm, "disk 97", "disk 96", *calm], replies)
    assert answer("disk 45") == SILENT
    assert answer("disk 80") == "disk was 80, and the model has passed 41 to 47"


def test_an_outage_that_the_model_mostly_passed_over_still_wakes_it():
    replies = [SILENT] * 25 + ["It has errors."] * 2 + [SILENT] * 4 + [SILENT] * 25
    outputs = ["errors 0"] * 25 + ["errors 5"] * 6 + ["errors 0"] * 25
    assert learned(outputs, replies)("errors 5") != SILENT


def test_where_the_model_spoke_at_each_change_every_change_wakes_it():
    outputs = [f"waiting {n // 6 % 2}" for n in range(36)]
    answer = learned(outputs, ["It changed." if n and n % 6 == 0 else SILENT for n in range(36)])
    assert answer("waiting 1") == SILENT
    assert "the model has spoken when they did" in answer("waiting 0")


# Times and ids


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%a %d %b %H:%M",
        "%a %b %d %H:%M:%S UTC %Y",
        "%d.%m.%Y %I:%M %p",
        "%Y%m%d_%H%M%S",
        "%s",
        "%b %d",
        "%H:%M",
    ],
)
def test_a_time_that_kept_up_must_still_keep_up(spelling):
    answer = learned([lambda at: f"beat {at:{spelling}}"] * 40, every=HOUR)
    assert answer(lambda at: f"beat {at:{spelling}}") == SILENT
    assert answer(lambda at: f"beat {at - 26 * HOUR:{spelling}}").startswith("beat was ")


@pytest.mark.parametrize("is_local", [True, False])
def test_summer_time_does_not_let_a_heartbeat_be_an_hour_late(is_local):
    def record(at, late=timedelta()):
        zone = timezone(HOUR * (1 + (at > START + 20 * HOUR)))
        shown = at.astimezone(zone) if is_local else at
        return tick(at.astimezone(zone), sh(POLL, f"beat {shown - late:%F %T}"))

    records = [record(START + n * HOUR) for n in range(40)]
    study, now = Study(spec_of(records), records), START + 39 * HOUR + MINUTE
    assert study.judge.answer(study.observe(record(now)).reading) == SILENT
    assert study.judge.answer(study.observe(record(now, 50 * MINUTE)).reading) != SILENT


def test_a_time_that_stood_still_must_be_the_same():
    stamps = ["2026-02-01 08:00"] * 10 + ["2026-03-03 00:15"] * 10
    answer = learned(stamps, [SILENT] * 10 + ["It was updated."] + [SILENT] * 9)
    assert answer("2026-03-03 00:15") == SILENT
    assert "the model has passed 2026-03-03 00:15" in answer("2026-03-03 00:29")


def test_a_time_whose_renewals_were_passed_may_be_no_older_than_was_seen():
    answer = learned([lambda at: f"backup {at:%F} 00:05"] * 60, every=HOUR)
    assert answer(lambda at: f"backup {at:%F} 00:05") == SILENT
    woken = answer(lambda at: f"backup {at - DAY:%F} 00:05")
    assert woken.endswith("(35 hours old), and the model has passed 23 hours old at most")


def test_an_id_is_the_same_or_was_fresh_in_every_tick():
    assert learned([f"run {n + 10}c0ffee" for n in range(4)])("run 99deadbe") == SILENT
    assert learned(["head 12c0ffee"] * 4)("head 99deadbe").startswith("head was 99deadbe")
    assert learned(["at v1.2.3"] * 4)("at v1.2.4").endswith("has passed 1.2.3")


@settings(max_examples=50)
@given(st.text('0123456789-/:., TZ+Marpmfe_\n{}[]"\0', max_size=40))
def test_any_output_is_within_its_own_rule(text):
    assert learned([text] * 3, every=timedelta(seconds=1))(text, timedelta()) == SILENT


# The usual answer


@pytest.mark.parametrize(
    "ways",
    [
        ["Fine: disk {0}%, {1} users.", "Fine. Disk at {0}%, with {1} users."],
        ["正常:磁盘 {0}%,用户 {1}。", "正常,磁盘为 {0}%,用户 {1}。"],
        ["Всё хорошо: {1} человек, диск {0} %"],
    ],
)
def test_a_reply_is_filled_from_the_results_in_any_language(ways):
    seen = [(41 + n * 3 % 7, 110 + n * 7 % 23) for n in range(40)]
    replies = [ways[n % 3 // 2 % len(ways)].format(*one) for n, one in enumerate(seen)]
    answer = learned([f"disk {disk}%\nusers {users}" for disk, users in seen], replies)
    assert answer("disk 43%\nusers 125") == ways[0].format(43, 125)
    assert answer("disk 96%\nusers 125").startswith("disk was 96")


@pytest.mark.parametrize(
    "reply", ["{n} days are left.", "MEDIA:/tmp/a.png", "![a](https://example.org/a.png)"]
)
def test_a_reply_that_holds_more_than_the_results_is_not_repeated(reply):
    records = history(lambda n, _: [read("a", "ok"), sh(POLL, "ok"), reply.format(n=n)])
    study = Study(spec_of(records), records)
    assert isinstance(study.judge.answer(study.observe(records[-1]).reading), Wake)


@pytest.mark.parametrize(
    ("reply", "is_repeated"),
    [
        ("0 new messages (exit code 0).", True),
        ("No mail in the last 24 hours.", True),
        ("No mail, and 13 days of the trial are left.", False),
    ],
)
def test_a_fixed_number_is_repeated_only_if_it_is_zero_or_in_the_jobs_words(reply, is_repeated):
    answer = learned(["[]"] * 6, reply, words="Read the mail of the last 24 hours.")
    assert (answer("[]") == reply) is is_repeated


def test_a_number_of_the_jobs_words_that_has_moved_on_is_no_longer_repeated():
    replies = ["14 days are left."] * 20 + ["13 days are left."] * 3
    answer = learned(["valid"] * 23, replies, 10 * MINUTE, words="Warn me 14 days before.")
    assert "days are left" not in answer("valid")


def test_a_clock_before_a_colon_is_a_time():
    assert learned([lambda at: f"{at:%H:%M}: fine"] * 5)(lambda at: f"{at:%H:%M}: fine") == SILENT


def test_a_reply_holds_only_for_the_numbers_that_got_it():
    outputs = [f"disk {90 + n % 3 if n % 4 == 0 else 40 + n % 3}" for n in range(48)]
    replies = ["Disk use is high." if n % 4 == 0 else "Disk use is low." for n in range(48)]
    answer = learned([*outputs, "disk 91"], [*replies, "Disk use is low."])
    assert answer("disk 41") == "Disk use is low."
    assert answer("disk 91").startswith("disk was 91")


def test_nothing_new_in_many_wordings_is_one_answer():
    dice = random.Random(1)
    ways = [f"{a} new {b}{c}" for a in ("No", "Still no") for b in ("items", "mail") for c in ".!"]
    ways += ["Nothing new.", "Nothing to report.", "All quiet.", SILENT]
    replies = [dice.choice(ways) for _ in range(300)]
    assert learned(["[]"] * 300, replies, 5 * MINUTE)("[]") in ways[:-1]


def test_chatter_in_many_words_keeps_only_the_hour_that_has_words_of_its_own():
    dice, words = random.Random(4), [a + b for a in "bcdfg" for b in ("an", "et", "il", "om", "ur")]
    replies = [dice.choice(words) if dice.random() < 0.3 else SILENT for _ in range(3 * 144)]
    for day in range(3):
        replies[day * 144 + 9 * 6] = "Here is the summary of the day."
    own = learned(["[]"] * len(replies), replies, 10 * MINUTE).study.judge.learned.answer.times
    assert {hour % 24 for hour in own.own_hours} == {9, 16}  # at 16 a rare word came on two days


def timed_runs(reply, count=400):
    """Ticks whose result holds a duration that is seldom the same. `reply` gets dice and both."""
    dice, outputs, replies = random.Random(2), [], []
    durations = [dice.randint(100, 400) for _ in range(count)]
    for before, took in zip([250, *durations], durations, strict=False):
        outputs.append(f"43 rows, took {took} ms")
        replies.append(reply(dice, took, before))
    return ticks(outputs, replies, 5 * MINUTE)


def answered_share(records):
    forecast = Study(spec_of(records), records).forecast(0)
    return forecast.answered / forecast.ticks


def test_a_report_in_unlike_wordings_is_one_answer_while_a_number_varies():
    ways = ["Sync finished: 43 rows.", "Sync finished: 43 rows.", "Done, and all is well."]
    ways += ["The job ran without a fault."]
    once = iter(f"The job ran, and all is {word}." for word in ("fine", "calm", "tidy", "neat"))

    def reply(dice, *_):
        return next(once, ways[0]) if dice.random() < 0.01 else dice.choice(ways)

    answer = rule(timed_runs(reply))
    assert answer("43 rows, took 251 ms") == ways[0]
    assert answer("43 rows, took 900 ms").startswith("took was 900")


def test_saying_nothing_new_at_random_is_silence_while_a_number_varies():
    records = timed_runs(lambda dice, *_: "Nothing new." if dice.random() < 0.2 else SILENT)
    assert answered_share(records) > 0.9
    assert rule(records)("43 rows, took 251 ms") == SILENT


@pytest.mark.parametrize("usual", [SILENT, "The sync is over."])
@pytest.mark.parametrize(
    "is_news",
    [
        lambda took, before: took - before > 120,
        lambda took, before: 220 < took < 280,
        lambda took, before: not 130 < took < 370,
    ],
    ids=["a rise", "a band", "both ends"],
)
def test_words_that_go_with_a_value_or_its_change_stay_news(usual, is_news):
    records = timed_runs(lambda _, *took: "The sync is odd!" if is_news(*took) else usual)
    study = Study(spec_of(records), records)
    alarms = [one for one in study.observations if one.reply != usual]
    assert len(alarms) > 40
    assert [one for one in alarms if isinstance(study.judge.usual_reply(one.reading), str)] == []


@pytest.mark.parametrize("usual", [SILENT, "The sync is over."])
def test_words_that_go_with_any_jump_stay_news(usual):
    def reply(_, took, before):
        return "The sync is odd!" if abs(took - before) > 160 else usual

    records = timed_runs(reply)
    study = Study(spec_of(records), records)
    alarms = [pair for pair in pairwise(study.observations) if pair[1].reply != usual]
    assert len(alarms) > 40
    for before, one in alarms:
        judge = replace(study.judge, recent=Recent(key=study.judge.key(before.reading)))
        assert isinstance(judge.usual_reply(one.reading), Wake) or judge.change(one.reading)


@pytest.mark.parametrize("usual", [SILENT, "The price is steady."])
def test_rare_alarms_about_a_jump_are_news_though_the_model_later_passed_those_numbers(usual):
    jumps = range(50, 300, 50)
    prices = [100 + n // 50 % 2 * 80 + n // 3 % 7 for n in range(300)]
    replies = ["The price is jumpy." if n in jumps else usual for n in range(300)]
    outputs = [f"price {price}" for price in prices]
    answer = learned(outputs, replies, 5 * MINUTE)
    assert answer(outputs[-1]) == usual
    assert "the model has spoken when they did" in answer("price 103")

    limited = learned(outputs, replies, 5 * MINUTE, wake_if=(Limit("price", ">", 500),))
    assert limited("price 103") == usual
    _, hidden = limited.study.news()
    assert [one.reply for one in hidden] == ["The price is jumpy."] * len(jumps)


def test_spikes_and_the_talk_after_them_leave_a_number_free_to_move():
    def script(n):
        spike = {0: (96, "The disk is full!"), 1: (41, "Nothing new.")}
        return spike.get(n % 50, (41 + n % 7, SILENT))

    disks, replies = zip(*map(script, range(2, 298)), strict=True)
    answer = learned([f"disk {disk}" for disk in disks], list(replies), 5 * MINUTE)
    assert (answer("disk 42"), answer("disk 46")) == (SILENT, SILENT)


def test_an_alarm_in_the_words_of_chatter_is_still_an_alarm():
    dice = random.Random(3)
    found = [2 if n % 30 == 7 else 0 for n in range(300)]
    chatter = [dice.choice([SILENT, SILENT, "No new items."]) for _ in found]
    replies = ["2 new items." if new else calm for new, calm in zip(found, chatter, strict=True)]
    replies[7] = SILENT  # one lapse
    answer = learned([f"new: {new}" for new in found], replies, 5 * MINUTE)
    assert answer("new: 0") == SILENT
    assert answer("new: 2") == "new was 2, and the model has passed 0"


def test_a_flourish_on_the_usual_reply_bars_only_its_own_results():
    replies = [f"Sync done: {n * 7 % 40} rows checked.{' Enjoy!' * (n == 3)}" for n in range(40)]
    answer = learned([f"rows {n * 7 % 40}" for n in range(40)], replies, HOUR)
    assert answer("rows 20") == "Sync done: 20 rows checked."
    assert answer("rows 21") == "the model once added a remark to these very results"


def test_chatter_about_a_wandering_value_gets_a_suggested_limit_that_frees_the_job():
    outputs = [f"sent {n * 7 % 40}" for n in range(40)]
    replies = [SILENT if n % 4 else "No bounces." for n in range(40)]
    assert learned(outputs, replies).study.forecast(0).suggestion == "sent > 80"
    assert learned(outputs, replies, wake_if=(Limit.parse("sent > 80"),))("sent 50") == SILENT


def test_what_the_model_mostly_did_is_the_usual_answer():
    mostly = lambda said: [said[0] if n % 5 < 3 else said[1] for n in range(41)]  # noqa: E731
    assert learned(["fine"] * 41, mostly(["All is fine.", SILENT]))("fine") == "All is fine."
    assert learned(["fine"] * 41, mostly([SILENT, "All is fine."]))("fine") == SILENT


def test_a_reminder_is_free_and_a_joke_is_not():
    reminders = history(lambda n, _: ["Time to stretch!" if n % 3 else "Stretch now."], every=OFTEN)
    assert Study(spec_of(reminders), reminders).answer_to() == "Time to stretch!"
    jokes = ["cow", "hen", "fox", "owl", "bee", "ant", "elk", "yak", "eel", "cod", "ram", "ape"]
    assert spec_of(history(lambda n, _: [f"Why did the {jokes[n]} cross the road?"])) is None


def test_a_script_may_do_the_looking():
    records = [tick(START + n * MINUTE, given=f"00:{10 + n} no parcels") for n in range(4)]
    study = Study(spec := spec_of(records), records)
    assert (spec.steps, study.answer_to(given="00:14 no parcels")) == ((), SILENT)
    assert "the job's script printed `00:14 a lamp`" in study.answer_to(given="00:14 a lamp")


def test_new_words_about_the_usual_results_keep_the_model_on():
    said = ["The permit is fine."] * 30 + ["Renew the permit."] * 5
    assert learned(["until 2026-03-17"] * 35, said)("until 2026-03-17") != "The permit is fine."


def test_one_action_on_the_usual_results_ends_the_answering():
    records = history(lambda n, _: [sh(POLL, "ok"), *[sh("touch /x")] * (n == 4)])
    assert rule(records)("ok") == "the model has acted on results like the usual ones"


def test_kata_answers_only_if_its_steps_hold_what_the_model_usually_looked_at():
    def looking(times):
        return rule(
            history(lambda n, _: [sh(POLL, "ok"), *[sh(f"cat {'x' * n}a", "x")] * (n < times)])
        )

    assert looking(4)("ok") == SILENT
    assert looking(9)("ok") == "the model usually looks at more than the steps show"


def test_other_results_are_answered_while_unchanged_after_three_passes():
    def after(*outputs):
        return learned(["up"] * 10 + list(outputs))("paused")

    assert after(*["paused"] * 3) == SILENT
    assert "no usual line" in after(*["paused"] * 2)
    assert "no usual line" in after(*["paused"] * 3, "up")
    assert "no usual line" in after("paused", "paused", "up", "paused")


def test_a_tick_that_kata_answered_is_a_break_too():
    study = learned(["up"] * 10 + ["paused"] * 3).study
    up = study.observe(tick(study.last + MINUTE, sh(POLL, "up")))
    reply, study.recent = decide(study.judge, up.reading, 0)
    assert (reply, study.answer_to(sh(POLL, "paused"))[:14]) == (SILENT, "step 1 printed")


# Time


def test_the_first_tick_of_a_day_and_an_unseen_hour_are_the_models():
    answer = learned(["ok"] * 12, every=HOUR)
    assert answer("ok", DAY) == "it gets the first tick of each day"
    assert answer("ok", HOUR) == "the model has not done this between 12:00 and 13:00"


def test_a_daily_job_is_the_models_on_an_unseen_weekday_and_on_special_days():
    assert learned(["ok"] * 5, every=DAY)("ok", DAY) == "the model has not done this on a Sunday"
    answer = learned(["ok"] * 9, every=DAY, words="Am 20. die Miete zahlen")  # to 11 March
    days = [n for n in range(1, 23) if answer("ok", n * DAY) != SILENT]
    assert [(START + (8 + n) * DAY).day for n in days] == [20, 31, 1]
    ahead = learned(["ends 2026-06-01"] * 9, every=DAY)
    assert ahead("ends 2026-06-01", DAY).endswith("still ahead (2026-06-01)")


@pytest.mark.parametrize("usual", [SILENT, "All is well."])
@pytest.mark.parametrize(
    ("every", "count", "is_special", "special", "plain"),
    [
        (10 * MINUTE, 150, lambda at: (at.hour, at.minute) == (7, 0), 6 * HOUR, 5 * HOUR),
        (DAY, 21, lambda at: at.weekday() == 0, 7 * DAY, DAY),
        (HOUR, 318, lambda at: (at.weekday(), at.hour) == (0, 9), 4 * HOUR, 3 * HOUR),
    ],
    ids=["hour", "weekday", "both"],
)
def test_words_that_go_with_a_time_keep_it_for_the_model(
    usual, every, count, is_special, special, plain
):
    reply = lambda at: "All is well. Stretch." if is_special(at) else usual  # noqa: E731
    answer = learned(["ok"] * count, reply, every)
    assert answer("ok", plain) == usual
    assert answer("ok", special).startswith("the model ")


def test_a_greeting_is_repeated_only_at_its_own_times():
    reply = lambda at: f"Good {'morning' if at.hour < 14 else 'evening'}, all is well."  # noqa: E731
    answer = learned(["ok"] * 58, reply, HOUR)
    assert answer("ok", HOUR) == "Good morning, all is well."
    assert answer("ok", 8 * HOUR).startswith("the model ")


def test_a_clock_time_in_the_jobs_words_wakes_the_model():
    answer = learned(["ok"] * 8, words="Um 00:30 lüften")  # to 00:17
    assert [answer("ok", 12 * MINUTE), answer("ok", 13 * MINUTE)] == [
        SILENT,
        "the job names the time 00:30",
    ]


def test_the_tick_after_a_failure_of_the_models_own_is_the_models():
    push = sh("git push", "fatal: Authentication failed", 128)
    records = history(lambda n, _: [sh(POLL, "ok")] if n < 5 else [sh(POLL, "M a"), push], 6, OFTEN)
    assert rule(records)("ok") == "something failed in the tick before"


# Actions


def before_pump(study, level, later=MINUTE):
    reading = study.observe(tick(study.last + later, sh(POLL, f"level {level}"))).reading
    return study.judge.before_action(reading, 1)


def test_an_action_is_issued_only_after_results_and_at_times_that_led_to_it():
    records = history(lambda n, _: [sh(POLL, f"level {31 + n % 9}"), sh("./pump.sh")], 30)
    study = Study(spec_of(records), records)
    assert before_pump(study, 35) is None
    assert str(before_pump(study, 40)) == "level was 40, and the model has passed 31 to 39"
    assert str(before_pump(study, 35, DAY)) == "it gets the first tick of each day"


def test_an_action_that_the_model_has_just_left_out_is_the_models():
    script = lambda n, _: [sh(POLL, "level 1"), *[sh("./pump.sh")] * (n < 30)]  # noqa: E731
    records = history(script, 31, OFTEN)
    assert before_pump(Study(spec_of(records[:30]), records), 1) is not None


# The owner goes further


def test_a_limit_takes_the_place_of_its_values_bounds_and_of_no_others():
    outputs = [f"count {100 + n}\nerrors 0" for n in range(12)]
    answer = learned(outputs, wake_if=(Limit.parse("count > 5,000"),))
    assert [answer("count 5000\nerrors 0"), answer("count 3\nerrors 0")] == [SILENT] * 2
    assert answer("count 5001\nerrors 0") == "count was 5001, and your limit is count > 5000"
    assert answer("count 200\nerrors 1").startswith("errors was 1")
    assert answer("count 200\nerrors 0", DAY) == "it gets the first tick of each day"


@pytest.mark.parametrize(
    ("step", "suggestion"), [(7, "count > 900"), (-7, "count < 13.5"), (0, None)]
)
def test_one_wandering_value_gets_a_suggested_limit(step, suggestion):
    study = learned([f"count {300 + step * n}\nload {n % 3}" for n in range(40)]).study
    assert study.forecast(0).suggestion == suggestion


@pytest.mark.parametrize("typed", ["disk>90", " Disk > 90 % ", "{disk} > 90.0", "disk > +90"])
def test_a_limit_is_read_as_people_type_it(typed):
    assert str(Limit.parse(typed)) == "disk > 90"


@pytest.mark.parametrize("typed", ["disk > 60k", "disk > 1,5", "90 < disk", "disk", "a > 1 or b"])
def test_an_unclear_limit_is_refused(typed):
    with pytest.raises(InvalidError, match="is no limit"):
        Limit.parse(typed)


@pytest.mark.parametrize("wanted", ['"state": "down"', '"state":"down"', "state: down", "Über"])
def test_words_to_wake_on_take_the_place_of_the_table_and_of_the_time(wanted):
    answer = learned(["ok"] * 4, wake_on=(wanted,))
    assert answer(json.dumps({"state": "down", "who": "über"})).startswith("a result holds")
    assert answer(json.dumps({"state": "up"}), 3 * DAY + 5 * HOUR) == SILENT


def test_the_owners_reply_covers_only_what_the_model_passed():
    outputs = [f"disk {93 if n == 5 else 40 + n % 3}" for n in range(12)]
    replies = ["Nearly full!" if n == 5 else f"Run {n + 500} is fine." for n in range(12)]
    answer = learned(outputs, replies, reply="Disk {disk}%, {other}")
    assert answer("disk 41") == "Disk 41%, {other}"
    assert answer("disk 93").startswith("disk was 93")


@pytest.mark.parametrize("owners", [{"wake_if": (Limit.parse("disk > 90"),)}, {"wake_on": ("x",)}])
def test_an_alarm_that_the_owners_rule_would_hide_is_found(owners):
    outputs = [f"disk {41 + n % 7}" for n in range(20)] + ["disk 85", "disk 44"]
    study = learned(outputs, [SILENT] * 20 + ["It is filling up.", SILENT], **owners).study
    news, hidden = study.news()
    assert [one.reply for one in news] == [one.reply for one in hidden] == ["It is filling up."]


# Spot checks


def test_spot_checks_come_at_irregular_ticks_and_as_often_as_asked():
    study = learned(["ok"] * 4).study
    reading, recent, checked = study.observations[-1].reading, Recent(), []
    for number in range(4000):
        outcome, recent = decide(Judge(study.rule, study.judge.learned, recent), reading, 20)
        if outcome != SILENT:
            checked.append(number)
            recent = Recent(spot_checks=recent.spot_checks)
    assert 185 <= len(checked) <= 215
    assert len({number % 20 for number in checked}) == 20


# For any history

ONE_STEP = spec_of(ticks(["ok"] * 3))
NUMBERS = st.tuples(st.integers(0, 12), st.integers(0, 3))
CONDUCT = st.sampled_from(["usual"] * 8 + ["news", "acts"])


@settings(max_examples=60)
@given(
    st.lists(st.tuples(NUMBERS, CONDUCT), min_size=6, max_size=20),
    st.sampled_from([SILENT, "Disk {0}, load {1}."]),
    st.sampled_from([OFTEN, HOUR, DAY]),
)
def test_no_rule_answers_a_recorded_alarm_or_a_number_outside_those_passed(drawn, usual, every):
    calm = {numbers for numbers, deed in drawn if deed == "usual"}
    # Other words about results that got the usual answer are chatter, and no news.
    drawn = [one for one in drawn if one[1] != "news" or one[0] not in calm]

    def script(n, _):
        numbers, deed = drawn[n]
        further = [sh(f"./mend.sh {'x' * n}")] if deed == "acts" else []
        reply = f"Alarm {'z' * (n + 1)}!" if deed == "news" else usual.format(*numbers)
        return [sh(POLL, "disk {}\nload {}".format(*numbers)), *further, reply]

    records = history(script, len(drawn), every)
    spec = learned_from(replace(ONE_STEP, job_rule=JobRule("j", "s")), records)[0]
    study, before = Study(spec, records), Recent()
    for n, (one, (_, deed)) in enumerate(zip(study.observations, drawn, strict=True)):
        judge = Judge(study.rule, study.judge.learned, before)
        times = judge.learned.answer and judge.learned.answer.times
        is_answered = isinstance(judge.usual_reply(one.reading), str) and not (
            judge.change(one.reading) or any(times.wakes(one.reading.moment))
        )
        assert not (is_answered and deed != "usual"), n
        before = Recent(key=judge.key(one.reading))
    disks = [disk for disk, _ in calm]
    for disk in (min(disks, default=0) - 1, max(disks, default=0) + 1):
        for _, load in calm:
            reading = study.observe(tick(study.last, sh(POLL, f"disk {disk}\nload {load}"))).reading
            assert isinstance(study.judge.answer(reading), Wake)
