"""Where a run's model goes wrong, by the levels of any column of its table."""

from clauselens.arrays import Ints
from clauselens.encoding.columns import kind_of
from clauselens.encoding.fields.text import Text
from clauselens.errors import DataError
from clauselens.evaluate import Outcomes, Slice
from clauselens.evaluate.slices import levels_of, slices_of
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import judged


def slices(rows: RunRows, seen: Outcomes, column: str, output: int) -> list[Slice]:
    """`seen` are the judged rows. The levels are those of the whole table, so that each names a group."""
    levels, names = column_levels(rows, column)
    return slices_of(seen, levels[judged(rows).positions], names, output)


@cached
def column_levels(rows: RunRows, column: str) -> tuple[Ints, list[str]]:
    if column not in rows.table:
        raise DataError(f"There is no column {column!r}. Choose another.")
    values = rows.table[column]
    if not Text.accepts(values, kind_of(values)):
        return levels_of(values)
    # Hardly two texts are the same, so they are grouped by their length.
    levels, lengths = levels_of(values.astype("string").str.count(r"\S+"))
    return levels, [f"{name} words" if name[0].isdigit() else name for name in lengths]
