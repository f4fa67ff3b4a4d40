from .made_up import judged


def test_every_sample_is_masked_and_no_ordinary_value():
    found = list(judged("tuning.txt", seed=1))
    assert sum(is_secret for is_secret, _, _ in found) > 300
    assert [text for is_secret, is_masked, text in found if is_secret != is_masked] == []
