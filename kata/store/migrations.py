"""The database's layout, as an append-only list.

A released entry is never edited, with one exception: the first made `turn_words` an FTS5 table,
which not every SQLite can. `replace_full_text_index` brings the files that have it into line.
"""

import sqlite3

from ..model.errors import StoreError

_TURN_WORDS = """CREATE TABLE turn_words (
        turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
        words TEXT NOT NULL
    )"""
MIGRATIONS: tuple[str, ...] = (
    f"""
    CREATE TABLE counters (name TEXT PRIMARY KEY, value NUMERIC NOT NULL) WITHOUT ROWID;

    CREATE TABLE turns (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        lineage TEXT NOT NULL,
        conversation TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        at REAL NOT NULL,
        ended REAL NOT NULL,
        imported INTEGER NOT NULL,
        call_count INTEGER NOT NULL,
        request_count INTEGER NOT NULL,
        size INTEGER NOT NULL,
        message TEXT NOT NULL,
        calls TEXT NOT NULL
    );
    CREATE INDEX turns_by_lineage ON turns (lineage, at);
    CREATE INDEX turns_by_conversation ON turns (conversation, id, size);
    CREATE INDEX turns_by_fingerprint ON turns (fingerprint);
    CREATE INDEX turns_by_time ON turns (at, call_count, conversation);

    CREATE TABLE turn_keys (
        key TEXT NOT NULL,
        turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
        conversation TEXT NOT NULL,
        PRIMARY KEY (key, turn)
    ) WITHOUT ROWID;
    CREATE INDEX turn_keys_by_turn ON turn_keys (turn);

    CREATE TABLE schemas (digest TEXT PRIMARY KEY, schema TEXT NOT NULL) WITHOUT ROWID;

    CREATE TABLE katas (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL,
        reason TEXT NOT NULL DEFAULT '',
        version INTEGER,
        pending INTEGER,
        reviewed INTEGER,
        saves REAL NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        misfits TEXT NOT NULL DEFAULT '[]',
        missed INTEGER NOT NULL DEFAULT 0
    );

    CREATE TABLE versions (
        kata INTEGER NOT NULL REFERENCES katas ON DELETE CASCADE,
        number INTEGER NOT NULL,
        created REAL NOT NULL,
        origin TEXT NOT NULL,
        approved REAL,
        approved_by TEXT,
        summary TEXT NOT NULL,
        tool TEXT NOT NULL,
        pins TEXT NOT NULL,
        evidence TEXT NOT NULL,
        spec TEXT NOT NULL,
        checks TEXT NOT NULL,
        PRIMARY KEY (kata, number)
    );

    CREATE TABLE examples (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        conversation TEXT NOT NULL,
        example TEXT NOT NULL,
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    );
    CREATE INDEX examples_by_version ON examples (kata, number);

    CREATE TABLE sighted (
        signature TEXT PRIMARY KEY,
        at REAL NOT NULL,
        support INTEGER NOT NULL,
        confidence REAL NOT NULL,
        steps TEXT NOT NULL,
        reason TEXT NOT NULL
    );

    CREATE TABLE notices (subject TEXT PRIMARY KEY, text TEXT NOT NULL);

    CREATE TABLE lessons (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'withdrawn',
        at REAL NOT NULL DEFAULT 0,
        version INTEGER NOT NULL DEFAULT 0,
        reviewed INTEGER,
        support INTEGER NOT NULL DEFAULT 0,
        name TEXT NOT NULL DEFAULT '',
        summary TEXT NOT NULL DEFAULT '',
        text TEXT NOT NULL DEFAULT '',
        written TEXT,
        gist TEXT NOT NULL DEFAULT '',
        shape TEXT NOT NULL DEFAULT '[]',
        turns TEXT NOT NULL DEFAULT '[]',
        decided TEXT NOT NULL DEFAULT '[]'
    );

    CREATE TABLE cues (
        turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
        kata INTEGER NOT NULL REFERENCES katas ON DELETE CASCADE,
        hinted INTEGER NOT NULL,
        words TEXT NOT NULL,
        PRIMARY KEY (turn, kata)
    ) WITHOUT ROWID;
    CREATE TABLE failed_uses (
        turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
        kata INTEGER NOT NULL REFERENCES katas ON DELETE CASCADE,
        PRIMARY KEY (turn, kata)
    ) WITHOUT ROWID;

    {_TURN_WORDS};

    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kata INTEGER NOT NULL REFERENCES katas,
        version INTEGER NOT NULL,
        session TEXT NOT NULL,
        actor TEXT NOT NULL,
        pid INTEGER NOT NULL,
        started REAL NOT NULL,
        ended REAL,
        status TEXT NOT NULL,
        reason TEXT NOT NULL DEFAULT '',
        resumed_by INTEGER,
        inputs TEXT NOT NULL
    );
    CREATE INDEX runs_by_kata ON runs (kata, started);
    CREATE INDEX runs_by_time ON runs (started);

    CREATE TABLE run_steps (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        step INTEGER NOT NULL,
        item INTEGER NOT NULL,
        line TEXT NOT NULL,
        PRIMARY KEY (run, step, item)
    );

    CREATE TABLE savings (
        kata INTEGER NOT NULL REFERENCES katas,
        runs INTEGER NOT NULL,
        requests INTEGER NOT NULL,
        tokens INTEGER NOT NULL,
        schema_tokens INTEGER NOT NULL,
        PRIMARY KEY (kata)
    );
    CREATE TABLE daily_savings (day TEXT PRIMARY KEY, requests INTEGER NOT NULL) WITHOUT ROWID;

    CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chain TEXT NOT NULL,
        at REAL NOT NULL,
        actor TEXT NOT NULL,
        event TEXT NOT NULL,
        kata INTEGER,
        hash TEXT NOT NULL,
        detail TEXT NOT NULL
    );
    CREATE INDEX audit_by_kata ON audit (kata);
    CREATE TABLE audit_chains (
        chain TEXT PRIMARY KEY, anchor TEXT NOT NULL, head TEXT NOT NULL
    ) WITHOUT ROWID;
    INSERT INTO audit_chains VALUES ('lifecycle', '', ''), ('guard', '', '')
    """,
    """
    ALTER TABLE turns ADD COLUMN job TEXT;
    ALTER TABLE turns ADD COLUMN tick TEXT;
    CREATE INDEX turns_by_job ON turns (job, at) WHERE job IS NOT NULL;
    CREATE INDEX handled_ticks ON turns (job, id)
        WHERE job IS NOT NULL AND NOT json_extract(tick, '$.answered');
    CREATE TABLE sights (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
        sight TEXT,
        PRIMARY KEY (kata, number, turn),
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    ) WITHOUT ROWID;
    CREATE INDEX sights_by_turn ON sights (turn);
    CREATE TABLE doubts (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        about TEXT NOT NULL,
        why TEXT NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (kata, number, about),
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    ) WITHOUT ROWID;

    ALTER TABLE runs ADD COLUMN folder TEXT;
    CREATE TABLE debts (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        step INTEGER NOT NULL
    );
    CREATE TABLE pauses (
        kata INTEGER PRIMARY KEY REFERENCES katas ON DELETE CASCADE,
        began REAL NOT NULL,
        seconds REAL NOT NULL
    );

    ALTER TABLE katas ADD COLUMN trusted INTEGER;
    UPDATE katas SET reviewed = json_object('chat', reviewed, 'shell', reviewed) WHERE reviewed;
    CREATE TABLE lasting_savings (
        kata INTEGER PRIMARY KEY,
        runs INTEGER NOT NULL,
        requests INTEGER NOT NULL,
        tokens INTEGER NOT NULL,
        schema_tokens INTEGER NOT NULL
    );
    INSERT INTO lasting_savings SELECT * FROM savings;
    DROP TABLE savings;
    ALTER TABLE lasting_savings RENAME TO savings;

    CREATE INDEX unsuccessful_runs ON runs (started) WHERE status NOT IN ('ok', 'nothing_to_do');
    UPDATE lessons SET reviewed = json_object('chat', reviewed, 'shell', reviewed) WHERE reviewed;

    ALTER TABLE sighted ADD COLUMN asked TEXT NOT NULL DEFAULT '';

    INSERT INTO counters SELECT 'unmasked', 1 FROM sqlite_sequence LIMIT 1;
    INSERT INTO counters SELECT 'clock_believed', ended FROM turns ORDER BY at DESC LIMIT 1
    """,
    """
    CREATE TABLE studies (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        last_turn INTEGER NOT NULL,
        recent TEXT NOT NULL,
        learned TEXT NOT NULL,
        outlook TEXT NOT NULL,
        PRIMARY KEY (kata, number),
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    );
    CREATE TABLE observations (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
        observation TEXT NOT NULL,
        PRIMARY KEY (kata, number, turn),
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    );
    CREATE INDEX observations_by_turn ON observations (turn);
    CREATE TABLE disagreements (
        kata INTEGER NOT NULL,
        number INTEGER NOT NULL,
        at REAL NOT NULL,
        acted INTEGER NOT NULL,
        overrules_owner INTEGER NOT NULL,
        FOREIGN KEY (kata, number) REFERENCES versions ON DELETE CASCADE
    );
    -- A disagreement holds for each version that has the same words to wake on.
    INSERT INTO disagreements SELECT doubts.kata, later.number, doubts.at, 0, 1 FROM doubts
        JOIN versions doubted USING (kata, number) JOIN versions later USING (kata)
        WHERE why = 'spot_check'
        AND json_extract(later.spec, '$.job.setting') = json_extract(doubted.spec, '$.job.setting')
        AND json_extract(later.spec, '$.job.wake_on') = json_extract(doubted.spec, '$.job.wake_on');
    CREATE TABLE unplanned (job TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
    DROP TABLE sights;
    DROP TABLE doubts;
    DELETE FROM counters WHERE name LIKE 'answerable %';

    UPDATE versions SET summary = json_insert(summary, '$.job', NULL);

    ALTER TABLE debts RENAME TO unfinished_runs;
    CREATE TABLE owed_results (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        job TEXT NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0
    );
    ALTER TABLE notices ADD COLUMN sent_by TEXT;
    ALTER TABLE notices ADD COLUMN sent_at REAL;
    ALTER TABLE notices ADD COLUMN logged INTEGER NOT NULL DEFAULT 0;

    -- These have all that is stored masked by today's rules, and each kata checked once more.
    INSERT OR REPLACE INTO counters SELECT 'unmasked', 1 FROM sqlite_sequence LIMIT 1;
    DELETE FROM counters WHERE name = 'rules';
    INSERT INTO counters SELECT 'recheck_through', id FROM katas ORDER BY id DESC LIMIT 1;
    INSERT INTO counters SELECT 'revise_through', id FROM katas ORDER BY id DESC LIMIT 1;

    CREATE TABLE announced (subject TEXT PRIMARY KEY) WITHOUT ROWID;
    INSERT INTO announced SELECT 'kata ' || id FROM katas;
    INSERT INTO announced SELECT 'lesson ' || substr(kind, 1, 1) || number FROM lessons;
    CREATE TABLE turn_symbols (
        turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
        tokens INTEGER NOT NULL,
        symbols TEXT NOT NULL
    );
    DELETE FROM turn_keys;
    ALTER TABLE sighted ADD COLUMN requests TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE sighted ADD COLUMN places TEXT NOT NULL DEFAULT '[]';

    CREATE TABLE tick_tallies (
        turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
        job TEXT NOT NULL,
        at REAL NOT NULL,
        is_alone INTEGER NOT NULL,
        tally TEXT NOT NULL
    );
    CREATE INDEX ticks_by_the_model_alone ON tick_tallies (job, at) WHERE is_alone;
    CREATE TABLE job_toolsets (job TEXT PRIMARY KEY, toolsets TEXT NOT NULL) WITHOUT ROWID;
    CREATE INDEX activations ON audit (kata, at)
        WHERE event IN ('approved', 'enabled', 'rolled_back')
    """,
)


