import pytest
from routines import kata_file, shell, step

from kata.commands.grammar import perform
from kata.commands.verb import Door
from scripts.standin import Context
from scripts.standin_tools import tool

SAY = kata_file("say", shell("printf %s ", {"input": "text"}), inputs=["text"])


@pytest.fixture
def pings(host):
    """The kata `ping` has an unknown effect; a rule makes the guard escalate `risky`."""
    made = []
    host.tools["ping"] = tool("ping", lambda: made.append(1) or "pong")
    host.settings["policy_rules"] = [{"contains": "risky", "action": "escalate"}]
    host.give(kata_file("ping", step("ping")))
    host.give(SAY)
    return made


def at_a_terminal(host, answer, *words):
    questions = []

    def ask(question):
        questions.append(question)
        return "y" if answer else "n"

    runtime = host.runtime
    door = Door(runtime.profile, "shell", Context(host), runtime.worker.background, ask=ask)
    return perform(door, words).data["status"], questions


@pytest.mark.parametrize("words", [["text=a=b c"], ["--inputs", '{"text": "a=b c"}']])
def test_run_takes_inputs_either_way_and_prints_the_result(host, words):
    host.give(SAY)
    status, out, _ = host.shell("run", "say", *words)
    assert (status, out.splitlines()[1]) == (0, "    a=b c")


def test_tool_output_cannot_drive_the_terminal(host):
    host.give(kata_file("noisy", shell(r"printf '\033[2Jgone'")))
    assert "    \\x1b[2Jgone" in host.shell("run", "noisy")[1]


def test_dry_run_shows_steps_and_verdicts_and_issues_nothing(host, pings):
    (line,) = host.kata("run", "say", "text=risky it's", "--dry-run")["steps"]
    assert (line["args"], line["decision"]) == (
        {"command": "printf %s 'risky it'\"'\"'s'"},
        "escalate",
    )
    assert (host.dispatched, host.kata("runs")["runs"]) == ([], [])


def test_without_a_terminal_external_effects_need_yes_and_an_escalation_stops(host, pings):
    assert "add --yes" in host.kata("run", "ping", status=1)["reason"]
    assert host.kata("run", "say", "text=risky", "--yes", status=1)["status"] == "denied"
    assert host.dispatched == []
    assert (host.kata("run", "ping", "--yes")["status"], pings) == ("ok", [1])


@pytest.mark.parametrize(("answer", "status"), [(True, "ok"), (False, "denied")])
@pytest.mark.parametrize("words", [("ping",), ("say", "text=risky", "--yes")])
def test_at_a_terminal_the_owner_is_asked(host, pings, words, answer, status):
    outcome, (question,) = at_a_terminal(host, answer, "run", *words)
    assert (outcome, len(host.dispatched)) == (status, answer)
    assert question.startswith(f"Run the kata {words[0]} (version 1)?")


def test_escalation_in_mid_run_is_asked_about_at_a_terminal(host, pings):
    host.give(
        kata_file(
            "chain", shell("printf ris%s ky"), shell("echo ", {"step": 1, "path": ["output"]})
        )
    )
    outcome, (question,) = at_a_terminal(host, True, "run", "chain")
    assert (outcome, question.splitlines()[0]) == ("ok", "Step 2: `terminal $ echo risky`")


def test_candidate_cannot_be_run_and_a_switched_off_tool_stays_off(host):
    host.offer(SAY)
    assert host.error("run", "say", "text=x").startswith("say is a candidate, so it cannot be run.")
    host.approve("say")
    host.switched_off.add("terminal")
    assert host.kata("run", "say", "text=x", status=1)["status"] == "denied"
    assert host.dispatched == []


def test_runs_shows_each_step_and_status_counts_net_savings(host):
    (name,) = host.teach()[0]["inputs"]
    host.approve(1, "as", "todo")
    host.use("todo", **{name: "tax"})
    schema = host.kata("review", 1)["schema_tokens"]
    assert [line[:8] for line in host.chat("runs todo").splitlines()[2:]] == [
        f"  {n}. ok:" for n in "123"
    ]
    host.kata("list")
    assert host.kata("status")["savings"] == {
        "runs": 1,
        "requests": 2,
        "tokens": 8000,
        "schema_tokens": 2 * schema,
        "net_tokens": 8000 - 2 * schema,
    }


def test_run_that_never_began_prints_only_why(host):
    host.give(SAY)
    assert host.shell("run", "say")[1] == "Run 1 of say: bad input: the input text is missing\n"


def test_reason_of_several_lines_reads_as_one(host):
    host.give(kata_file("two", shell("echo one; echo two; false")))
    assert "failed: exit code 1: one two\n" in host.shell("run", "two")[1]
    assert "exit code 1: one two\n" in host.shell("runs")[1]


def test_text_left_unquoted_is_told_to_be_quoted(host):
    host.give(SAY)
    assert "Quote a value with spaces" in host.shell("run", "say", "text=good", "day")[2]
    assert "in double quotes" in host.chat("edit say --description it's for a greeting")
    assert "in double quotes" not in host.chat("edit say --descriptio Greets")


def test_dry_run_without_an_input_says_where_to_find_them(host):
    host.offer(kata_file("greet", shell("echo ", {"input": "word"}), inputs=["word"]))
    assert host.error("run", "greet", "--dry-run") == (
        "greet cannot run: the input word is missing. `review` shows its inputs and its folder."
    )
