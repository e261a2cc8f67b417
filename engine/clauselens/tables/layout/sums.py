"""Whether a last row is the sum of the rows above, whatever it is called."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from clauselens.arrays import Floats
from clauselens.tables.cells import Block, is_text
from clauselens.tables.notes import Note, Remedy, quoted
from clauselens.tables.values import numbers

KEEP_TOTALS = Remedy(label="Keep it", options={"keep_totals": True})

_GLANCE_ROWS = 30  # hardly any cell but a total is as large as so many above it together
_GLANCE_COLUMNS = 100
_CHEAP_ROWS = 2000  # so few are added up even where the last rows give no hint of a sum
_MOST_CHECKED = 8  # columns that are added up in full
_FEWEST_TERMS = 3  # 1, 2, 3 is no sum
_CONCLUSIVE_TERMS = 8  # of one sign; no row of data equals their sum by chance
_ROUNDING = 1e-3  # the rows may be shown with fewer digits than were added


def without_sum(blocks: list[Block]) -> tuple[list[Block], Note | None]:
    """For a whole table. The note says that its last row was dropped."""
    blocks = [block for block in blocks if len(block)] or blocks
    *before, last = blocks
    if not _ends_in_sum(blocks):
        return blocks, None
    cells = (column[-1].as_py() for column in last.columns)
    row = ", ".join(str(cell) for cell in cells if cell is not None)
    message = f"Dropped line {last.lines[-1]:,}, which is the sum of the rows above: {quoted(row)}."
    return [*before, last[:-1]], Note(kind="dropped", message=message, remedy=KEEP_TOTALS)


def _ends_in_sum(blocks: Sequence[Block]) -> bool:
    """One long column that adds up is proof. Of short ones it takes two, or all under a new label."""
    if sum(map(len, blocks)) <= _FEWEST_TERMS:
        return False
    tail = Block.joined([block[-_GLANCE_ROWS:] for block in blocks[-2:]])[-_GLANCE_ROWS:]
    glance = _as_numbers(tail.columns[:_GLANCE_COLUMNS])
    is_number = np.isfinite(glance[:, -1])
    above = np.nan_to_num(glance[:, :-1])
    could_be = is_number & (np.abs(glance[:, -1]) >= (1 - _ROUNDING) * np.abs(above).sum(axis=1))
    could_be &= glance[:, -1] != 0
    if sum(map(len, blocks)) <= _CHEAP_ROWS:
        could_be |= is_number & (above > 0).any(axis=1) & (above < 0).any(axis=1)  # terms that cancel
    if not could_be.any():
        return False
    n_sums = 0
    largest_first = np.argsort(-np.abs(glance[:, -1]))
    for at in largest_first[could_be[largest_first]][:_MOST_CHECKED]:
        (values,) = _as_numbers([pa.concat_arrays([block.columns[at] for block in blocks])])
        n_terms = _terms_of_sum(values)
        if n_terms >= _CONCLUSIVE_TERMS and np.nanmin(values) * np.nanmax(values) >= 0:
            return True
        n_sums += n_terms >= _FEWEST_TERMS
    if n_sums >= 2:
        return 2 * n_sums >= min(is_number.sum(), _MOST_CHECKED)
    return n_sums == is_number.sum() and _has_new_label(tail, np.flatnonzero(~is_number).tolist())


def _terms_of_sum(values: Floats) -> int:
    """How many values add up to the last one, or 0."""
    terms = values[:-1][np.nan_to_num(values[:-1]) != 0]
    if len(terms) < 2 or not np.isclose(terms.sum(), values[-1], rtol=_ROUNDING, atol=0):
        return 0
    if len(terms) > _FEWEST_TERMS and np.allclose(terms[-2:], 2 * terms[-3:-1]):
        return 0  # in 1, 2, 4, 8, ... each is about the sum of those before
    return len(terms)


def _has_new_label(tail: Block, columns: list[int]) -> bool:
    """Whether a column of a few repeated words ends in another."""
    for at in columns:
        *above, label = tail.columns[at].to_pylist()
        if label not in above and len(set(above)) < len(above):
            return True
    return False


def _as_numbers(columns: Sequence[pa.Array]) -> Floats:
    """(columns, rows), with NaN for any other cell."""
    cells = pa.concat_arrays([c if is_text(c) else c.cast(pa.string()) for c in columns])
    encoded = cells.fill_null("").dictionary_encode()
    texts = encoded.dictionary
    spellings = numbers.Spellings.of(texts)
    values = numbers.parse(texts, spellings, "," if spellings.evidence == {","} else ".")
    values[np.abs(values) > 1e100] = np.nan  # so that no sum can overflow
    return np.asarray(values[np.asarray(encoded.indices)]).reshape(len(columns), -1)
