"""A regular package, because a peer of the benchmarks installs a top-level `tests` that would shadow it."""
