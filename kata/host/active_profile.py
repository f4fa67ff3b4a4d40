"""Opens the active Hermes profile for the service."""

import logging
from contextvars import copy_context
from typing import Any

from ..service.profile import Profile
from ..settings import Settings, read_settings
from . import context
from .catalog import HermesCatalog
from .library import HermesLibrary

log = logging.getLogger("kata")


def open_profile(ctx: Any = None) -> Profile:
    """Return the profile. It reads its settings afresh each time, so a change holds at once."""
    bound = copy_context()
    warned: set[str] = set()

    def settings() -> Settings:
        current = read_settings(bound.copy().run(context.raw_settings, ctx))
        for warning in set(current.warnings) - warned:
            log.warning("Kata: %s", warning)
            warned.add(warning)
        return current

    path, opener = context.database_path(), context.database_opener()
    return Profile(
        path,
        settings,
        HermesCatalog(),
        opener,
        library=HermesLibrary(),
        zone=context.time_zone,
        is_withheld=context.is_withheld,
    )
