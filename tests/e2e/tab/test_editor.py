import json

from routines import kata_file, shell, step

from kata.service.status import review

from .driver import GREET, edit, expect, load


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
    tab.shows("Step 2 asks you on every run, even if you trust the kata")
    expect(tab.button("Trust")).to_have_count(0)
    tab.press("Edit")
    tab.view.get_by_label("Folder").fill(f"{hermes.folder}/typo")
    tab.press("Save as a new version")
    tab.was_refused(422, "is not a folder")
    tab.press("Cancel", "Drop what you typed?")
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


def word_schema(profile):
    schema = review.review(profile, "1")["input_schema"]
    return schema["properties"]["word"], schema["required"]


def test_default_keeps_its_lines_until_it_is_emptied_which_removes_it(tab, profile):
    load(profile, GREET)
    edit(profile, "greet", default={"word": "one\ntwo\n"}, describe_input={"word": "A\nB"})
    before = word_schema(profile)
    tab.open("katas/greet?edit=fields")
    tab.fill("Description", "Say it.")
    tab.press("Save as a new version")
    tab.shows("Saved as version 3")
    assert word_schema(profile) == before

    required = ({"type": "string", "description": "A\nB"}, ["word"])
    tab.press("Edit")
    tab.fill("Default", "")
    tab.press("Save as a new version")
    tab.shows("Saved as version 4")
    assert word_schema(profile) == required

    edit(profile, "greet", default={"word": ""})
    tab.open("katas/greet?edit=fields")
    tab.view.get_by_label("Remove the default").check()
    tab.press("Save as a new version")
    tab.shows("Saved as version 6")
    assert word_schema(profile) == required


def test_refusals_are_in_plain_words_and_name_no_command(tab, profile):
    load(profile, kata_file("look", shell("ls -l / | sort")))
    tab.open("katas/look?edit=fields")
    bad_name = "cannot name an input. Start with a letter and use up to 64 letters, digits and "
    for constant, name, refusal in [
        ("", "", "That leaves look as it is."),
        ("", "folder", "Say which fixed text of the steps is to become the input."),
        ("sort", "my word", f'"my word" {bad_name}underscores, as in file_name.'),
        ("src", "folder", "No step has the constant src."),
    ]:
        tab.fill("Fixed text to make an input", constant)
        tab.fill("The new input's name", name)
        tab.press("Save as a new version")
        tab.says(refusal, "alert")
        tab.was_refused(422, refusal)
    assert review.review(profile, "look")["version"] == 1
    tab.press("Cancel", "Drop what you typed?")
    tab.open("katas/9")
    tab.says("No kata with id 9.", "alert")
    tab.was_refused(404, "No kata")


def test_typed_text_outlasts_back_and_the_file_and_a_saved_edit_can_be_discarded(tab, profile):
    load(profile, GREET)
    tab.open("katas")
    tab.follow("greet")
    tab.press("Edit")
    tab.fill("Name", "hello")
    tab.page.go_back()
    tab.follow("greet")
    tab.press("Go on editing", "Edit its file")
    file = tab.view.get_by_label("Kata file")
    file.fill(file.input_value().replace("echo ", "echo hi "))
    tab.press("Edit its fields")
    expect(tab.view.get_by_label("Name", exact=True)).to_have_value("hello")
    tab.press("Cancel")
    tab.button("Drop what you typed?").blur()
    tab.press("Save as a new version")
    expect(tab.view.locator(".k-title")).to_have_text("hello(word)")
    expect(tab.view.locator(".k-step .k-value")).to_have_text("echo hi word")
    expect(tab.button("Go on editing")).to_have_count(0)

    tab.press("Discard edits", "Really discard?")
    tab.says("Discarded your edits. Version 1 waits, as it was proposed.")
    expect(tab.panel("Versions").locator(".k-mark")).to_have_text(["discarded", "proposal"])
    tab.press("Approve")
    tab.shows("the agent has kata_greet")
    expect(tab.view.locator(".k-step .k-value")).to_have_text("echo word")
