import subprocess
import sys

from routines import kata_file, step

from kata.service.lifecycle import transitions

from .driver import GREET, draft, expect, load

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
    expect(tab.panel("Checks").get_by_label("tools_available: fail")).to_be_visible()
    expect(tab.button("Approve")).to_be_disabled()


def test_import_that_finds_nothing_says_so(tab, hermes):
    for file in hermes.home.glob("state.db*"):
        file.unlink()
    empty = [sys.executable, "-c", "import hermes_state; hermes_state.SessionDB()"]
    subprocess.run(empty, env=hermes.env, cwd=hermes.folder, check=True)
    tab.open()
    tab.press("Import history")
    tab.says("Hermes's history holds no tool calls. Mining found nothing new to propose.")


# Of each mark on a background and an ink: the contrast ratio of its text, as WCAG defines it.
CONTRASTS = """(tab, [background, ink]) => {
  tab.style.setProperty("--background-base", background);
  tab.style.setProperty("--midground-base", ink);
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  const luminance = (...layers) => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) =>
      byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ratios = [...tab.querySelectorAll(".k-mark")].map((mark) => {
    const panel = mark.closest(".k-panel");
    const under = panel ? getComputedStyle(panel).backgroundColor : background;
    const { color, backgroundColor } = getComputedStyle(mark);
    const ratio = luminance(color) / luminance(background, under, backgroundColor);
    return Math.max(ratio, 1 / ratio);
  });
  tab.removeAttribute("style");
  return ratios;
}"""
THEMES = {"Hermes Teal": ["#041c1c", "#ffe6cb"], "Nous Blue": ["#e8f2fd", "#0053fd"]}


def test_marks_buttons_and_filters_are_legible_on_a_phone(tab, hermes, profile):
    hermes.give(GREET | {"steps": [step("terminal", command="git push")], "inputs": []})
    transitions.trust(profile, "test", "greet")
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.open("katas/greet")
    tab.is_marked("active", "trusted")
    for theme in THEMES.values():
        assert min(tab.view.evaluate(CONTRASTS, theme)) >= 4.5
    sizes = "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    assert min(tab.view.locator("button, .k-mark, .k-label").evaluate_all(sizes)) >= 12

    tab.open("runs?unsuccessful=true")
    chosen = tab.view.get_by_role("combobox").get_by_text("Did not succeed")
    assert chosen.evaluate("text => text.scrollWidth <= text.clientWidth && text.clientWidth > 0")
