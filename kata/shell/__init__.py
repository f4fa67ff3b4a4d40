"""Reads shell commands, and puts values into them safely."""

from .outline import Word, canonical, heads, words
from .quoting import Hole, UnsafeValueError, fill, fill_text

__all__ = ["Hole", "UnsafeValueError", "Word", "canonical", "fill", "fill_text", "heads", "words"]
