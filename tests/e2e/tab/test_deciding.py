import shutil

from routines import kata_file, shell

from kata.service.lessons import verdicts
from kata.service.lifecycle import transitions
from kata.service.status import listings
from kata.store import lessons

from .driver import GREET, SHOW, draft, edit, expect, load, run

PUSH = kata_file("push", shell("git push origin ", {"input": "branch"}), inputs=["branch"])


def test_held_enter_only_asks_and_a_rejection_can_be_reopened(tab, profile):
    load(profile, GREET)
    tab.open("katas/greet")
    tab.button("Reject").focus()
    for _ in range(4):
        tab.page.keyboard.down("Enter")
    tab.page.keyboard.up("Enter")
    tab.button("Really reject?").blur()
    expect(tab.button("Reject")).to_be_visible()

    tab.press("Reject", "Really reject?")
    tab.is_marked("rejected")
    tab.press("Reopen")
    tab.is_marked("proposal")
    tab.open("audit?actor=dashboard")
    expect(tab.view.locator(".k-mark")).to_have_text(["reopened", "rejected"])


def test_rejected_version_reads_rejected_and_can_be_reopened(tab, hermes, profile):
    hermes.give(GREET)
    edit(profile, "greet", description="Say a word.")
    tab.open("katas/greet")
    tab.is_marked("waiting")
    tab.press("Reject", "Really reject?")
    tab.is_marked("rejected")
    tab.shows("the kata is active, at version 1")
    tab.press("Reopen", "Approve version 2")
    tab.is_marked("active")


def test_rollback_says_that_it_enables_and_renames(tab, hermes, profile):
    hermes.give(GREET)
    edit(profile, "greet", name="hello")
    transitions.approve(profile, "test", "1")
    tab.open("katas/1/1")
    tab.is_marked("not in use")
    expect(tab.panel("Versions").locator(".k-mark")).to_have_text(["active", "not in use"])
    transitions.disable(profile, "test", "1")
    tab.refocus()
    tab.shows("If you roll back: The disabled kata will be active. kata_hello will be kata_greet.")
    tab.press("Roll back to version 1")
    tab.says(
        "Version 1 is in use again. The disabled kata is now active. kata_hello is now kata_greet."
    )


def test_disabled_kata_with_a_waiting_edit_can_be_enabled_as_it_was(tab, hermes, profile):
    hermes.give(GREET)
    transitions.disable(profile, "test", "greet")
    edit(profile, "greet", description="Say a word.")
    tab.open("katas/greet")
    tab.press("Open version 1", "Enable")
    tab.is_marked("active")
    tab.shows("Version 2 waits for you.")


def test_trust_shows_in_the_list_and_ends_with_an_edit(tab, hermes):
    hermes.give(PUSH)
    tab.open("katas/push")
    tab.shows("Hermes asks you before each run")
    tab.press("Trust", "Run it unasked?", "Untrust", "Trust", "Run it unasked?")
    tab.is_marked("active", "trusted")
    tab.shows("It runs without asking you.")
    tab.follow("Katas")
    expect(tab.view.locator(".k-row .k-mark")).to_have_text(["trusted", "active"])

    tab.follow("push")
    tab.press("Edit")
    tab.view.get_by_label("Default").fill("main")
    tab.press("Save as a new version")
    tab.shows("If you approve: It will be untrusted.")
    tab.press("Approve version 2")
    tab.is_marked("active")
    tab.shows("Hermes asks you before each run")


def test_deleted_kata_keeps_its_names_in_the_audit_log(tab, profile):
    load(profile, GREET)
    tab.open("katas/greet")
    tab.view.get_by_label("Tool name").fill("hello")
    tab.press("Approve")
    tab.is_marked("active")
    expect(tab.button("Delete")).to_have_count(0)
    tab.press("Disable")
    tab.shows("Kata may then propose the routine again.")
    tab.press("Delete", "Really delete?")
    entries = [f"hello {gist}version 1" for gist in ("", "", "", "then named greet · ")]
    expect(tab.panel("Audit log").locator(".k-clipped")).to_have_text(entries)
    expect(tab.view.locator(".k-mark").first).to_have_text("deleted")
    tab.open("audit?kata=greet")
    expect(tab.panel("Audit log").locator(".k-clipped")).to_have_text(entries)
    tab.panel("Audit log").locator("summary").last.click()
    tab.shows("imported")
    expect(tab.panel("Audit log").get_by_role("link")).to_have_count(0)


