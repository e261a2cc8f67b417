"""The ways from rows to a `ClauseSet`."""
