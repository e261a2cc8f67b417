"""The panels of a forecast's run."""
