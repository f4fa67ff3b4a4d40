"""What the third migration changes for validation: it marks the katas that need a new check."""

STATEMENTS: tuple[str, ...] = (
    "INSERT INTO counters SELECT 'recheck_through', id FROM katas ORDER BY id DESC LIMIT 1",
    "INSERT INTO counters SELECT 'revise_through', id FROM katas ORDER BY id DESC LIMIT 1",
)
