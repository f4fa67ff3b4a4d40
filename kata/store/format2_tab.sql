CREATE INDEX unsuccessful_runs ON runs (started) WHERE status NOT IN ('ok', 'nothing_to_do');
UPDATE lessons SET reviewed = json_object('chat', reviewed, 'shell', reviewed) WHERE reviewed
