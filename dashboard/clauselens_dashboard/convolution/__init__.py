"""The pages of a run on pictures or signals."""
