"""The steps that bring an older home folder's database up to date."""

MIGRATIONS: dict[int, str] = {
    # In version 1 a run that named no recipe had the cascade. Since version 2 it would have the scorecard.
    1: """
        UPDATE runs SET record = json_set(record, '$.settings.recipe', 'cascade')
        WHERE json_extract(record, '$.model') = 'tsetlin'
            AND json_extract(record, '$.settings.recipe') IS NULL;
    """,
}
"""By the version that each starts from. Each is one transaction, with the change of the version."""
