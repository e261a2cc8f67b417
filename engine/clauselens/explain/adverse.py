"""Reasons for a refusal: the columns on which an applicant lost most points."""

import numpy as np
import pandas as pd

from clauselens.encoding import level_text
from clauselens.encoding.columns import Rows
from clauselens.model.clause_set import ClauseSet
from clauselens.model.point_scale import PointScale, ReasonWording
from clauselens.model.points import points_lost, with_points
from clauselens.settings import check_range

USUAL_REASONS = 4  # as many as a notice of adverse action usually has
_COLUMNS = {"row": "int64", "feature": "str", "points_lost": "int64", "text": "str", "code": "str"}


def adverse_reasons(model: ClauseSet, X: Rows, n: int = USUAL_REASONS) -> pd.DataFrame:
    """At most n lines for each `row` (a position), the most `points_lost` first. See `points_lost`."""
    check_range("n", "nothing" if n is None else n, 1, 1000, whole=True)
    scale = model.points or PointScale()
    cells, features = model.encoder.select(X), model.encoder.features
    lost = points_lost(with_points(model, scale), model.encoder.encode(cells))
    worst = np.argsort(-lost, axis=1, kind="stable")[:, :n]
    rows, places = np.nonzero(np.take_along_axis(lost, worst, axis=1))
    wordings, values, lines = {own.feature: own for own in scale.wordings}, cells.to_numpy(object), []
    for row, feature in zip(rows.tolist(), worst[rows, places].tolist(), strict=True):
        name, value = features[feature], values[row, feature]
        wording = wordings.get(name) or ReasonWording(name)
        text = wording.text or f"{name} is {'missing' if pd.isna(value) else level_text(value)}"
        lines.append((row, name, lost[row, feature], text, wording.code))
    return pd.DataFrame(lines, columns=list(_COLUMNS)).astype(_COLUMNS)


def adverse_columns(model: ClauseSet, rows: pd.DataFrame, n: int) -> dict[str, list[str]]:
    """`adverse_1` onward, for a scored file. A reason's code comes before it."""
    columns = [[""] * len(rows) for _ in range(n)]
    found = adverse_reasons(model, rows, n)
    places = found.groupby("row").cumcount().tolist()
    for place, (row, _, lost, text, code) in zip(places, found.to_numpy().tolist(), strict=True):
        columns[place][row] = f"{code}{': ' if code else ''}{text} ({lost} points lost)"
    return {f"adverse_{place}": column for place, column in enumerate(columns, start=1)}
