"""Finding routines in history. `mining.py` reads as the summary, and loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from .findings import Finding, Rules, Sighting

if TYPE_CHECKING:
    from .identity import schema_tokens, signature
    from .mining import mine
    from .sighting import sightings

__all__ = ["Finding", "Rules", "Sighting", "mine", "schema_tokens", "sightings", "signature"]
_MODULES = {"mine": ".mining", "sightings": ".sighting"}
_MODULES |= dict.fromkeys(("schema_tokens", "signature"), ".identity")


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(_MODULES[name], __name__), name)
