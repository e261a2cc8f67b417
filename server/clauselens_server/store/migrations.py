"""The steps that bring an older home folder's database up to date."""

CHOICES_AND_VERSIONS = """
CREATE TABLE choices (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    revises INTEGER NOT NULL,
    record TEXT NOT NULL,
    snapshot BLOB,
    redone INTEGER NOT NULL,
    PRIMARY KEY (run_id, seq)
);
CREATE TABLE versions (id TEXT PRIMARY KEY, record TEXT NOT NULL);
"""

MIGRATIONS: dict[int, str] = {
    # In version 1 a run that named no recipe had the cascade. Since version 2 it would have the scorecard.
    # Runs had no numbers, by which those with the same table and target are told apart.
    1: """
        UPDATE runs SET record = json_set(record, '$.settings.recipe', 'cascade')
        WHERE json_extract(record, '$.model') = 'tsetlin'
            AND json_extract(record, '$.settings.recipe') IS NULL;
        UPDATE runs SET record = json_set(record, '$.number', (
            SELECT count(*) FROM runs AS earlier WHERE earlier.rowid <= runs.rowid
                AND json_extract(earlier.record, '$.name') = json_extract(runs.record, '$.name')
                AND json_extract(earlier.record, '$.target') = json_extract(runs.record, '$.target')
        ));
    """,
    # Until version 3 every fed row counted alike.
    2: """
        ALTER TABLE scores ADD COLUMN weight REAL;
        ALTER TABLE scores ADD COLUMN weighted_loss REAL;
        UPDATE scores SET weight = labelled, weighted_loss = loss;
    """,
    # Until version 4 a choice was stored as a moment, and fed rows without a label counted as learnt.
    3: f"""
        {CHOICES_AND_VERSIONS}
        INSERT INTO choices SELECT run_id, seq, json_extract(record, '$.revises'), record, snapshot, 0
        FROM moments WHERE json_extract(record, '$.revises') IS NOT NULL;
        DELETE FROM moments WHERE json_extract(record, '$.revises') IS NOT NULL;
        UPDATE runs SET record = json_set(record, '$.only_scored_rows', (
            SELECT coalesce(sum(stop - start - labelled), 0) FROM scores
            WHERE run_id = runs.id AND stop <= json_extract(runs.record, '$.learnt_rows')
        ));
    """,
}
"""By the version that each starts from. Each is one transaction, with the change of the version."""
