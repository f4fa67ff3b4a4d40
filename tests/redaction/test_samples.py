from statistics import mean

from .made_up import judged


def test_every_sample_is_masked_and_no_ordinary_value():
    found = list(judged("tuning.txt", seed=1))
    assert sum(is_secret for is_secret, _, _ in found) > 300
    assert [text for is_secret, is_masked, text in found if is_secret != is_masked] == []


def test_samples_that_no_rule_was_written_for_meet_the_documented_figures():
    found = [one for seed in range(3) for one in judged("fresh.txt", seed)]
    assert mean(is_masked for is_secret, is_masked, _ in found if is_secret) >= 0.95
    assert mean(is_masked for is_secret, is_masked, _ in found if not is_secret) < 0.01
