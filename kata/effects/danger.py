"""The finding that a call is destructive."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Danger:
    """`reason` completes "This step ...". It may quote a path from the call, as plain text."""

    kind: str
    reason: str
