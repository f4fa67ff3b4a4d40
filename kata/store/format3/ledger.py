"""What the third migration adds for jobs' costs. Tallies are filled in as ticks are read."""

STATEMENTS: tuple[str, ...] = (
    """CREATE TABLE tick_tallies (
        turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
        job TEXT NOT NULL,
        at REAL NOT NULL,
        is_alone INTEGER NOT NULL,
        tally TEXT NOT NULL
    )""",
    "CREATE INDEX ticks_by_the_model_alone ON tick_tallies (job, at) WHERE is_alone",
    "CREATE TABLE job_toolsets (job TEXT PRIMARY KEY, toolsets TEXT NOT NULL) WITHOUT ROWID",
    """CREATE INDEX activations ON audit (kata, at)
        WHERE event IN ('approved', 'enabled', 'rolled_back')""",
)
