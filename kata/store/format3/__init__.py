"""The statements of the third migration, by topic."""

from . import ledger, masking, routines, rules, running, validation

_TOPICS = (rules, running, masking, validation, routines, ledger)
STATEMENTS = tuple(statement for topic in _TOPICS for statement in topic.STATEMENTS)
