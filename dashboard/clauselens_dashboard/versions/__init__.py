"""Kept models: their list, keeping one from a run, and the Monitor page of each."""
