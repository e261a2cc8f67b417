"""A curve of many steps at a glance: a column for each step, in strips of effect, outcome and rows."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from clauselens.arrays import Floats
from clauselens.explain.page.sheet import Sheet
from clauselens.explain.page.tags import tag

COLUMN_WIDTH = 0.88  # of a step's room, so that steps of one height stay apart


def sketch(sheet: Sheet, lines: pd.DataFrame, labels: list[str]) -> Markup:
    """`lines` are the curve's rows of `curves`, in order, and `labels` their values in words."""
    weights, rows = lines["weight"].to_numpy(float), lines["rows"].to_numpy(float)
    observed = lines["observed"].to_numpy(float)
    hints = [
        f"{label}: add {sheet.effect(weight)}; {count:,.0f} rows; observed {sheet.outcome(mean)}"
        for label, weight, count, mean in zip(labels, weights, rows, observed, strict=True)
    ]
    weight_range = sheet.weight(weights.min()), sheet.weight(weights.max())
    observed_range = sheet.outcome(np.nanmin(observed)), sheet.outcome(np.nanmax(observed))
    marks = [tag("span", "", labels[place]) for place in (0, len(labels) // 2, -1)]
    return tag(
        "div",
        "sc-sketch",
        _caption("add", " to ".join(weight_range)),
        _strip("sc-effects", weights, hints),
        _caption("observed", " to ".join(observed_range)),
        _strip("sc-outcomes", np.nan_to_num(observed), hints),
        _caption("rows", f"up to {rows.max():,.0f}"),
        _strip("sc-counts", rows, hints),
        tag("div", "sc-axis", *marks),
    )


def _caption(name: str, extent: str) -> Markup:
    return tag("div", "sc-caption", name, tag("span", "", extent))


def _strip(classes: str, values: Floats, hints: list[str]) -> Markup:
    """Columns up or down from zero. The table that follows has the same numbers for a screen reader."""
    top, bottom = max(values.max(), 0), min(values.min(), 0)
    span = top - bottom or 1
    columns = [
        tag(
            "rect",
            "sc-rise" if value > 0 else "sc-fall",
            tag("title", "", hint),
            x=str(place),
            y=f"{(top - max(value, 0)) / span:.3f}",
            width=str(COLUMN_WIDTH),
            height=f"{abs(value) / span:.3f}",
        )
        for place, (value, hint) in enumerate(zip(values, hints, strict=True))
    ]
    frame = {"viewBox": f"0 0 {len(values)} 1", "preserveAspectRatio": "none"}
    return tag("svg", classes, *columns, aria_hidden="true", **frame)
