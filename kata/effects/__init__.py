"""Works out what a tool call does: its effect, where it reaches, and whether it is destructive."""

from .classifying import classify, code_arguments, scripts_run, shell_argument
from .danger_rules import Danger
from .destructive import dangers
from .reach import Targets, is_remote, targets

__all__ = [
    "Danger",
    "Targets",
    "classify",
    "code_arguments",
    "dangers",
    "is_remote",
    "scripts_run",
    "shell_argument",
    "targets",
]
