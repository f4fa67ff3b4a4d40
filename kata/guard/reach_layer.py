"""Nothing gains reach by being in a kata: the session's tools and other guards still hold."""

from collections.abc import Iterator

from ..model.run import Decision, Verdict
from .case import Case
from .wording import safe_line


def check(case: Case) -> Iterator[Decision]:
    action, surroundings = case.action, case.surroundings
    if (why_not := surroundings.tool_allowed(action.tool)) is not None:
        yield Decision("reach", Verdict.DENY, safe_line(why_not))
    elif case.exact and (decision := surroundings.other_guards(action.tool, action.args)):
        yield Decision(decision.layer, decision.verdict, safe_line(decision.reason))
