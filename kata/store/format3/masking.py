"""The third migration has all that is stored masked by today's rules, and then learned afresh."""

STATEMENTS: tuple[str, ...] = (
    "INSERT OR REPLACE INTO counters SELECT 'unmasked', 1 FROM sqlite_sequence LIMIT 1",
    "DELETE FROM counters WHERE name = 'rules'",
)
