from hypothesis import given
from hypothesis import strategies as st

from kata.learning.skill_text import merged

BASE = "# T\n\n## Procedure\n\n1. Log.\n2. Read.\n3. Write.\n\n## End\n"
texts = st.lists(st.sampled_from("abcdef")).map(lambda lines: "".join(f"{x}\n" for x in lines))


def test_new_step_goes_in_beside_an_edited_one_that_it_renumbers():
    ours = BASE.replace("2. Read.\n3.", "2. Test.\n3. Read.\n4.")
    theirs = BASE.replace("Write.", "Write in French.") + "1. Mine.\n"
    assert merged(BASE, ours, theirs) == (
        ours.replace("Write.", "Write in French.") + "1. Mine.\n",
        0,
    )


def test_change_to_a_line_that_the_owner_edited_is_left_out():
    theirs = BASE.replace("Read.", "Skim.")
    assert merged(BASE, BASE.replace("Read.", "Read twice."), theirs) == (theirs, 1)


@given(texts, texts)
def test_change_on_one_side_or_the_same_on_both_is_taken_whole(base, changed):
    sides = [(changed, base), (base, changed), (changed, changed)]
    assert [merged(base, *pair) for pair in sides] == [(changed, 0)] * 3


@given(texts, texts, texts, texts)
def test_line_that_the_owner_added_always_stays(base, ours, before, after):
    assert "mine\n" in merged(base, ours, f"{before}mine\n{after}")[0]
