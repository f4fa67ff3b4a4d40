"""One Hermes process, kept open while katas come, change and go."""

import json
from contextlib import closing

from chats import add_platform, gateway, sent, terminal
from routines import kata_file, shell

from kata.service.lifecycle import offering, sharing


def leave_news(hermes, text):
    with closing((profile := hermes.profile()).store):
        offering.leave_news(profile, "test", text)


def test_terminal_follows_approvals_edits_and_disabling_and_shows_a_notice(hermes):
    hermes.configure(tools={"tool_search": {"enabled": "off"}}, display={"streaming": True})
    (path := hermes.home / "look.json").write_text(json.dumps(kata_file("look", shell("ls"))))
    with closing((profile := hermes.profile()).store):
        sharing.import_file(profile, "test", path)
    leave_news(hermes, "There is news.")

    with terminal(hermes) as enter:

        def katas_after_new():
            enter("/new", "(?i)new.session|fresh")
            enter("Hello", r"(?s)Done\..*✓")
            tools = [tool["function"] for tool in hermes.model.requests[-1]["tools"]]
            return {tool["name"]: tool["description"] for tool in tools if "kata" in tool["name"]}

        assert enter("Hello", r"(?s)There is news.*✓").count("[Kata] There is news.") == 1
        assert "kata" not in str(hermes.model.requests[0]["tools"])
        assert "There is news" not in str(hermes.model.requests)

        enter("/kata approve look", "kata_look")
        assert katas_after_new() == {"kata_look": "Do the look routine."}
        enter('/kata edit look --description "Lists the files."', "approve")
        enter("/kata approve look", "kata_look")
        assert katas_after_new() == {"kata_look": "Lists the files."}
        enter("/kata disable look", "disabled")
        enter("/kata status", "Katas: 1 disabled")


def test_gateway_keeps_each_persons_turns_and_the_owners_notices_apart(hermes):
    add_platform(hermes, "owner", "guest")
    hermes.configure(tools={"tool_search": {"enabled": "off"}})
    leave_news(hermes, "There is news.")
    calls = [("terminal", {"command": command}) for command in ("ls -a", "wc -c /dev/null")]
    hermes.model.script = [*calls, "Looked."]

    with gateway(hermes) as say:
        assert "[Kata]" not in say("guest", "Look around", "Looked")
        assert say("owner", "/kata learn", r"\w").startswith("No turn with several tool calls")
        assert say("owner", "Hello", "Done").endswith("Done.\n\n[Kata] There is news.")
        assert say("owner", "/kata learn", "No turn|ls -a").startswith("No turn")
        assert "ls -a" in say("guest", "/kata learn", "No turn|ls -a")

        say("owner", "/kata approve 1 as look", "kata_look")
        hermes.model.script = [("kata_look", {}), "Ran it."]
        say("owner", "Look again", "Ran it")
        assert '"status": "ok"' in hermes.model.requests[-1]["messages"][-1]["content"]


def test_notice_waits_for_a_tick_that_is_delivered_to_the_owner(hermes):
    add_platform(hermes, "owner", "guest")
    hermes.run("cron", "create", "every 1h", "Report.", "--deliver", "paper")
    (job,) = json.loads((hermes.home / "cron" / "jobs.json").read_text())["jobs"]
    leave_news(hermes, "There is news.")

    hermes.scripted(["[SILENT]"], "cron", "run", job["id"])
    assert sent(hermes, "owner") == ""
    hermes.scripted(["All is well."], "cron", "run", job["id"])
    assert "All is well.\n\n[Kata] There is news." in sent(hermes, "owner")
