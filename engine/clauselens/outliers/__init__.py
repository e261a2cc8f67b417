"""Odd rows: each column is learnt from the others, and a row is as odd as its values are surprising."""
