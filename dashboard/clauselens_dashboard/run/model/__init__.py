"""The Model view: a scorecard's curves, its size and its rules."""
