import json

import pytest
from routines import find_todo, kata_file, shell

TOKEN = "ghp_" + "Qq7w" * 9


def calls(review):
    return [step["call"] for step in review["steps"]]


def test_learn_takes_this_conversations_last_turn_and_says_that_it_is_one_example(host):
    host.converse("Find the auth TODO", find_todo("auth"), session="mine")
    host.converse("Tick", [("terminal", {"command": "pwd"})] * 2, platform="cron")
    text = host.chat("learn")
    assert "It rests on one example" in text
    assert "read_file(path=<step 1.matches.0.path>)" in text
    assert "is that routine" in host.error("learn", "mine")


def test_learn_with_nothing_recorded_says_what_to_do(host):
    assert host.error("learn").startswith("No turn with several tool calls is recorded yet.")


def test_edits_make_one_version_that_waits_for_approval(host):
    (name,) = host.teach()[0]["inputs"]
    host.approve(1, "as", "todo")
    edits = ["--rename-input", f"{name}=topic", "--make-input", "folder=src", "--drop", "2"]

    edited = host.kata("edit", "todo", *edits, "--description", "Size up a TODO.")

    assert (edited["version"], edited["version_in_use"]) == (2, 1)
    assert calls(edited)[0] == 'search_files(pattern="TODO {topic}", path={folder})'
    assert len(host.use("todo", **{name: "tax"})["steps"]) == 3
    host.approve("todo")
    assert host.tools["kata_todo"][0]["description"] == "Size up a TODO."
    report = host.use("todo", topic="tax", folder=".")
    assert report["steps"][1]["result"]["output"] == "5 src/my notes.md"


def test_constant_inside_a_command_becomes_a_quoted_input(host):
    host.offer(kata_file("say", shell("printf '[%s]' main mainly")))
    host.kata("edit", "say", "--make-input", "word=main")
    host.approve("say")
    assert host.use("say", word="it's")["steps"][0]["result"]["output"] == "[it's][mainly]"


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (("--drop", "1"), "Step 2 uses the result of step 1."),
        (("--drop", "9"), "There is no step 9"),
        (("--rename-input", "x=y"), "There is no input `x`"),
        (("--make-input", "x=absent"), "No step has the constant `absent`"),
        (("--make-input", "program=wc"), "The edited kata fails"),
        (("--secret", "TOKEN"), "The kata's shell steps held 0 secrets."),
        ((), "That leaves"),
    ],
)
def test_edit_that_cannot_be_made_changes_nothing(host, words, error):
    host.teach()
    assert host.error("edit", 1, *words).startswith(error)
    assert host.kata("review", 1)["version"] == 1


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_secret_in_a_shell_step_becomes_a_variable_that_kata_never_holds(host, quote, monkeypatch):
    for topic in ("auth", "cache", "retry"):
        search, _, _ = find_todo(topic)
        host.converse(
            "Go", [search, ("terminal", {"command": f"echo {quote}k:{TOKEN}{quote} | wc -c"})]
        )
    (kata,) = host.kata("list")["katas"]
    assert "--secret NAME" in kata["hint"]
    assert "no_secrets" in host.error("approve", 1)
    assert "held a secret" in host.error("export", 1)

    host.kata("edit", 1, "--secret", "$MY_TOKEN")
    host.approve(1, "as", "sized")

    monkeypatch.setenv("MY_TOKEN", "12 456")
    report = host.use("sized", **{kata["inputs"][0]: "tax"})
    assert report["steps"][1]["result"]["output"] == "9"
    assert "REDACTED" not in json.dumps(host.kata("export", 1))
    assert [kata["pending"] for kata in host.kata("mine")["katas"]] == [None]


@pytest.mark.parametrize("message", ["Find the {} TODO", "Hmm"])
def test_description_that_kata_wrote_follows_the_steps_through_several_edits(host, message):
    for topic in ("auth", "cache", "retry"):
        host.converse(message.format(topic), find_todo(topic))
    (kata,) = host.kata("list")["katas"]
    assert ("read_file" in kata["description"], "wc -l" in kata["description"]) == (True, True)
    shorter = host.kata("edit", 1, "--drop", 3)["description"]
    assert ("read_file" in shorter, "wc -l" in shorter) == (True, False)
    renamed = host.kata("edit", 1, "--rename-input", f"{kata['inputs'][0]}=topic", "--drop", 2)
    assert ("read_file" in renamed["description"], "{topic}" in renamed["description"]) == (0, 1)


def test_description_that_the_owner_touched_stays(host):
    words = host.teach()[0]["description"].replace("read_file", "a look at the file")
    host.kata("edit", 1, "--description", words)
    assert host.kata("edit", 1, "--drop", 3)["description"] == words


def test_default_stands_in_for_an_input_that_is_left_out(host):
    host.offer(kata_file("say", shell("printf '[%s]' ", {"input": "word"}), inputs=["word"]))
    host.kata("edit", "say", "--default", "word=it's a=b", "--describe-input", "word=What to say.")
    host.approve("say")
    schema = host.tools["kata_say"][0]["parameters"]
    assert (schema["required"], schema["properties"]["word"]["description"]) == ([], "What to say.")
    said = [
        host.use("say", **given)["steps"][0]["result"]["output"] for given in ({}, {"word": "x"})
    ]
    assert said == ["[it's a=b]", "[x]"]


