"""The `clauselens` command."""
