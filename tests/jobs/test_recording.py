import json
import sys
from dataclasses import replace
from datetime import timedelta, timezone
from types import SimpleNamespace

import pytest
from ticks import SILENT, START, exported, sh, write

from kata.events.prompts import is_silent, job_of, parted, said
from kata.host.messages import standing
from kata.importers import conversations, cron_jobs
from kata.store import turns
from kata.store.spool import Spool
from scripts.standin_jobs import Job


def recorded(host):
    with host.runtime.profile.store.read() as db:
        return [turn for turn, _ in turns.after(db, 0, 100)]


def imported(tmp_path, record, owner=None):
    path = write(tmp_path / "ticks.jsonl", [record])
    ((turn,),) = conversations.from_file(path, 0, pytest.fail, owner)
    return turn


@pytest.mark.parametrize("opening", ["IMPORTANT", "SYSTEM"])
def test_what_hermes_puts_round_a_jobs_words_is_no_request(opening):
    skill = (
        f'[{opening}: The user has invoked the "mail" skill.]\n\nHow to read mail.\n\n'
        "The user has provided the following instruction alongside the skill invocation: "
    )
    preamble = f'[{opening}: You are running as a scheduled cron job. Say "[SILENT]" if calm.]\n\n'
    given = "## Script Output\nUse it.\n\n```\n2 new\n\nin all\n```"
    message = f"{skill}{preamble}{given}\n\nTell me of new mail."
    assert parted(message) == ("Tell me of new mail.", given, skill, "")
    assert parted(message, "Tell me of new mail.") == parted(message)
    assert parted(message, "new mail").words == "Tell me of new mail."
    assert parted(f"{skill}Read it.").words == "Read it."
    assert parted("Hello") == ("Hello", "", "", "")


def test_a_job_is_the_same_whatever_its_hosts_version_and_the_time_in_its_prompt():
    def setting(message):
        return cron_jobs.opened(cron_jobs.CronJob("a"), message, 0)[1].setting

    skill = '[{0}: The user has invoked the "mail" skill.]\n[{0}: {1}, say "[SILENT]".]\n\nLook.'
    new = skill.format("IMPORTANT", "You are running as a scheduled cron job. If calm")
    assert setting(skill.format("SYSTEM", "With no news")) == setting(new)
    assert setting("[Tue 2026-03-03 10:00 UTC] Look.\nCurrent time: 10:00") == setting("Look.")


CRON = "[IMPORTANT: You are running as a scheduled cron job.]\n\n"
SKILL = '[IMPORTANT: The user has invoked the "mail" skill.]\n\nRead mail.\n\n'


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize("words", ["Look.", ""])
@pytest.mark.parametrize("given", ["", "## Script Output\nUse it.\n\n```\n2 new\n```\n\n"])
def test_an_event_that_comes_with_a_tick_is_its_context(is_known, words, given):
    job = cron_jobs.CronJob("j", words if is_known else "", is_known=is_known)
    plain = SKILL + CRON + given + words
    asked, tick = cron_jobs.opened(job, f"{plain}\n\n## Run Context\nA push. Look.", 0)
    assert (asked, tick.given, tick.context) == (words, given.strip(), "A push. Look.")
    assert cron_jobs.opened(job, plain, 0)[1] == replace(tick, context="")


@pytest.mark.parametrize("is_known", [True, False])
def test_a_job_with_a_skill_alone_stays_the_same_when_its_notepad_changes(is_known):
    def opened(notepad):
        return cron_jobs.opened(
            cron_jobs.CronJob("j", is_known=is_known), SKILL + CRON + notepad, 0
        )[1]

    notepad = "## Job notepad (persistent across runs)\nIt survives.\n\n- last: {}\n- seen: 2\n\n"
    ticks = [opened(text) for text in ("", notepad.format(7), notepad.format(8))]
    assert len({tick.setting for tick in ticks}) == 1
    assert "- last: 8" in ticks[2].given


def test_standing_instructions_differ_only_when_the_system_prompt_says_something_else(host):
    job = Job(host, "Look.")
    probed = "Be brief.\n\nPython toolchain: python3=3.11.7, pip=missing."
    clock = "\n\nConversation started: {}\nSession ID: {}\nModel: scripted"
    for soul, day in (("Be brief.", "Monday"), (probed, "Tuesday"), ("Freeze.", "Tuesday")):
        job.system = soul + clock.format(day, day[0])
        job.tick(SILENT)
    first, second, third = (turn.tick.standing for turn in recorded(host))
    assert first == second != third


