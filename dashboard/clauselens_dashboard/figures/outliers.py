"""The rows as points around a middle of usual ones. Odd rows lie further out, toward their reasons."""

from collections.abc import Mapping

import numpy as np

from clauselens.arrays import Bools
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, floats
from clauselens_dashboard.palette import GRID, INK, NEUTRAL, SURFACE
from clauselens_dashboard.text import escape, shorten
from clauselens_server.views.outliers import ReasonCloud

_NAMED = 10  # reasons; more labels would hide the points


def reasons_figure(
    cloud: ReasonCloud, colours: Mapping[str, str], chosen: str | None = None, row: int | None = None
) -> Figure:
    """`colours` has every column, in order. The rows of other reasons than the `chosen` one fade."""
    is_solid = cloud.points.shape[1] == 3
    size, features = 4.5 if is_solid else 7, list(colours)
    usual = {"color": NEUTRAL, "size": size * 0.5, "opacity": 0.4}
    traces, labels = [_points(cloud, cloud.reason < 0, usual, "usual")], []
    counts = np.bincount(cloud.reason[cloud.reason >= 0], minlength=len(features))
    commonest = np.argsort(-counts, kind="stable")[:_NAMED]
    for column in np.flatnonzero(counts):
        feature = features[column]
        marker = {
            "color": colours[feature],
            "size": size,
            "opacity": 1 if chosen in (None, feature) else 0.15,
        }
        traces.append(_points(cloud, cloud.reason == column, marker, feature))
        if column in commonest or feature == chosen:
            labels.append(_label(cloud.directions[column].tolist(), feature, colours[feature]))
    for point in cloud.points[cloud.numbers == row].tolist():
        arrow = {"ax": 34, "ay": 34, "arrowhead": 2, "arrowcolor": INK, "arrowwidth": 1.5, "standoff": 2}
        words = {"text": f"Row {row}", "bgcolor": INK, "borderpad": 3, "font": {"color": SURFACE}}
        labels.append(dict(zip("xyz", point, strict=False)) | arrow | words)
    frame = _space(labels) if is_solid else _plane(labels)
    return figure(traces, chooses="row", margin=dict.fromkeys("lrtb", 0), uirevision="reasons", **frame)


def _points(cloud: ReasonCloud, inside: Bools, marker: Part, name: str) -> Part:
    coordinates = {
        along: floats(values) for along, values in zip("xyz", cloud.points[inside].T, strict=False)
    }
    return coordinates | {
        "type": "scatter3d" if len(coordinates) == 3 else "scatter",
        "mode": "markers",
        "name": escape(shorten(name)),
        "customdata": cloud.numbers[inside].tolist(),
        "hovertemplate": f"Row %{{customdata}}<br>{escape(name)}<extra></extra>",
        "marker": marker | {"line": {"width": 0}},
    }


def _label(direction: list[float], feature: str, colour: str) -> Part:
    style = {"showarrow": False, "bgcolor": SURFACE, "bordercolor": colour, "borderpad": 2, "opacity": 0.9}
    place = dict(zip("xyz", direction, strict=False))
    return place | style | {"text": escape(shorten(feature)), "font": {"color": INK}}


def _space(labels: list[Part]) -> Part:
    walls = {"visible": False, "showspikes": False, "range": [-1.02, 1.02]}
    scene = {f"{name}axis": walls for name in "xyz"} | {
        "aspectmode": "cube",
        "dragmode": "orbit",  # the only mode in which a drag survives new frames
        "camera": {"eye": {"x": 1.0, "y": 0.78, "z": 0.4}},
        "annotations": labels,
    }
    return {"scene": scene, "dragmode": "orbit"}


def _plane(labels: list[Part]) -> Part:
    hidden = axis(visible=False, range=[-1.25, 1.25])
    cutoff = {"type": "circle", "x0": -0.5, "y0": -0.5, "x1": 0.5, "y1": 0.5, "line": {"color": GRID}}
    return {"xaxis": hidden, "yaxis": hidden, "annotations": labels, "shapes": [cutoff]}
