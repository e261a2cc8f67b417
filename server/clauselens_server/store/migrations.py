"""The steps that bring an older home folder's database up to date."""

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
}
"""By the version that each starts from. Each is one transaction, with the change of the version."""