@pytest.fixture
def two_folders(host):
    """The kata `show` acts in the first, which its second step spells out."""
    old, new = host.folder / "old", host.folder / "new"
    for folder in (old, new):
        folder.mkdir()
        (folder / "which").write_text(folder.name)
    steps = shell("cat which"), shell(f"cat '{old}/which'; echo {old}er")
    host.give({**kata_file("show", *steps), "folder": str(old)})
    return old, new


def test_folder_moves_the_kata_and_the_steps_that_spell_the_old_one_out(host, two_folders):
    old, new = two_folders
    assert f"It acts in `{old}`." in host.chat("review show")
    assert host.kata("edit", "show", "--folder", f"{new}/")["folder"] == str(new)
    host.approve("show")
    assert [s["result"]["output"] for s in host.use("show")["steps"]] == ["new", f"new{old}er"]
    assert "It acts in the caller's folder." in host.chat("edit show --no-folder")


def test_folder_that_cannot_be_used_changes_nothing(host, two_folders):
    (spaced := host.folder / "my notes").mkdir()
    assert "would need quotes" in host.error("edit", "show", "--folder", spaced)
    assert "is not a folder" in host.error("edit", "show", "--folder", spaced / "absent")
    assert host.chat(f"edit show --folder {two_folders[1]}").startswith("Chat takes no path.")
    assert host.kata("review", "show")["pending"] is None


def job_kata(name):
    return {**kata_file(name, shell("echo all well")), "job": {"job": "0a1b", "setting": "x"}}


def test_each_wish_about_a_jobs_answers_clears_those_that_it_contradicts(host):
    host.offer(job_kata("watch"))

    def after(*flags):
        version = host.kata("edit", "watch", *flags)["version"]
        job_rule = host.kata("export", "watch", "--version", version)["job"]
        return job_rule["wake_on"], job_rule["reply"], job_rule["always_ask"]

    assert after("--wake-on", "ERROR", "--wake-on", "down") == (["ERROR", "down"], None, False)
    assert after("--reply", "Fine.") == (["ERROR", "down"], "Fine.", False)
    assert after("--always-ask") == ([], None, True)
    assert after("--silent") == ([], "[SILENT]", False)
    assert after("--as-learned") == ([], None, False)


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (("watch", "--reply", " "), "A reply and a word to wake on need some text."),
        (("watch", "--wake-on", ""), "A reply and a word to wake on need some text."),
        (("watch", "--reply", "Fine.", "--silent"), "Kata cannot both reply and keep silent."),
        (("watch", "--always-ask", "--silent"), "A kata that always asks the model needs no reply"),
        (
            ("watch", "--make-input", "how=well"),
            "A job's tick gives no inputs, so how needs a default.",
        ),
        (("plain", "--silent"), "plain takes no job"),
    ],
)
def test_wish_that_makes_no_sense_is_refused(host, words, error):
    host.offer(job_kata("watch"))
    host.offer(kata_file("plain", shell("pwd")))
    assert host.error("edit", *words).startswith(error)


def test_one_kata_at_a_time_takes_a_job(host):
    host.offer(job_kata("watch"))
    host.offer(job_kata("rival"))
    host.offer(kata_file("plain", shell("pwd")))
    assert [kata["job"] for kata in host.kata("list")["katas"]] == ["0a1b", "0a1b", None]
    assert host.chat("approve watch").endswith("not among Hermes's jobs, so it takes no tick.")
    assert host.error("approve", "rival") == "watch takes that job already. Disable kata 1 first."


def test_description_follows_the_folder_and_the_examples_stay(host):
    assert f", in {host.folder}." in host.teach()[0]["description"]
    freed = host.kata("edit", 1, "--no-folder")
    assert (str(host.folder) in freed["description"], freed["support"]) == (False, 3)


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (("--default", "path=-rf"), "That cannot be the default for path: a value is unsafe"),
        (("--default", f"path={TOKEN}"), "The edited kata fails no_secrets"),
        (("--folder", ""), "Give either --folder with a path, or"),
        (("--folder", "/", "--no-folder"), "Give either --folder with a path, or"),
    ],
)
def test_default_or_folder_that_cannot_work_is_refused(host, words, error):
    host.give(kata_file("look", shell("ls ", {"input": "path"}), inputs=["path"]))
    assert host.error("edit", 1, *words).startswith(error)


def test_renamed_input_keeps_its_examples_when_its_default_changes(host):
    (name,) = host.teach()[0]["inputs"]
    host.kata("edit", 1, "--default", f"{name}=auth")
    edited = host.kata("edit", 1, "--rename-input", f"{name}=topic", "--default", "topic=tax")
    assert sorted(e["inputs"]["topic"] for e in edited["examples"]) == ["auth", "cache", "retry"]


def test_constant_that_shares_a_word_with_an_input_can_become_one(host):
    path = {"text": ["reports/", {"input": "name"}]}
    host.offer(kata_file("say", shell("echo ", path), inputs=["name"]))
    host.kata("edit", "say", "--make-input", "kind=reports")
    host.approve("say")
    assert host.shell("run", "say", "kind=a b", "name=c", "--output") == (0, "a b/c\n", "")


def test_default_may_be_empty(host):
    host.offer(kata_file("say", shell("echo a", {"input": "more"}), inputs=["more"]))
    host.kata("edit", "say", "--default", "more=")
    host.approve("say")
    assert host.shell("run", "say", "--output") == (0, "a\n", "")
