"""Moved to `lessons/upkeep.py`."""

from ..lessons.upkeep import repair, retirements, suggest_retirements

__all__ = ["repair", "retirements", "suggest_retirements"]
