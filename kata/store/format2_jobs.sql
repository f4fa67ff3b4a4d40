ALTER TABLE turns ADD COLUMN job TEXT;
ALTER TABLE turns ADD COLUMN tick TEXT;
CREATE INDEX turns_by_job ON turns (job, at) WHERE job IS NOT NULL
