"""Some codes of a field in a few words, for a place that already shows the field's name."""

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding.fields.base import Field


def short_label(field: Field, allowed: Bools) -> str:
    """Such as `30 to < 45`, or `clerk, cook`. Codes on a scale must be neighbours."""
    codes = np.flatnonzero(allowed[: field.n_codes]).tolist()
    if field.bins is None or codes[0] not in field.scale:
        return ", ".join(field.label(code) for code in codes)
    spell = field.bins.spell
    low, high = field.bounds(codes[0])[0], field.bounds(codes[-1])[1]
    from_start, to_end = codes[0] == field.scale[0], codes[-1] == field.scale[-1]
    if from_start and to_end:
        return "any value"
    if field.bins.whole and not field.bins.is_time:
        # Whole numbers read best with both ends included.
        first, last = np.ceil(low), high if to_end else np.ceil(high) - 1
        if first == last:
            return spell(first)
        if not from_start and not to_end:
            return f"{spell(first)} to {spell(last)}"
    if from_start:
        return f"< {spell(high)}"
    if to_end:
        return f"≥ {spell(low)}"
    return f"{spell(low)} to < {spell(high)}"