def format_of(db: sqlite3.Connection) -> int:
    """Return how many migrations the file has had. Refuse a file from a newer Kata."""
    applied: int = db.execute("PRAGMA user_version").fetchone()[0]
    if applied > len(MIGRATIONS):
        raise StoreError(
            f"Kata's database was written by a newer Kata (format {applied}; this one reads up "
            f"to {len(MIGRATIONS)}). Update Kata; the file is unchanged."
        )
    return applied


def migrate(db: sqlite3.Connection) -> None:
    """Bring the file up to date, inside the caller's transaction."""
    due = MIGRATIONS[format_of(db) :]
    replace_full_text_index(db)  # first, since without FTS5 its trigger fails any ALTER TABLE
    for migration in due:
        for statement in migration.split(";\n"):
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def replace_full_text_index(db: sqlite3.Connection) -> None:
    """Turn the FTS5 table of formats 1 and 2 into a plain one, also where SQLite has no FTS5."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'turn_words_follow'").fetchone():
        return
    db.execute("DROP TRIGGER turn_words_follow")
    db.execute("CREATE TEMP TABLE words AS SELECT id, c0 FROM turn_words_content")
    try:
        db.execute("DROP TABLE turn_words")
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        # Only its module can drop a virtual table. Once its entry is gone, its parts are ordinary.
        db.execute("PRAGMA writable_schema = ON")
        db.execute("DELETE FROM sqlite_master WHERE name = 'turn_words'")
        db.execute("PRAGMA writable_schema = RESET")
        for part in ("config", "content", "data", "idx"):
            db.execute(f"DROP TABLE turn_words_{part}")
    db.execute(_TURN_WORDS)
    db.execute("INSERT INTO turn_words SELECT id, c0 FROM temp.words JOIN turns USING (id)")
    db.execute("DROP TABLE temp.words")
