"""Users' files and new rows, read into typed tables in child processes."""
