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
ALTER TABLE lasting_savings RENAME TO savings
