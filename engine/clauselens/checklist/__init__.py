"""Checklists: rules in relaxed CNF that a person can apply by hand, and their three solvers."""
