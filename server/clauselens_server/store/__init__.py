"""One home folder: SQLite for records and logs, files for tables and checkpoints."""
