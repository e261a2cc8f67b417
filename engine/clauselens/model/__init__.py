"""Models as immutable values: what they predict, and how they score a row."""
