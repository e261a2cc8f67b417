"""The pages around a run."""
