"""What to know of a typed table before training: kinds, identifiers, leaks and special codes."""
