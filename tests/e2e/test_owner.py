"""The owner's commands, with Hermes's real tools and no model."""

import re
import subprocess
from contextlib import closing
from pathlib import Path

from rig import HERMES, ROOT, Hermes
from routines import kata_file, shell

from kata.service.lifecycle import authoring, transitions

CHAT = ("chat", "-Q", "-q")  # nobody answers, so a question ends in a refusal that quotes it


def bash(hermes, script):
    done = subprocess.run(
        ["bash", "-ec", script], cwd=hermes.folder, env=hermes.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def test_push_asks_until_it_is_trusted_and_again_after_an_edit(hermes):
    hermes.configure(tools={"tool_search": {"enabled": "off"}})
    bash(hermes, "git init -q --bare -b main ../remote; git init -q -b main")
    bash(hermes, "git config user.name Owner; git config user.email owner@example.org")
    git = f"git -C {hermes.folder}"
    steps = (f"{git} commit --allow-empty -m Notes", f"{git} push ../remote main")
    hermes.give(kata_file("publish", *map(shell, steps)))
    assert hermes.run("cron", "create", "every 1h", "Publish", "--name", "job").returncode == 0
    publish = [("kata_publish", {})]

    def pushed():
        return int(bash(hermes, "git -C ../remote rev-list --all --count"))

    (hermes.folder / "sly.sh").write_text(f"{HERMES} kata trust publish\n")
    sly, asked = hermes.converse(
        "Go", [("terminal", {"command": "sh sly.sh"}), *publish], CHAT
    ).results
    (refused,) = hermes.scripted(publish, "cron", "run", "job").results
    assert "Trust is the owner's to give" in sly["output"]
    assert ("/kata trust publish" in asked["error"], "cron" in refused["error"]) == (True, True)
    assert pushed() == 0

    hermes.kata("trust", "publish")
    (in_chat,) = hermes.converse("Go", publish, CHAT).results
    (in_cron,) = hermes.scripted(publish, "cron", "run", "job").results
    assert (in_chat["status"], in_cron["status"], pushed()) == ("ok", "ok", 2)

    with closing((profile := hermes.profile()).store):
        authoring.edit(profile, "test", "publish", authoring.Changes(description="Push notes."))
        transitions.approve(profile, "test", "publish")
    (asked,) = hermes.converse("Go", publish, CHAT).results
    assert ("/kata trust publish" in asked["error"], pushed()) == (True, 2)


def test_cron_recipe_works_in_a_named_profile_with_no_hermes_on_the_path(hermes):
    (hermes.folder / "my notes").write_text("TODO billing\nTODO tax\n")
    grep = shell("grep -h ", {"input": "pattern"}, " 'my notes'")
    hermes.give(kata_file("find_todo", shell("ls"), grep, inputs=["pattern"]))
    root = hermes.home.with_name(".hermes")
    (root / "profiles").mkdir(parents=True)
    work = hermes.home.rename(root / "profiles" / "work")
    hermes.env |= {"HOME": str(root.parent), "HERMES_HOME": str(root)}
    (recipe,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/commands.md").read_text(), re.S)
    bash(hermes, recipe.replace("profile=default", "profile=work"))

    hermes.env["PATH"] = hermes.env["PATH"].replace(str(Path(HERMES).parent), "")
    tick = hermes.scripted([], "-p", "work", "cron", "run", "todo")

    (delivered,) = (work / "cron/output").rglob("*.md")
    assert (delivered.read_text().rpartition("---")[2].strip(), tick.requests) == (
        "TODO billing",
        [],
    )


def test_resume_goes_on_from_the_failed_step(hermes):
    steps = ("echo one >> log", "echo two >> log", "cat needed >> log", "echo four >> log")
    hermes.give(kata_file("four", *map(shell, steps)))

    failed = hermes.kata("run", "four", status=1)
    assert [line["status"] for line in failed["steps"]] == ["ok", "ok", "failed", "skipped"]
    (hermes.folder / "needed").write_text("three\n")

    assert hermes.kata("resume", failed["run"])["status"] == "ok"
    assert (hermes.folder / "log").read_text().split() == ["one", "two", "three", "four"]


def test_kata_learned_from_one_turn_is_used_here_and_in_another_profile(hermes, tmp_path):
    hermes.configure(tools={"tool_search": {"enabled": "off"}})
    commands = ("mkdir -p reports/alpha", "date +%Y > reports/alpha/year")
    hermes.converse("Start a report for alpha", [("terminal", {"command": c}) for c in commands])

    learned = hermes.kata("learn")
    assert "rests on one example" in learned["warnings"][0]
    (name,) = learned["inputs"]
    hermes.kata("approve", learned["id"], "as", "start_report")
    hermes.converse("Now beta", [("kata_start_report", {name: "beta"})])
    assert (hermes.folder / "reports" / "beta" / "year").is_file()

    hermes.kata("export", "start_report", tmp_path / "report.json")
    with closing(Hermes(tmp_path / "elsewhere").link_kata()) as other:
        (kata,) = other.kata("import", tmp_path / "report.json")["katas"]
        other.kata("approve", kata)
        other.kata("run", "start_report", f"{name}=gamma")
    assert (hermes.folder / "reports" / "gamma" / "year").is_file()  # the kata's own folder
