"""Smooth curves and thousands of the machine's clauses, for accuracy alone."""
