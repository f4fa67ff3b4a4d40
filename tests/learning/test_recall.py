import pytest

from kata.learning.recall import Cue, cue_words, recalled

TODO = Cue("kata_todo", ("topic",), cue_words("Find the auth TODO", ["auth"]))
DEPLOY = Cue("kata_deploy", ("branch",), cue_words("Deploy fix-login", ["fix-login"]))


def test_cue_leaves_out_the_inputs_and_the_common_words():
    assert (TODO.words, DEPLOY.words) == ({"find", "todo"}, {"deploy"})


@pytest.mark.parametrize(
    ("message", "cue"),
    [
        ("Could you find the TODOs about tax?", TODO),
        ("deploy new-menu please", DEPLOY),
        ("Find a restaurant", None),
        ("Write an essay on why teams who deploy on Fridays lose their weekends", None),
        ("", None),
        ("\0\ud800" * 1000, None),
    ],
    ids=range(6),
)
def test_only_a_message_that_resembles_a_cue_recalls_it(message, cue):
    assert recalled([TODO, DEPLOY], message) == cue


def test_cue_without_words_recalls_nothing():
    assert recalled([Cue("kata_x", (), cue_words("yes please", []))], "yes please") is None


def test_script_without_spaces_is_recalled():
    cue = Cue("kata_deploy", (), cue_words("部署预览分支 a1", ["a1"]))
    assert [recalled([cue], text) for text in ("请部署预览分支 b2", "今天天气")] == [cue, None]
