from dataclasses import fields
from pathlib import Path

import pytest

from kata import __version__
from kata.runtime import HOOKS
from kata.settings import PARSERS, Settings, read_settings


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


def test_misspelt_setting_is_named():
    assert read_settings({"min_suport": 4}).warnings[0].startswith("min_suport is no setting")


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
