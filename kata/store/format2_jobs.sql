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
) WITHOUT ROWID
