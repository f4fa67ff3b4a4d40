import re
from dataclasses import replace
from pathlib import Path

from lessons import NOTES, changelog, ran, turns

from kata.learning.skills import skills
from kata.miner.mining import mine
from kata.model.spec import Rules

THREE = list(NOTES)[:3]


def drafted(history, active=(), others=()):
    return list(skills(history, Rules(), active, others))


def procedure(draft):
    return draft.text.partition("## Procedure\n\n")[2].partition("\n\n")[0].splitlines()


def test_routine_with_text_that_the_model_writes_is_a_skill_in_the_usual_shape():
    (draft,) = drafted(turns(*map(changelog, THREE)))
    assert draft.text.startswith(
        "---\nname: kata-update-changelog\n"
        "description: Use when a request says update and changelog.\n---\n"
    )
    assert re.findall("^## (.*)", draft.text, re.M) == [
        "Quick Reference",
        "When to Use",
        "Procedure",
        "Pitfalls / Gotchas",
        "Verification",
        "See Also",
    ]
    assert procedure(draft) == [
        "1. Run `git log --oneline …`.",
        '2. Call `read_file(path="CHANGELOG.md")`.',
        '3. Call `write_file(content, path="CHANGELOG.md")`. '
        "Write `content` yourself, from the results so far.",
    ]


def test_skill_calls_a_kata_only_while_it_is_active():
    history = turns(*map(changelog, THREE))
    spec = replace(mine(history[::-1], Rules())[0].spec, name="recent")
    inputs = spec.inputs[0].name
    assert procedure(drafted(history, [spec])[0])[0] == (
        f"1. Call `kata_recent({inputs})`, which does `git log` and `read_file`."
    )
    assert "kata_" not in drafted(history, others=[spec])[0].text


def test_step_with_side_effects_that_is_only_sometimes_taken_is_a_decision():
    def restart(topic, last):
        calls = [ran("uptime"), ran("df -h"), ran(f"pgrep {topic}")]
        return f"Check the {topic} server", calls + [ran(last)] * (topic in THREE)

    (draft,) = drafted(turns(*(restart(topic, "systemctl restart web") for topic in NOTES)))
    assert procedure(draft)[3] == (
        "4. If the request or the results so far need it, run `systemctl restart web`. "
        "Otherwise skip this."
    )
    assert drafted(turns(*(restart(topic, "date") for topic in NOTES))) == []


def test_deterministic_routine_gets_no_skill():
    def fixed(topic):
        return f"Count {topic} lines", [ran("ls"), ran(f"cat {topic}"), ran(f"wc -l {topic}")]

    assert drafted(turns(*map(fixed, NOTES))) == []


def test_text_that_the_user_dictated_is_no_judgement():
    def dictated(topic):
        message, calls = changelog(topic)
        return f"{message}: {calls[2][1]['content']}", calls

    assert drafted(turns(*map(dictated, THREE))) == []


def test_two_conversations_are_too_few():
    assert drafted(turns(*map(changelog, THREE[:2]))) == []


def test_routine_that_no_words_tell_from_other_requests_gets_no_skill():
    unrelated = [(f"{topic}?", changelog(topic)[1]) for topic in THREE]
    assert drafted(turns(*unrelated)) == []
    others = [("Update the changelog", [ran("ls")])] * 4
    assert drafted(turns(*map(changelog, THREE), *others)) == []


def test_routine_that_ends_in_a_failure_is_not_proven():
    assert drafted(turns(*(changelog(t, ran("make", "broken", 2)) for t in THREE))) == []


def test_failure_that_recurs_is_a_pitfall():
    failed = ran("git push", "error: fetch first", 1)
    history = turns(*(changelog(t, failed, ran("git pull"), ran("git push")) for t in THREE))
    assert '- `git push` has failed with "fetch first" before.' in drafted(history)[0].text


def test_one_customer_in_every_example_stays_out_of_the_text():
    def for_ann(topic):
        calls = changelog(topic, ("notify", {"who": "Annabel"}, {}), ran("mail ann@shop.test W123"))
        return "Changelog for Annabel Quill, ann@shop.test, order W123", calls[1]

    (draft,) = drafted(turns(*map(for_ann, THREE)))
    assert re.findall("ann|quill|shop|w123", draft.text.lower()) == []
    assert procedure(draft)[3:] == ["4. Call `notify(who)`.", "5. Run `mail …`."]


def test_command_cannot_become_markup_that_hermes_would_run_or_fill_in():
    more = ran("echo hi! `date` ${HERMES_SESSION_ID} | sort")
    (draft,) = drafted(turns(*(changelog(topic, more) for topic in THREE)))
    assert procedure(draft)[3] == "4. Run `echo … | sort`."
    assert "| `echo … \\| sort` | always |" in draft.text


def test_turns_that_use_the_kata_are_still_the_same_routine():
    def with_kata(topic):
        message, (*fixed, write) = changelog(topic)
        steps = [{"tool": t, "args": a, "result": r, "status": "ok"} for t, a, r in fixed]
        return message, [("kata_recent", {}, {"status": "ok", "steps": [*steps, None, {}]}), write]

    by_hand, (draft,) = turns(*map(changelog, THREE)), drafted(turns(*map(with_kata, THREE)))
    assert [draft] == drafted(by_hand)


def test_a_script_is_one_step_of_a_skill_however_it_is_run():
    ways = ("./deploy.sh", "bash ./deploy.sh", "./deploy.sh 2>&1 | tail -5")
    history = turns(*(changelog(topic, ran(way)) for topic, way in zip(THREE, ways, strict=True)))
    assert procedure(drafted(history)[0])[3:] == ["4. Run `./deploy.sh …`."]


def test_a_skill_keeps_the_digests_under_which_decisions_about_it_are_stored():
    (draft,) = drafted(turns(*(changelog(topic, ran("bash ./deploy.sh")) for topic in THREE)))
    assert (draft.content_digest, draft.step_digests[-1]) == (
        "b9f34e0813c215f0",
        "a29336eb67bd0a1f",
    )


def test_steps_that_only_run_the_same_program_keep_the_one_digest_of_a_stored_rejection():
    def digests(*commands):
        (draft,) = drafted(turns(*(changelog(topic, *map(ran, commands)) for topic in THREE)))
        return draft.step_digests

    assert digests("make lint", "make test", "make build") == digests("make test")


def test_script_of_several_lines_is_no_text_that_the_model_composed():
    def counted(topic):
        return f"Count {topic} lines", [ran("ls"), ran("pwd"), ran(f"date\nwc -l a b c {topic}")]

    assert drafted(turns(*map(counted, NOTES))) == []


def test_the_documented_skill_is_what_three_chats_give():
    page = (Path(__file__).parents[2] / "docs" / "learning.md").read_text("utf-8")
    assert "\n".join(procedure(drafted(turns(*map(changelog, THREE)))[0])) in page
