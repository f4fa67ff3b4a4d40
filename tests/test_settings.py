from dataclasses import fields, replace
from pathlib import Path

import pytest

from kata import __version__
from kata.guard.policy import load_policy
from kata.host.context import HOOKS
from kata.model.errors import InvalidError
from kata.settings import PARSERS, Settings, read_settings, written_in


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("min_support", "4", 4),
        ("min_support", " 4 ", 4),
        ("min_support", 4.0, 4),
        ("min_confidence", "0.9", 0.9),
        ("record", "False", False),
        ("record", "off", False),
        ("record", 0, False),
        ("retention_days", "", 30),
        ("spot_check_every", "", 20),
        ("spot_check_every", 0, 0),
        ("tool_effects", '{"get_*": "Read"}', {"get_*": "read"}),
    ],
)
def test_value_as_a_person_types_it_is_read(key, typed, value):
    settings = read_settings({key: typed})
    assert (getattr(settings, key), settings.warnings) == (value, ())


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        ("min_support", "three"),
        ("min_support", 2.5),
        ("min_support", True),
        ("min_confidence", 75),
        ("min_confidence", "0,75"),
        ("step_timeout_s", float("nan")),
        ("max_steps", [8]),
        ("spot_check_every", -1),
        ("record", "maybe"),
        ("tool_effects", {"get_*": "harmless"}),
        ("tool_effects", ["get_*"]),
    ],
)
def test_bad_value_gets_a_warning_that_names_it_and_the_default(key, typed):
    settings = read_settings({key: typed})
    assert getattr(settings, key) == getattr(Settings(), key)
    (warning,) = settings.warnings
    assert warning.startswith(f"{key} is {typed!r} but must be")


@pytest.mark.parametrize(
    "typed",
    ["retention_day", "retention", "Retention-Days", "retentionDays", "days_retention", "days"],
)
def test_mistyped_retention_erases_nothing_even_beside_the_right_name(typed):
    settings = read_settings({typed: 365, "retention_days": 30})
    assert settings.retention_days == 36_500
    assert settings.warnings == (
        f"{typed} is no setting of Kata's (did you mean retention_days?); using 36500.",
    )


@pytest.mark.parametrize("typed", ["policy_rule", "rules", "polcy", "policies", "policy rules"])
def test_mistyped_policy_stops_every_kata(typed):
    settings = read_settings({typed: "paranoid"})
    with pytest.raises(InvalidError):
        load_policy(settings.policy, settings.policy_rules)


@pytest.mark.parametrize("raw", [{"colour": "red"}, {"poll_rate": 5}, {7: 1}, {"policy_rule": ""}])
def test_name_that_is_near_none_or_has_no_value_costs_only_a_warning(raw):
    settings = read_settings(raw)
    assert replace(settings, warnings=()) == Settings()
    assert "is no setting of Kata's. They are: min_support, " in settings.warnings[0]


@pytest.mark.parametrize("entry", [{"retention_days": 365}, {"setting": {"retention_days": 365}}])
def test_setting_in_the_wrong_place_is_a_slip_too(entry):
    settings = read_settings(written_in({"enabled": True, "llm": {"model": "x"}, **entry}))
    (warning,) = settings.warnings
    assert warning.endswith("(did you mean retention_days, directly under settings?); using 36500.")


def test_settings_in_their_place_are_read():
    assert written_in({"enabled": True, "settings": {"record": False}}) == {"record": False}


def test_manifest_declares_what_the_code_has():
    yaml = pytest.importorskip("yaml")
    manifest = yaml.safe_load((Path(__file__).parents[1] / "plugin.yaml").read_text())
    declared = {key: entry["default"] for key, entry in manifest["config_schema"].items()}
    assert list(declared) == list(PARSERS) == [field.name for field in fields(Settings)][:-1]
    assert (
        read_settings({**declared, "policy_rules": tuple(declared["policy_rules"])}) == Settings()
    )
    assert (manifest["version"], tuple(manifest["provides_hooks"])) == (__version__, HOOKS)


def test_bad_value_neither_erases_history_nor_opens_chat():
    settings = read_settings({"retention_days": "1 year", "chat_read_only": "ture"})
    assert (settings.retention_days, settings.chat_read_only) == (36_500, True)
    assert [warning.rpartition("; ")[2] for warning in settings.warnings] == [
        "using 36500.",
        "using true.",
    ]
