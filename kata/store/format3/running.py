"""What the third migration changes for runs and notices."""

STATEMENTS: tuple[str, ...] = (
    "ALTER TABLE debts RENAME TO unfinished_runs",
    """CREATE TABLE owed_results (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        job TEXT NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0
    )""",
    "ALTER TABLE notices ADD COLUMN sent_by TEXT",
    "ALTER TABLE notices ADD COLUMN sent_at REAL",
    "ALTER TABLE notices ADD COLUMN filed INTEGER NOT NULL DEFAULT 0",
)
