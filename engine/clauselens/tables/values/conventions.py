"""How a file writes numbers and dates, for the cells that cannot tell by themselves."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from clauselens.tables.cells import Block, Cells, is_text, matches, spread
from clauselens.tables.options import Decimal, ReadOptions
from clauselens.tables.values.dates import DateReadings
from clauselens.tables.values.missing import among_values
from clauselens.tables.values.numbers import Spellings

_MOSTLY_NUMBERS = 0.9  # in a column with more words than that allows, a comma may be punctuation
_DAY_AND_MONTH = r"(?:[A-Za-z]+\.?,? +)?\d\d?[-/.] ?\d\d?[-/.] ?\d\d.*"


@dataclass(frozen=True)
class Conventions:
    """None where the file does not show it, or shows both."""

    decimal: Decimal | None = None
    day_first: bool | None = None
    continental: bool = False
    """Separated by semicolons, as where the comma is the decimal mark and the day comes first."""


def find_conventions(
    cells: Cells, blocks: Iterable[Block], options: ReadOptions, wanted: Set[str]
) -> Conventions:
    """Look through the blocks for as long as something in a wanted column could be read either way."""
    decimals: set[Decimal] = set()
    orders: set[bool] = set()
    open_decimal = open_order = False
    for block in blocks:
        for name, column in zip(cells.names, block.columns, strict=True):
            if not is_text(column) or name in cells.native:
                continue
            sample = spread(column)
            if matches(sample, _DAY_AND_MONTH).sum() > len(sample) / 2:
                readings = DateReadings.of(pc.unique(column).drop_null())
                orders |= readings.evidence
                open_order |= name in wanted and bool(readings.either_way.any())
            elif matches(sample, ".*,.*" if "." in decimals else ".*[.,].*").any():
                shown, is_open = _decimal_evidence(sample, column)
                decimals |= shown
                open_decimal |= name in wanted and is_open
        if (decimals or not open_decimal) and (orders or not open_order):
            break
    decimal, day_first = options.decimal, options.day_first
    if decimal is None and len(decimals) == 1:
        decimal = decimals.pop()
    if day_first is None and len(orders) == 1:
        day_first = orders.pop()
    return Conventions(decimal, day_first, continental=cells.found.separator == ";")


def _decimal_evidence(sample: pa.Array, column: pa.Array) -> tuple[set[Decimal], bool]:
    """The marks that a column of numbers shows, and whether any of its cells depends on the choice."""
    spellings = Spellings.of(sample)
    if (spellings.readable | among_values(sample)).mean() < _MOSTLY_NUMBERS:
        return set(), False
    if not spellings.evidence:
        spellings = Spellings.of(pc.unique(column).drop_null())
    return spellings.evidence, bool(spellings.either_way.any())
