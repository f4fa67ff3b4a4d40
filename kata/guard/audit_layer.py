"""The last layer: a ruling that cannot be recorded becomes a denial."""

from ..model.run import Action, Decision, Verdict
from .case import Ruling, Surroundings
from .wording import safe_line


def record(action: Action, ruling: Ruling, surroundings: Surroundings) -> Ruling:
    try:
        surroundings.audit(action, ruling)
    except Exception as error:
        reason = f"the audit log could not be written ({safe_line(str(error))})"
        return Ruling.of((*ruling.decisions, Decision("audit", Verdict.DENY, reason)))
    return ruling
