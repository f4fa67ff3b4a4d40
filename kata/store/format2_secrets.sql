INSERT INTO counters SELECT 'unmasked', 1 FROM sqlite_sequence LIMIT 1;
INSERT INTO counters SELECT 'clock_believed', ended FROM turns ORDER BY at DESC LIMIT 1
