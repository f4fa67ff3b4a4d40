import json
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from rig import ROOT
from routines import chat_record, kata_file, step, write_project

from kata.service.proposing import maintenance
from kata.service.running import preparing, runner

from .driver import GREET, SHOW, WAIT_S, draft, edit, expect, load, run, todo_record

MARKUP = "<img src=x onerror=alert(1)><b id=planted>"
# Past conversations, written by Hermes's own code without starting an agent for each.
WRITE_SESSIONS = """
import json, sys, hermes_state
db = hermes_state.SessionDB()
for record in json.load(sys.stdin):
    db.create_session(record["id"], "cli")
    for message in record["messages"]:
        db.append_message(record["id"], **message)
"""


def test_imported_routine_is_approved_used_and_then_disabled_in_mid_conversation(tab, hermes):
    write_project(hermes.folder)
    root = str(hermes.folder / "src")
    past = json.dumps([todo_record(topic, root) for topic in ("auth", "cache", "retry")])
    writer = [sys.executable, "-c", WRITE_SESSIONS]
    subprocess.run(writer, input=past.encode(), env=hermes.env, cwd=hermes.folder, check=True)

    tab.open()
    tab.shows("No katas yet")
    tab.button("Start from past conversations").click()
    tab.shows("Imported 9 calls from 3 conversations. Mining found 1 new proposal.")
    tab.panel("Proposed katas").get_by_role("link").click()
    expect(tab.view.locator(".k-summary > *")).to_contain_text(
        ["Only reads", "3 → 1 model requests", "If a step fails, the run stops"]
    )
    expect(tab.panel("Checks")).to_have_text(
        "12 of 12 checks pass · seen in 3 conversations · fit 100% · confidence 0.78"
    )
    expect(tab.view.locator(".k-step header b")).to_have_text(
        ["search_files", "read_file", "terminal"]
    )
    expect(tab.view.locator(".k-arrows polygon")).to_have_count(3)
    call = ("kata_find_todo", {tab.view.locator(".k-inputs .k-hole").inner_text(): "tax"})
    tab.view.get_by_label("Tool name").fill("find_todo")
    tab.button("Approve").click()
    tab.shows("the agent has kata_find_todo")

    used, disabled = Future(), Future()

    def call_again_once_disabled():
        used.set_result(True)
        return disabled.result(WAIT_S)

    with ThreadPoolExecutor() as pool:
        talking = pool.submit(hermes.converse, "And tax?", [call, call_again_once_disabled])
        wait([used, talking], return_when=FIRST_COMPLETED)
        tab.button("Disable").click()
        tab.shows("Disabled.")
        disabled.set_result(call)
    conversation = talking.result()

    assert "kata_find_todo" in conversation.tools
    replayed, refused = conversation.results
    assert replayed["steps"][2]["result"]["output"] == f"5 {root}/my notes.md"
    # Which of the two depends on whether that process has taken the tool back yet.
    assert re.search("find_todo is disabled|Unknown tool: kata_find_todo", refused["error"])
    expect(only_run := tab.panel("Runs").locator("summary")).to_have_count(1)
    only_run.click()
    expect(tab.view.locator(".k-timeline .k-mark")).to_have_text(["ok", "ok", "ok"])


def test_every_route_is_refused_without_the_token(browser_page, hermes):
    source = (ROOT / "dashboard" / "plugin_api.py").read_text()
    routes = re.findall(r'@router\.(\w+)\("(.+)"\)', source)
    index = browser_page.request.get(hermes.url).text()
    token = re.search(r'__HERMES_SESSION_TOKEN__="(.+?)"', index)[1]

    def status(method, path, **headers):
        url = f"{hermes.url}/api/plugins/kata{re.sub('{.+}', '1', path)}"
        return browser_page.request.fetch(url, method=method, headers=headers).status

    assert len(routes) == source.count("@router.")
    assert {status(*route) for route in routes} == {401}
    assert status("get", "/overview", **{"X-Hermes-Session-Token": token}) == 200


def test_markup_and_controls_show_as_text(tab, hermes, profile):
    odd = f"{MARKUP}\u202e\0"
    load(profile, [todo_record(topic, MARKUP, odd, odd) for topic in ("auth", "cache", "retry")])
    load(profile, [chat_record(n, "Go", [(MARKUP, {"a": n}, "1"), ("b", {}, "2")]) for n in "xyz"])
    maintenance.catch_up(profile)
    hermes.give(SHOW)
    run(profile, "show", f"{odd}\ud800", path=MARKUP)
    planted = tab.view.locator("img, #planted")

    tab.open("katas/1")
    expect(tab.view.locator(".k-step").first).to_contain_text(MARKUP)
    tab.panel("Recorded examples").locator("summary").first.click()
    expect(tab.view.get_by_label("Result of step 2")).to_contain_text(f"{MARKUP}\\u202e")
    tab.view.get_by_label("Tool name").fill(MARKUP)
    tab.button("Approve").click()
    expect(tab.view.get_by_role("alert")).to_contain_text(f'"{MARKUP}" cannot name a tool.')
    assert ("422" in tab.errors.pop(), planted.count()) == (True, 0)

    tab.open("katas/show")
    tab.panel("Runs").locator("summary").click()
    expect(tab.view.get_by_label("Result of step 1")).to_have_text(f"{MARKUP}\\u202e\\x00\\ud800")
    assert planted.count() == 0
    for address in ("audit", "not-proposed"):
        tab.open(address)
        tab.shows(MARKUP)
        assert planted.count() == 0


