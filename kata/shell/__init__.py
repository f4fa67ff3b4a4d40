"""Reading shell commands, and putting values into them safely."""

from .quoting import Hole, UnsafeValueError, fill
from .views import Word, canonical, heads, words

__all__ = ["Hole", "UnsafeValueError", "Word", "canonical", "fill", "heads", "words"]
