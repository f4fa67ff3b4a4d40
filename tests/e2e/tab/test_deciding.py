import json

from routines import kata_file, shell, step

from kata.service.lifecycle import transitions

from .driver import GREET, draft, edit, expect, load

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
    tab.press("Disable")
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
    tab.press("Enable version 1")
    tab.is_marked("active")
    tab.shows("Version 2 waits for you.")


def test_trust_shows_in_the_list_and_ends_with_an_edit(tab, hermes):
    hermes.give(PUSH)
    tab.open("katas/push")
    tab.shows("Hermes asks you before each run")
    tab.press("Trust", "Run it unasked?", "Untrust", "Trust", "Run it unasked?")
    tab.is_marked("active", "trusted")
    tab.shows("runs without asking")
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


def test_fields_of_the_editor_make_one_version(tab, profile):
    steps = shell("echo ", {"input": "word"}), shell("ls src"), shell("date")
    load(profile, kata_file("greet", *steps, inputs=["word"]))
    tab.open("katas/greet")
    tab.press("Edit")
    typed = {"Name": "Say Hello", "Description": "Say it.", "Input": "text", "Default": "hi"}
    typed |= {"What it is": "Words.", "Fixed text to make an input": "src"}
    for label, text in {**typed, "The new input's name": "folder"}.items():
        tab.view.get_by_label(label, exact=True).fill(text)
    tab.view.get_by_role("checkbox", name="3. ").uncheck()
    tab.press("Save as a new version")
    tab.was_refused(422, '"Say Hello" cannot name a tool.')

    tab.view.get_by_label("Name", exact=True).fill("hello")
    tab.press("Save as a new version")
    tab.says("Saved as version 2. Nothing changes until you approve it.")
    expect(tab.view.locator(".k-title")).to_have_text("hello(text, folder)")
    expect(tab.view.locator(".k-description")).to_have_text("Say it.")
    expect(tab.view.locator(".k-inputs .k-port").first).to_have_text(
        "text string, by default hi · Words."
    )
    expect(tab.view.locator(".k-step .k-value")).to_have_text(["echo text", "ls folder"])


def test_folder_is_set_and_taken_back_and_a_step_that_always_asks_says_so(tab, hermes):
    hermes.give(kata_file("force", shell("git status"), shell("git push --force origin main")))
    tab.open("katas/force")
    tab.shows("step 2 asks, even if trusted")
    expect(tab.button("Trust")).to_have_count(0)
    tab.press("Edit")
    tab.view.get_by_label("Folder").fill(f"{hermes.folder}/typo")
    tab.press("Save as a new version")
    tab.was_refused(422, "is not a folder")
    tab.press("Cancel")
    for folder, shown in ((f" {hermes.folder} ", [f"It always acts in {hermes.folder}"]), ("", [])):
        tab.press("Edit")
        tab.view.get_by_label("Folder").fill(folder)
        tab.press("Save as a new version")
        tab.shows("Saved as version")
        expect(tab.view.locator(".k-place")).to_have_text(shown)


def test_refused_kata_file_stays_in_the_editor(tab, profile):
    load(profile, kata_file("show", step("read_file", path="a.md", limit=2**60 + 1)))
    tab.open("katas/show")
    tab.press("Edit", "Edit its file")
    file = tab.view.get_by_label("Kata file")
    changed = file.input_value().replace("a.md", "b.md")
    file.fill(changed[:-1])
    tab.press("Save as a new version")
    tab.was_refused(422, "not valid JSON")
    tab.refocus()
    expect(file).to_have_value(changed[:-1])

    assert json.loads(changed)["steps"][0]["args"]["limit"] == {"constant": 2**60 + 1}
    file.fill(changed)
    tab.press("Save as a new version")
    expect(tab.view.locator(".k-step .k-value").first).to_have_text("b.md")


def test_deleted_kata_keeps_its_names_in_the_audit_log(tab, profile):
    load(profile, GREET)
    tab.open("katas/greet")
    tab.view.get_by_label("Tool name").fill("hello")
    tab.press("Approve")
    tab.is_marked("active")
    expect(tab.button("Delete")).to_have_count(0)
    tab.press("Disable", "Delete", "Delete for good?")
    entries = [f"hello {gist}version 1" for gist in ("", "", "", "then named greet · ")]
    expect(tab.panel("Audit log").locator(".k-clipped")).to_have_text(entries)
    expect(tab.view.locator(".k-mark").first).to_have_text("deleted")
    tab.open("audit?kata=greet")
    expect(tab.panel("Audit log").locator(".k-clipped")).to_have_text(entries)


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
