"""Moved to `thresholds.py`."""

from .thresholds import MAX_EXAMPLES, MIN_FIT, Rules

__all__ = ["MAX_EXAMPLES", "MIN_FIT", "Rules"]