def test_version_that_changed_behind_the_screen_is_not_approved(tab, profile):
    load(profile, GREET)
    tab.open("katas/greet")
    tab.shows("version 1, imported")
    edit(profile, "greet", description="Say a word.")
    tab.refocus()
    tab.shows("Version 2 waits for you.")
    tab.shows("version 1, imported")
    expect(tab.button("Approve")).to_have_count(0)

    tab.button("Review it").click()
    tab.shows("version 2, edited")

    def overtake(request):
        edit(profile, "greet", description="Say it twice.")
        request.continue_()

    tab.page.route("**/approve", overtake, times=1)
    tab.button("Approve").click()
    tab.shows("version 3 is the one to judge, not version 2")
    assert "409" in tab.errors.pop()
    tab.button("Review again").click()
    expect(tab.view.locator(".k-diff [data-tone]")).to_have_text(
        ["-description: Say a word.", "+description: Say it twice."]
    )


def test_keyboard_rolls_back_disables_and_rejects(tab, hermes, profile):
    hermes.give(GREET)
    edit(profile, "greet", description="Say a word.")

    def press(target):
        expect(target).to_be_visible()
        for _ in range(40):
            if target.evaluate("element => element === document.activeElement"):
                return tab.page.keyboard.press("Enter")
            tab.page.keyboard.press("Tab")
        pytest.fail("Tab never reaches it")

    tab.open("katas")
    press(tab.view.get_by_role("link", name="greet"))
    press(tab.button("Approve version 2"))
    tab.shows("Approved.")
    press(tab.view.get_by_role("button", name="Version 1 imported"))
    for name in ("Roll back to version 1", "Disable", "Reject", "Really reject?"):
        press(tab.button(name))
    tab.shows("Rejected. It will not be proposed again.")
    tab.open("audit?actor=dashboard")
    expect(tab.view.locator(".k-mark")).to_have_text(
        ["rejected", "disabled", "rolled back", "approved"]
    )
    press(tab.view.get_by_role("group", name="Event").get_by_role("combobox"))
    tab.view.get_by_role("option", name="disabled").click()
    expect(tab.view.locator(".k-mark")).to_have_text(["disabled"])


def test_timeline_shows_why_the_guard_stopped_a_run(tab, hermes, profile):
    hermes.give(SHOW)
    for number in range(10):
        run(profile, "show", "text", path=f"{number}.md")
    caller = preparing.Caller("agent", "s", lambda _: None, lambda _: "it is switched off")
    found = preparing.runnable(profile, "show")
    runner.execute(profile, preparing.prepare(profile, caller, found, {"path": "a.md"}), None)

    tab.open("katas/show")
    tab.panel("Runs").locator("summary").first.click()
    expect(tab.view.locator(".k-timeline .k-meta")).to_contain_text("Guard, reach layer:")
    tab.button("Next").click()
    expect(tab.panel("Runs").locator("summary .k-clipped")).to_have_text(["0.md"])


def test_approved_fact_is_written_to_hermes_memory(tab, hermes, profile):
    text = "In terminal, `pip` is not found; `uv pip` works in its place."
    draft(profile, "fact", text)
    tab.open()
    tab.panel("Proposed skills and facts").get_by_role("link").click()
    expect(tab.panel("Memory fact").locator("code")).to_have_text(["pip", "uv pip"])
    tab.button("Approve").click()
    expect(tab.view.locator(".k-mark")).to_have_text("approved")
    assert (hermes.home / "memories" / "MEMORY.md").read_text().strip() == text


def test_no_view_is_wider_than_a_phone(tab, hermes, profile):
    loop = step("read_file", path={"item": ["path"]}) | {"each": {"step": 1, "path": ["matches"]}}
    search = step("search_files", pattern={"input": "word"}, path="a/very/long/path" * 9)
    hermes.give(kata_file("long_name" * 6, search, loop | {"cap": 9}, inputs=["word"]))
    run(profile, "1", "x" * 500, word="y" * 500)
    tab.page.set_viewport_size({"width": 390, "height": 800})
    for address, last in [("", "Proposed katas"), ("katas", "long_name"), ("audit", "approved")]:
        tab.open(address)
        tab.shows(last)
        assert tab.fits_the_window()
    tab.open("katas/1")
    tab.panel("Runs").locator("summary").click()
    tab.shows("x" * 500)
    expect(tab.view.locator(".k-step[data-loops]")).to_contain_text("item of step 1.matches")
    assert tab.fits_the_window()


def test_unreadable_database_shows_its_cause_until_it_is_mended(tab, profile):
    with closing(sqlite3.connect(profile.store.path)) as db:
        (layout,) = db.execute("PRAGMA user_version").fetchone()
        tab.open("katas")
        tab.shows("No katas yet.")
        db.execute("PRAGMA user_version = 999")
        try:
            tab.view.get_by_role("link", name="Overview").click()
            expect(tab.view.get_by_role("alert")).to_contain_text("written by a newer Kata")
        finally:
            db.execute(f"PRAGMA user_version = {layout}")
    tab.button("Try again").click()
    tab.shows("Start from past conversations")
    tab.errors = [error for error in tab.errors if "503" not in error]
