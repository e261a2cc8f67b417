"""Explanations, each a pure function of a `ClauseSet`. `methods.Explanations` gives them as DataFrames."""
