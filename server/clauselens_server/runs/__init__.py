"""Making, starting, feeding and deleting runs, and studies of their settings."""