def test_rejected_patch_reads_rejected_and_can_be_reopened(tab, profile):
    draft(profile, "skill", "Use uv.\n", written="Use pip.\n")
    tab.open("lessons/s1")
    tab.press("Reject", "Really reject?")
    tab.says("Rejected the patch. What you approved before stays as it is.")
    tab.is_marked("patch rejected")
    expect(tab.panel("Skill").locator("p")).to_have_text("Use pip.")
    tab.follow("Skills & facts")
    expect(tab.view.locator(".k-row .k-mark")).to_have_text("patch rejected")
    tab.follow("pip")
    tab.press("Reopen")
    tab.is_marked("patch")


def states(profile):
    return {kata["name"]: kata["status"] for kata in listings.listed(profile)}


def test_stale_page_neither_enables_nor_deletes_what_it_does_not_show(tab, hermes, profile):
    hermes.give(PUSH)
    transitions.disable(profile, "test", "push")
    tab.open("katas/push")
    tab.is_marked("disabled")
    edit(profile, "push", description="Push it.")
    for decide in (transitions.approve, transitions.trust, transitions.disable):
        decide(profile, "test", "push")
    tab.press("Enable")
    tab.was_refused(409, "version 2 is the one to judge, not version 1")

    load(profile, GREET)
    tab.open("katas/greet")
    tab.is_marked("proposal")
    for decide in (transitions.approve, transitions.disable):
        decide(profile, "test", "greet")
    tab.press("Delete", "Really delete?")
    tab.was_refused(409, "greet has changed: it is disabled.")
    assert states(profile) == {"push": "disabled", "greet": "disabled"}


def second_click(tab, button):
    """Land the second click of a double click on a button that has just appeared."""
    tab.button(button).hover()
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)


def test_double_click_on_disable_presses_nothing_else(tab, hermes, profile):
    hermes.give(GREET)
    tab.open("katas/greet")
    tab.press("Disable")
    tab.is_marked("disabled")
    for button in ("Enable", "Reject", "Delete"):
        second_click(tab, button)
        expect(tab.button(button)).to_be_visible()
    tab.open("audit?actor=dashboard")
    expect(tab.view.locator(".k-mark")).to_have_text(["disabled"])


def test_all_proposals_are_decided_in_one_sitting_each_as_it_was_shown(tab, profile):
    load(profile, [GREET, PUSH, SHOW])
    draft(profile, "fact", "`pip` is not found here.")
    tab.open()
    tab.view.get_by_role("navigation").get_by_role("link", name="Review").click()
    tab.shows("Proposal 1 of 4")
    expect(tab.view.locator(".k-step .k-value")).to_have_text("echo word")
    tab.press("Approve")
    tab.says("greet: Approved. From its next conversation the agent has kata_greet.")
    tab.shows("git push origin")
    second_click(tab, "Approve")
    tab.press("Skip")

    tab.shows("Do the show routine.")
    edit(profile, "show", description="Show a file.")
    tab.press("Approve")
    tab.was_refused(409, "version 2 is the one to judge")
    tab.press("Review again")
    tab.shows("Proposal 3 of 4")
    tab.shows("version 2, edited")
    tab.press("Approve")
    tab.shows("is not found here")
    tab.press("Reject", "Really reject?")
    tab.shows("You decided on 3 proposals.Still waiting: 1 proposal.")
    assert states(profile) == {"greet": "active", "push": "candidate", "show": "active"}
    tab.press("Go through those", "Reject", "Really reject?")
    tab.shows("No proposal waits for you.")


def test_run_of_a_suspended_kata_says_so_and_leads_to_it(tab, hermes, profile):
    hermes.give(SHOW)
    for _ in range(3):
        run(profile, "show", '{"error": "no such file"}', path="gone.md")
    tab.open("runs/1")
    tab.says("show is suspended: its last 3 runs failed.", "note")
    tab.follow("Open show")
    tab.is_marked("suspended")


def test_fact_that_hermes_holds_back_reads_so_and_the_audit_log_names_it(tab, hermes, profile):
    draft(profile, "fact", "`pip` is not found here.")
    with profile.store.write() as db:
        verdicts.note(db, profile.clock(), "kata", "revised", lessons.every(db)[0])
    hermes.configure(memory={"write_approval": True})
    try:
        tab.open("lessons/f1")
        tab.press("Approve")
        tab.says("Approved here. Hermes holds it back until you approve it there too.")
        tab.follow("Skills & facts")
        expect(tab.view.locator(".k-row .k-mark")).to_have_text("waits in Hermes")
    finally:
        hermes.configure(memory={"write_approval": False})
        shutil.rmtree(hermes.home / "pending", ignore_errors=True)

    tab.open("audit")
    tab.choose("Event", "lesson revised")
    expect(tab.panel("Audit log").locator("summary b")).to_have_text(["pip"])
    tab.panel("Audit log").locator("summary").click()
    tab.follow("Open pip")
    tab.is_marked("approved")
