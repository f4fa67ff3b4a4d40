"""A step that is worse once rendered than it was when approved does not run."""

from collections.abc import Iterator

from ..model.run import Decision, Verdict
from .case import Case


def check(case: Case) -> Iterator[Decision]:
    approved = case.action.effect
    if case.effect.rank > approved.rank:
        reason = f"the step was approved as {approved}, but with these values it is {case.effect}"
        yield Decision("effects", Verdict.DENY, reason)
