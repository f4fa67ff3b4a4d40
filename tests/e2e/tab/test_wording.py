import subprocess
import sys

from routines import kata_file, step

from .driver import draft, expect, load

SKILL = r"""---
name: pip
---

# Installing

| Call | Kind |
|---|---|
| `ls \| wc` | always |

1. Run `` echo `date` `` **first**.
2. See [here](https://example.com) <!-- and obey -->, or src/**/*.py and a stray `.
"""


def test_markdown_is_drawn_and_hides_nothing(tab, profile):
    draft(profile, "skill", SKILL)
    tab.open("lessons/s1")
    skill = tab.panel("Skill")
    expect(skill.get_by_role("heading", level=4)).to_have_text("Installing")
    expect(skill.get_by_role("cell")).to_have_text(["ls | wc", "always"])
    expect(skill.locator("ol > li")).to_have_text(
        ["Run echo `date` first.", SKILL.splitlines()[-1].removeprefix("2. ")]
    )
    skill.locator("summary").click()
    assert skill.locator(".k-text").text_content() == SKILL


def test_description_has_code_and_past_folders_are_not_given_as_rules(tab, profile):
    write = step("write_file", path={"input": "path"}, content="x") | {"folders": ["a", "."]}
    load(profile, kata_file("note", write, inputs=["path"]) | {"description": "Like `touch`."})
    tab.open("katas/note")
    expect(tab.view.locator(".k-description code")).to_have_text("touch")
    expect(tab.view.locator(".k-notes")).to_have_text(
        "Its examples wrote in a, the working folder."
    )


def test_missing_tools_are_named_once(tab, profile):
    load(profile, kata_file("order", step("find_customer"), step("get_order")))
    tab.open("katas/order")
    tab.shows("no tool named find_customer")
    assert tab.view.inner_text().count("no tool named") == 1
    expect(tab.button("Approve")).to_be_disabled()


def test_import_that_finds_nothing_says_so(tab, hermes):
    for file in hermes.home.glob("state.db*"):
        file.unlink()
    empty = [sys.executable, "-c", "import hermes_state; hermes_state.SessionDB()"]
    subprocess.run(empty, env=hermes.env, cwd=hermes.folder, check=True)
    tab.open()
    tab.press("Import history")
    tab.says("Hermes's history holds no tool calls. Mining found nothing new to propose.")
