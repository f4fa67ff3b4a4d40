"""What the third migration changes for jobs' rules."""

STATEMENTS: tuple[str, ...] = (
    """CREATE TABLE studies (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        last_turn INTEGER NOT NULL,
        recent TEXT NOT NULL,
        learned TEXT NOT NULL,
        outlook TEXT NOT NULL,
        PRIMARY KEY (kata, number),
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    )""",
    """CREATE TABLE observations (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
        observation TEXT NOT NULL,
        PRIMARY KEY (kata, number, turn),
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    )""",
    "CREATE INDEX observations_by_turn ON observations (turn)",
    """CREATE TABLE disagreements (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        at REAL NOT NULL,
        acted INTEGER NOT NULL,
        overrules_owner INTEGER NOT NULL,
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    )""",
    # A doubt held for each version that had the same words to wake on.
    """INSERT INTO disagreements SELECT doubts.kata, later.number, doubts.at, 0, 1 FROM doubts
        JOIN versions doubted USING (kata, number) JOIN versions later USING (kata)
        WHERE why = 'spot_check'
        AND json_extract(later.spec, '$.job.setting') = json_extract(doubted.spec, '$.job.setting')
        AND json_extract(later.spec, '$.job.wake_on') = json_extract(doubted.spec, '$.job.wake_on')
    """,
    "CREATE TABLE unplanned (job TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID",
    "DROP TABLE sights",
    "DROP TABLE doubts",
    "DELETE FROM counters WHERE name LIKE 'answerable %'",
)
