"""What the third migration changes for proposals and for the search."""

STATEMENTS: tuple[str, ...] = (
    "ALTER TABLE katas ADD COLUMN recommended INTEGER NOT NULL DEFAULT 1",
    "CREATE TABLE announced (subject TEXT PRIMARY KEY) WITHOUT ROWID",
    "INSERT INTO announced SELECT 'kata ' || id FROM katas",
    "INSERT INTO announced SELECT 'lesson ' || substr(kind, 1, 1) || number FROM lessons",
    """CREATE TABLE turn_symbols (
        turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
        tokens INTEGER NOT NULL,
        symbols TEXT NOT NULL
    )""",
    "DELETE FROM turn_keys",
    "ALTER TABLE sighted ADD COLUMN requests TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE sighted ADD COLUMN places TEXT NOT NULL DEFAULT '[]'",
)
