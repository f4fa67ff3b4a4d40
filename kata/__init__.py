"""Kata turns the routines that a Hermes agent repeats into tools that its owner approves."""

from typing import Any

__all__ = ["__version__", "register"]
__version__ = "0.1.0"


def register(ctx: Any) -> None:
    """Join a Hermes process. Hermes calls this once, when it loads its plugins."""
    from .runtime import Runtime  # here, so that the mining process never loads the doors

    Runtime(ctx).attach()
