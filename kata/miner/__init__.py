"""Finding routines in history. The parts load on first use, so that the plugin starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .findings import Baseline, Finding, Rules, Sighting
    from .identity import schema_tokens, signature
    from .mining import mine
    from .one_turn import learn
    from .segments import keys
    from .sighting import sightings

__all__ = [
    "Baseline",
    "Finding",
    "Rules",
    "Sighting",
    "keys",
    "learn",
    "mine",
    "schema_tokens",
    "sightings",
    "signature",
]
_MODULES = ("findings", "identity", "segments", "sighting", "one_turn", "mining")


def __getattr__(name: str) -> object:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f".{module}", __name__), name, None):
            return found
    raise AttributeError(name)
