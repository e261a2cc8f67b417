"""A regular package, because a peer of the benchmarks installs a top-level `tests` that would shadow it."""

import os

# Each finished run that a test looks at would train two more models. The tests of that turn it on.
os.environ.setdefault("CLAUSELENS_MEASURE_READING_COST", "false")
