"""What the owner approves reaches the agent's next conversation, in a real Hermes."""

import json
from contextlib import closing

from lessons import FACT, changelog, history_file, python_quirk

from kata.service.lessons import verdicts
from kata.service.recording import importing


def test_approved_skill_is_listed_and_approved_fact_is_in_the_next_prompt(hermes, tmp_path):
    requests = {
        f"{make.__name__}-{topic}": make(topic)
        for make in (changelog, python_quirk)
        for topic in ("auth", "cache", "retry")
    }
    profile = hermes.profile()
    with closing(profile.store):
        importing.import_from(profile, "test", [history_file(tmp_path, requests)])
        hermes.settle()
        skill, fact = verdicts.listed(profile)
    assert [hermes.kata("approve", one["id"])["status"] for one in (skill, fact)] == [
        "approved"
    ] * 2

    after = hermes.converse("What can you do?", [("skills_list", {})])

    listed = {one["name"]: one["description"] for one in after.results[0]["skills"]}
    assert listed["kata-update-changelog"] == "Use when a request says update and changelog."
    system = after.requests[0]["messages"][0]
    assert system["role"] == "system"
    assert json.dumps(FACT)[1:-1] in json.dumps(system["content"])
