"""How good a model is, and where it is not: plain functions of a model and some rows."""
