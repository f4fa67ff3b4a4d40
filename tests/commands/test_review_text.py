import pytest
from routines import kata_file, shell

from scripts.standin_jobs import Job

RESET = kata_file("start_over", shell("git status --short"), shell("git reset --hard"))


@pytest.mark.parametrize(
    ("policy", "verdict", "said"),
    [
        ("balanced", "escalate", "Step 2 asks you on every run, trusted or not"),
        ("max", "deny", "Step 2 is denied, so the kata cannot run"),
    ],
)
def test_review_says_what_the_guard_will_do_to_a_destructive_step(host, policy, verdict, said):
    host.settings["policy"] = policy
    host.approve(host.offer(RESET), "--trust")
    text, review = host.chat("review 1"), host.kata("review", 1)
    assert (said in text, "without asking" in text) == (True, False)
    assert [s["stops"] and s["stops"]["verdict"] for s in review["steps"]] == [None, verdict]
    assert review["needs_approval"]


def test_destructive_step_is_pointed_out_where_the_policy_lets_it_pass(host):
    host.settings["policy"] = "permissive"
    host.offer(RESET)
    assert "Warning: Step 2 is destructive: it " in host.chat("review 1")


def test_review_under_a_bad_policy_says_that_nothing_can_run(host):
    host.offer(kata_file("hello", shell("echo hello")))
    host.settings["policy"] = "strict"
    assert "the kata cannot run: policy is" in host.chat("review 1")


def test_review_names_trust_until_it_is_given(host):
    host.offer(kata_file("push", shell("git push")))
    assert "until `/kata approve 1 --trust`." in host.chat("review 1")
    assert "`/kata trust push` ends that." in host.chat("approve 1")
    assert "until `/kata trust 1`." in host.chat("review 1")
    host.chat("trust 1")
    assert "It is trusted, and runs without asking." in host.chat("review 1")
    assert "until `/kata approve 1 --trust`." in host.chat("edit 1 --description Pushes.")


def test_review_of_an_edit_shows_what_changed(host):
    host.give(kata_file("two", shell("echo one"), shell("echo two")))
    changed = 'Changed since version 1\n  - `2. terminal(command="echo two") [read]`\n\n'
    assert changed in host.chat("edit two --drop 2")


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("echo x >> ~/.bashrc", "~/.bashrc"),
        ("cp a .git/hooks/pre-commit", ".git/hooks/pre-commit"),
        ("echo x > notes", None),
    ],
)
def test_step_that_writes_a_file_which_is_code_is_pointed_out(host, command, path):
    warnings = host.kata("review", host.offer(kata_file("write", shell(command))))["warnings"]
    said = [f"Step 1 changes `{path}`, which other programs obey."] if path else []
    assert [text for text in warnings if "obey" in text] == said


def test_review_of_a_jobs_kata_gives_the_job_the_consent_and_the_answers(host):
    job = Job(host, "Say when an order waits.", "orders")
    for _ in range(4):
        job.tick(("terminal", {"command": "echo waiting: 0"}), "[SILENT]")
    assert "1 step, only reads, seen in 4 ticks" in host.shell("list")[1]
    text, job_rule = host.chat("review 1"), host.kata("review", 1)["duty"]
    assert job_rule["job"] == job.id
    said = [
        f"`{job.entry['prompt']}`",
        job_rule["consent"],
        *job_rule["answers"],
        job_rule["rehearsed"],
    ]
    assert [line for line in said if line not in text] == []
    assert ("trust" in text, "in every request" in text) == (False, False)


def test_review_of_a_jobs_kata_says_that_a_stopped_step_goes_to_the_model(host):
    host.offer({**RESET, "job": {"job": "0a1b", "setting": "x"}})
    assert "The guard stops step 2, so every tick goes to the model" in host.chat("review 1")


def test_review_says_that_an_imported_katas_folder_is_not_here(host):
    host.offer({**kata_file("look", shell("ls")), "folder": str(host.folder / "notes")})
    said = f"Warning: On this machine, its folder {host.folder}/notes does not exist; `edit"
    assert said in host.chat("review 1")
    (host.folder / "notes").mkdir()
    assert said not in host.chat("review 1")
