"""The entries of a run's menu that take its result elsewhere."""
