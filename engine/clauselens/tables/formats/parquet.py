"""Parquet, whose columns come with their types."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from clauselens.errors import TableError
from clauselens.tables.cells import Block, Cells, as_text, is_text, tidy
from clauselens.tables.formats.unpacked_sizes import check_dictionaries
from clauselens.tables.layout.names import unique_names
from clauselens.tables.notes import Report, quoted
from clauselens.tables.options import Limits

DECLARED_TEXT = {b"clauselens": b"text"}
"""The metadata of a column that came from a database's column of text."""

_TRIAL_ROWS = 16  # few enough to be safe, whatever a row holds
_BATCH_BYTES = 2**23  # keeps memory flat
_BATCH_ROWS = 2**16  # pyarrow's own default


def open_parquet(file: IO[bytes], limits: Limits, report: Report) -> Cells:
    pa.array(pd.PeriodIndex([], freq="D"))  # on first use, pandas makes its periods known to Arrow
    with _refusing_damage():
        # Old files count nanoseconds in 96 bits. In 64 those would wrap around after the year 2262.
        parquet = pyarrow.parquet.ParquetFile(
            file, pre_buffer=False, buffer_size=2**20, coerce_int96_timestamp_unit="us"
        )
        about = parquet.metadata
        given = ["" if name.startswith("__index_level_") else name for name in parquet.schema_arrow.names]
        limits.check_columns(len(given))
        limits.check_bytes(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
        limits.check_bytes(about.num_rows * len(given))
        check_dictionaries(file, about, limits)
    if about.num_rows == 0 or not given:
        raise TableError("The Parquet file has no rows of data.")
    names, unnamed = unique_names(given, report)

    def blocks(report: Report) -> Iterator[Block]:
        done = size = 0
        with _refusing_damage():
            # Repeated text is stored once, so a small file can be huge: start small and measure.
            trial = next(parquet.iter_batches(_TRIAL_ROWS, use_threads=False))
            row_bytes = len(trial.serialize()) // _TRIAL_ROWS + 1
            rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES // row_bytes))
            for batch in parquet.iter_batches(rows, use_threads=False):
                batch.validate(full=True)
                block = Block.of_columns([tidy(simplified(column)) for column in batch.columns], done + 1)
                done += len(block)
                size += sum(column.nbytes for column in block.columns)
                limits.check_bytes(size)
                yield block

    with _refusing_damage():
        orders = {
            name: _order(parquet, field) for name, field in zip(names, parquet.schema_arrow, strict=True)
        }
    ordered = {name: order for name, order in orders.items() if order}
    fields = zip(names, parquet.schema_arrow, strict=True)
    texts = frozenset(name for name, field in fields if field.metadata == DECLARED_TEXT)
    return Cells(names, blocks, unnamed=unnamed, ordered=ordered, declared_text=texts)


def _order(parquet: pyarrow.parquet.ParquetFile, field: pa.Field) -> list[str]:
    """The levels of an ordered category of text, lowest first. Any other column has none."""
    if not (pa.types.is_dictionary(field.type) and field.type.ordered):
        return []
    first = next(parquet.iter_batches(1, columns=[field.name], use_threads=False)).column(0)
    levels = tidy(simplified(first.dictionary))
    return levels.drop_null().unique().to_pylist() if is_text(levels) else []


def simplified(column: pa.Array) -> pa.Array:
    """As one of int64, float64, bool, a timestamp in microseconds, and text."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return simplified(column.dictionary_decode())
    if getattr(kind, "extension_name", "") == "pandas.period":
        return simplified(pa.array(column.to_pandas().dt.start_time))
    if getattr(kind, "extension_name", "") == "pandas.interval":
        return pa.array(column.to_pandas().astype("str")).cast(pa.string())
    if types.is_boolean(kind):
        return column
    if types.is_integer(kind) and kind != pa.uint64():
        return column.cast(pa.int64())
    if types.is_float32(kind):  # its 0.7 is 0.7, as in a CSV, and not 0.69999999
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_floating(kind):
        return column.cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        return column.cast(pa.timestamp("us", _known_zone(kind)), safe=False)
    if types.is_duration(kind):
        return pc.divide(column.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.float64()), 1e6)
    if types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_integer(kind):
        return column.cast(pa.string())
    values = column.to_pylist()
    return pa.array([as_text(v.decode(errors="replace") if isinstance(v, bytes) else v) for v in values])


def _known_zone(kind: pa.DataType) -> str | None:
    """Parquet's times are in UTC, so a zone that is unknown here loses nothing else."""
    zone: str | None = getattr(kind, "tz", None)
    try:
        pd.Timestamp(0, tz=zone)
    except (LookupError, ValueError, OSError):
        return "UTC"
    return zone


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except TableError:
        raise
    except (pa.ArrowException, OSError, ValueError, StopIteration) as error:
        raise TableError(f"The Parquet file is damaged or cut short: {quoted(error, 120)}.") from None
