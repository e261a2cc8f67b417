"""Stages of automata propose clauses, and a regression, the readout, weighs them."""
