"""Finding things, and finding one's place again."""

import shutil

from lessons import python_quirk
from routines import chat_record, order_record

from kata.service.lifecycle import transitions
from kata.service.proposing import maintenance
from kata.service.recording.keeping import only_miner
from kata.store import katas

from .driver import GREET, SHOW, edit, expect, load, run, todo_record

FAILURE = '{"error": "no such file"}'


def test_first_failed_run_shows_on_the_overview_and_among_all_runs(tab, hermes, profile):
    hermes.give(SHOW, GREET)
    run(profile, "show", FAILURE, path="gone.md")
    run(profile, "show", "text", path="here.md")
    run(profile, "greet", '{"output": "hi", "exit_code": 0}', word="hi")
    tab.open()
    tab.panel("Runs that went wrong this week").get_by_role("link", name="no such file").click()
    expect(tab.view.locator(".k-title")).to_have_text("Run 1 of show")
    expect(tab.view.locator(".k-timeline .k-values")).to_contain_text("gone.md")

    tab.follow("Runs")
    runs = tab.panel("Runs").locator("summary .k-clipped")
    expect(runs).to_have_text(["greet hi", "show here.md", "show gone.md"])
    tab.choose("Outcome", "Did not succeed")
    expect(runs).to_have_text(["show gone.md"])


def test_back_and_reload_keep_the_filter_the_page_the_version_and_the_open_run(
    tab, hermes, profile
):
    hermes.give(SHOW)
    for number in range(11):
        run(profile, "show", f"text {number}", path="a.md")
    edit(profile, "show", description="Show a file.")
    load(profile, [{**GREET, "name": f"greet_{n}", "description": f"Say {n}."} for n in range(27)])
    rows = tab.view.locator(".k-row b")

    tab.open("katas")
    tab.view.get_by_label("Search").fill("greet")
    tab.choose("Status", "Proposals")
    tab.press("Next")
    tab.follow("greet_26")
    tab.is_marked("proposal")
    tab.page.go_back()
    expect(rows).to_have_text(["greet_25", "greet_26"])
    expect(tab.view.get_by_label("Search")).to_have_value("greet")
    expect(tab.view.get_by_role("combobox")).to_have_text("Proposals")

    tab.open("katas/show")
    tab.view.get_by_role("button", name="Version 1 imported").click()
    tab.is_marked("active")
    tab.press("Next")
    expect(tab.panel("Runs").locator("summary")).to_have_count(1)
    tab.panel("Runs").locator("summary").click()
    tab.shows("text 0")
    tab.page.reload()
    tab.shows("text 0")
    tab.is_marked("active")


def test_page_changes_with_the_sidebars_link_and_never_with_the_focus(tab, profile):
    load(profile, GREET)
    tab.open("katas/greet")
    tab.is_marked("proposal")
    tab.page.get_by_role("complementary").get_by_role("link", name="Kata", exact=True).click()
    tab.shows("Proposed katas")
    tab.page.go_back()
    tab.is_marked("proposal")

    tab.page.evaluate("history.replaceState(history.state, '', location.pathname)")  # as Hermes may
    edit(profile, "greet", description="Say a word.")
    tab.refocus()
    tab.shows("Version 2 waits for you.")
    tab.shows("version 1, imported")


def test_mine_waits_for_another_miner_and_counts_lessons_too(tab, profile):
    topics = ("auth", "cache", "retry")
    load(profile, [todo_record(topic) for topic in topics])
    load(profile, [chat_record(topic, *python_quirk(topic)) for topic in topics])
    tab.open()
    with only_miner(profile):
        tab.press("Mine")
        tab.shows("Waiting for another process that is mining")
    tab.says("Mining found 2 new proposals.")
    expect(tab.view.locator(".k-tile strong").first).to_have_text("2")


def test_routines_not_proposed_are_searched_and_name_no_rejected_kata(tab, profile):
    load(profile, [todo_record(topic) for topic in ("auth", "cache", "retry")])
    for tools in ("ab", "cd"):
        calls = [(f"tool_{letter}", {}, "1") for letter in tools]
        load(profile, [chat_record(f"{tools}{n}", "Go", calls) for n in range(2)])
    asked = [chat_record(n, "Check the ledger", [(f"look_{n}", {}, "1")]) for n in "xyz"]
    load(profile, asked)
    maintenance.catch_up(profile)
    name = transitions.reject(profile, "test", "1").name
    maintenance.catch_up(profile, full=True)
    tab.open("not-proposed")
    tab.shows("tool_a")
    expect(tab.view).not_to_contain_text(name)
    tab.view.get_by_label("Search").fill("TOOL_D")
    expect(tab.view.locator(".k-link")).to_have_text(["tool_c", "tool_d"])
    tab.view.get_by_label("Search").fill("ledger")
    expect(tab.view.locator("q")).to_have_text("Check the ledger")


def test_tab_says_so_when_the_switcher_names_another_profile(tab, hermes):
    (hermes.home / "profiles" / "work").mkdir(parents=True)
    try:
        tab.page.goto(f"{tab.url}/kata")
        tab.shows("No katas yet")
        expect(tab.view.get_by_role("note")).to_have_count(0)
        tab.page.locator("#hermes-profile-switcher").click()
        tab.page.get_by_role("option", name="work").click()
        expect(tab.view.get_by_role("note")).to_contain_text("the profile default, not work.")
    finally:
        tab.page.goto(f"{tab.url}/kata")
        shutil.rmtree(hermes.home / "profiles")


def test_routine_is_found_by_its_request_and_its_own_button_proposes_it(tab, profile):
    load(profile, [todo_record(topic, message="Hunt the leftovers") for topic in ("auth", "cache")])
    load(profile, [order_record(number) for number in range(2)])  # newer, and another routine
    maintenance.catch_up(profile, full=True)
    tab.open("not-proposed")
    tab.shows("find_customer")
    tab.fill("Search", "leftovers")
    expect(tab.view.locator(".k-link")).to_have_text(["search_files", "read_file", "wc"])
    expect(tab.view).not_to_contain_text("learn")
    tab.press("Propose it")
    tab.is_marked("proposal")
    expect(tab.view.locator(".k-step header b")).to_have_text(
        ["search_files", "read_file", "terminal"]
    )


def test_proposal_that_kata_does_not_recommend_says_so_and_comes_last(tab, profile):
    load(profile, [GREET, SHOW])
    with profile.store.write() as db:
        katas.update(db, katas.named(db, "greet"), reason="It would not pay.")
    tab.open("katas")
    expect(tab.view.locator(".k-row b")).to_have_text(["show", "greet"])
    expect(tab.view.locator(".k-row").first).not_to_contain_text("does not recommend")
    tab.follow("does not recommend")
    expect(tab.panel("What could go wrong")).to_contain_text(
        "Kata does not recommend it. It would not pay."
    )
