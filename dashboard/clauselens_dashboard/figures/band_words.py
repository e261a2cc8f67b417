"""Bands and the cuts between them, in words."""

import math
from collections.abc import Sequence

import numpy as np

from clauselens.encoding import Bins
from clauselens.explain.bands import Band, band_name
from clauselens_dashboard import units
from clauselens_dashboard.text import escape, number
from clauselens_server.views.ranges import RangeBar

_DIGITS = range(4, 18)  # a year has four, and a float seventeen at most


def band_hover(bar: RangeBar, band: Band, unit: str) -> str:
    """`unit` is that of the effect."""
    seen = band.observed
    lines = [
        f"{bar.field.name}: {band_name(bar.field, band.codes)}",
        f"effect {number(band.effect, signed=True)}, in {unit}",
        f"{seen.rows:,} of {bar.n_rows:,} {bar.counted}",
    ]
    if (own := band.evidence) is not None and own.rows:
        if bar.has_rules:
            lines.insert(2, f"rules add {number(own.rules, signed=True)} on these rows")
        if own.disagrees:
            lines.insert(-1, f"other columns add {number(own.others, signed=True)}, mainly {own.mainly}")
    if seen.rows:
        name = units.outcome_name(bar.target, bar.output)
        lines.append(f"{name}: {units.outcome(bar.target, seen.mean)}")
    if not math.isnan(seen.low):
        lines[-1] += f" (95% interval {units.interval(bar.target, seen)})"
    return "<br>".join(map(escape, lines))


def cut_names(bins: Bins, cuts: Sequence[float]) -> list[str]:
    """As short as they can be while different cuts read differently."""
    if not bins.is_quantity:
        whole = [bins.spell(cut) for cut in cuts]
        days = [name.split(" ")[0] for name in whole]
        return days if bins.is_time and len(set(days)) == len(set(whole)) else whole
    for digits in _DIGITS:
        names = [_rounded(cut, digits) for cut in cuts]
        if len(set(names)) == len(set(cuts)):
            break
    return names


def _rounded(value: float, digits: int) -> str:
    """Four digits take no comma, as they may be a year."""
    if 10**4 <= abs(value) < 10**digits or not 1e-4 <= abs(value) < 10**digits:
        return number(value, digits)
    plain = np.format_float_positional(value, precision=digits, fractional=False, trim="-")
    return plain.replace("-", "−")
