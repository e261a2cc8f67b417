"""One number that a person has typed."""

import pyarrow as pa

from clauselens.tables.values.numbers import Spellings, parse


def typed_number(text: str) -> float | None:
    """Read as a table's cell is, or None. `1,000` is a thousand, as ClauseLens writes it, and `1,5` is 1.5.

    >>> [typed_number(text) for text in ("1,000", "1,5", "$1 200.50", "-2", "a few")]
    [1000.0, 1.5, 1200.5, -2.0, None]
    """
    texts = pa.array([text.strip().replace("\N{MINUS SIGN}", "-").encode(errors="replace")], pa.string())
    spellings = Spellings.of(texts)
    return float(parse(texts, spellings, ".")[0]) if spellings.readable[0] else None