def test_every_api_mode_gives_the_same_standing_instructions():
    user = {"role": "user", "content": "Look."}
    requests = [
        {"messages": [{"role": "system", "content": "Be brief."}, user]},
        {"messages": [{"role": "developer", "content": [{"type": "text", "text": "Be brief."}]}]},
        {"system": [{"text": "Be brief."}, {"cachePoint": {}}], "messages": [user]},
        {"instructions": "Be brief.", "input": [user]},
    ]
    (digest,) = set(map(standing, requests))
    assert digest != standing({"messages": [user]})


def test_a_reply_is_silent_if_this_hermes_says_so(host, monkeypatch):
    scheduler = SimpleNamespace(_is_cron_silence_response=lambda reply: reply == "*NO_REPLY*")
    monkeypatch.setitem(sys.modules, "cron.scheduler", scheduler)
    job = Job(host, "Look.")
    for reply in ("*NO_REPLY*", "[NO_REPLY]"):
        job.tick(reply)
    assert [is_silent(turn.tick.reply) for turn in recorded(host)] == [True, False]


def test_a_tick_is_known_by_its_session():
    assert job_of("cron_0a1b2c3d4e5f_20260310_070000") == "0a1b2c3d4e5f"
    assert job_of("20260310_070000_ab12") is None


def test_silence_is_read_as_hermes_reads_it():
    assert all(map(is_silent, ["[SILENT] all calm", "Calm.\nno_reply", "silent", ""]))
    assert not is_silent("The [SILENT] alarm went off.")


def test_a_reply_is_kept_without_thinking_and_notices():
    assert said("<think>\nHm.\n</think>\nAll fine.\n\n[Kata] One.\n[Kata] Two.") == "All fine."


def test_a_ticks_name_gives_the_owners_time_zone(tmp_path):
    at = START.astimezone(timezone(timedelta(hours=-7)))
    turn = imported(tmp_path, exported(at, sh("ls")))
    assert {f"{moment:%F %H:%M}" for moment in (turn.moment, turn.calls[0].moment)} == {
        "2026-03-02 17:10"
    }


def test_words_skills_and_folder_make_a_jobs_setting_and_a_scripts_output_does_not():
    def setting(message, folder=""):
        return cron_jobs.opened(cron_jobs.CronJob("j", folder=folder), message, 0)[1].setting

    cron = "[SYSTEM: You are running as a scheduled cron job.]\n\n"
    skill = '[SYSTEM: The user has invoked the "a" skill.]\n\n'
    plain = setting(f"{cron}Look.")
    assert setting(f"{cron}## Script Output\n```\n1\n```\n\nLook.") == plain
    others = [f"{cron}Look up.", f"{skill}One.\n{cron}Look.", f"{skill}Two.\n{cron}Look."]
    assert len({plain, *map(setting, others), setting(f"{cron}Look.", "/srv")}) == 5


def test_an_imported_tick_that_a_kata_issued_is_no_evidence(tmp_path):
    record = json.loads(json.dumps(exported(START, sh("ls"))).replace('"c0"', '"call_kata_1"'))
    tick = imported(tmp_path, record).tick
    assert (tick.issued, tick.answered, tick.reply) == (1, True, SILENT)


def test_a_spooled_tick_stays_one(tmp_path):
    spool, turn = Spool(tmp_path / "data.db"), imported(tmp_path, exported(START, sh("ls")))
    spool.put(turn, {})
    assert [kept.tick for _, kept, _ in spool.turns()] == [turn.tick]


@pytest.mark.parametrize(
    "text", ['{"jobs": [{"id": "j", "prompt": "Go"}]}', '\ufeff[{"id": "j", "prompt": "Go"}, 3]']
)
def test_jobs_are_read_as_hermes_reads_them(tmp_path, text):
    (tmp_path / "cron").mkdir()
    (tmp_path / "cron/jobs.json").write_text(text)
    assert cron_jobs.read(tmp_path) == {"j": cron_jobs.CronJob("j", "Go", is_known=True)}
