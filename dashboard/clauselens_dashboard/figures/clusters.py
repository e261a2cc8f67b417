"""The rows as points, in three dimensions or two."""

from typing import Literal, NamedTuple

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.evaluate.slices import natural_order
from clauselens.model.target import Target
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, floats
from clauselens_dashboard.palette import (
    GRID,
    INK,
    NEUTRAL,
    SERIES,
    SURFACE,
    WRONG,
    class_colours,
    series_colour,
)
from clauselens_dashboard.text import escape, shorten, shorten_all
from clauselens_server.views.clusters import Cloud
from clauselens_server.views.outcomes import class_names

Colouring = Literal["class", "feature", "error"]

SLATE = "#7d8799"  # WebGL cannot follow the theme, and this shows on both
LEGEND_ENTRIES = 12
MANY_POINTS = 600  # fewer have room to be drawn larger
NAME_LENGTH = 21
# The rows' contributions vary most along x and y, so the camera looks nearly along z.
FACING = {
    "camera": {"eye": {"x": 0.12, "y": 0.12, "z": 1.45}, "up": {"x": 0, "y": 1, "z": 0}},
    "aspectmode": "manual",
    "aspectratio": {"x": 1.7, "y": 1, "z": 0.4},  # the page widens x to the shape of its panel
}
LOW_TO_HIGH = [[0, SERIES[0]], [0.5, "#b4b9c4"], [1, SERIES[1]]]


class Layer(NamedTuple):
    name: str
    inside: Bools
    marker: Part


def clusters_figure(
    cloud: Cloud,
    target: Target,
    colouring: Colouring = "class",
    row: int | None = None,
    group: Ints | None = None,
) -> Figure:
    """`row` is pointed at, and the rows outside `group` fade. Both are row numbers."""
    solid = cloud.points.shape[1] == 3
    kept = np.ones(len(cloud.points), bool) if group is None else np.isin(cloud.outcomes.numbers, group)
    size = (3.2 if solid else 5.5) * (1.4 if len(cloud.points) < MANY_POINTS else 1)
    dot: Part = {"size": size, "opacity": 1 if solid else 0.8, "line": {"width": 0}}
    if solid and len(cloud.points) >= MANY_POINTS:
        dot |= {"symbol": "square", "size": 0.7 * size}  # WebGL draws it twice as fast as a disc
    faded = Layer("outside the group", ~kept, {"color": NEUTRAL, "size": size * 0.7, "opacity": 0.25})
    layers = [layer for layer in [faded, *_layers(cloud, target, colouring, kept)] if layer.inside.any()]
    traces = [_points(cloud, layer.inside, dot | layer.marker, layer.name) for layer in layers]
    labels = _labels(cloud) + [_pointer(point, row) for point in cloud.points[cloud.outcomes.numbers == row]]
    if cloud.centres is not None and not cloud.is_described:
        traces.insert(0, _spokes(cloud.centres))
    legend = {
        "orientation": "h",
        "x": 0,
        "y": 0,
        "yanchor": "top",
        "itemsizing": "constant",
        "font": {"color": INK},
    }
    return figure(
        traces,
        chooses="row",
        showlegend=len(layers) <= LEGEND_ENTRIES,
        legend=legend,
        margin={"l": 0, "r": 0, "t": 0 if solid else 22, "b": 0},
        uirevision=colouring,
        # Plotly keeps a lasso's outline, and its dimming of the other points, until these change.
        selectionrevision=int(kept.sum()),
        editrevision=int(kept.sum()),
        **_space(cloud, labels) if solid else _plane(cloud, labels),
    )


def _layers(cloud: Cloud, target: Target, colouring: Colouring, kept: Bools) -> list[Layer]:
    seen = cloud.outcomes
    if colouring == "feature":
        return [
            Layer("no strong feature", kept & (cloud.slots < 0), {"color": NEUTRAL}),
            *(
                Layer(name, kept & (cloud.slots == slot), {"color": series_colour(slot + 2)})
                for slot, name in enumerate(cloud.centroids)
            ),
        ]
    unlabelled, kept = Layer("no label", kept & ~seen.labelled, {"color": NEUTRAL}), kept & seen.labelled
    if target.is_regression:
        values = seen.truth if colouring == "class" else seen.predicted - seen.truth
        if seen.exposure is not None:  # one row's rate is mostly chance, so it shows its total
            values = values * seen.exposure
        name = (target.event or target.name) if colouring == "class" else "predicted less true"
        return [unlabelled, Layer(name, kept, _gradient(values[kept], name, centred=colouring == "error"))]
    if colouring == "error":
        right = Layer("right", kept & ~seen.wrong, {"color": NEUTRAL, "opacity": 0.45})
        return [unlabelled, right, Layer("wrong", kept & seen.wrong, {"color": WRONG})]
    names, colours = class_names(target), class_colours(target)
    classes = [Layer(names[k], kept & (seen.truth == k), {"color": colours[k]}) for k in natural_order(names)]
    return [unlabelled, *classes, Layer("a new class", kept & (seen.truth < 0), {"color": SLATE})]


def _gradient(values: Floats, name: str, centred: bool) -> Part:
    low, high = np.quantile(values, [0.02, 0.98]).tolist() if len(values) else (0.0, 1.0)
    reach = max(-low, high)
    bar = {
        "thickness": 8,
        "len": 0.45,
        "outlinewidth": 0,
        "title": {"text": escape(shorten(name)), "side": "right"},
    }
    limits = {"cmin": -reach, "cmax": reach} if centred else {"cmin": low, "cmax": high}
    return {"color": floats(values), "colorscale": LOW_TO_HIGH, "colorbar": bar} | limits


def _points(cloud: Cloud, inside: Bools, marker: Part, name: str) -> Part:
    return _coordinates(cloud.points[inside]) | {
        "name": escape(shorten(name, NAME_LENGTH)),
        "customdata": cloud.outcomes.numbers[inside].tolist(),
        "hovertemplate": f"Row %{{customdata}}<br>{escape(name)}<extra></extra>",
        "marker": marker,
        "showlegend": "colorbar" not in marker,
    }


def _spokes(centres: Floats) -> Part:
    """A line from the middle to each centroid, which gives the eye its depth."""
    ends = np.stack([np.full_like(centres, 0.5), centres], axis=1).reshape(-1, centres.shape[1])
    solid = centres.shape[1] == 3
    return _coordinates(ends) | {
        "mode": "lines+markers",
        "line": {"color": NEUTRAL if solid else GRID, "width": 1},
        "marker": {"symbol": "diamond", "size": [0, 7] * len(centres), "color": SLATE, "line": {"width": 0}},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _coordinates(points: Floats) -> Part:
    coordinates = {name: floats(values) for name, values in zip("xyz", points.T, strict=False)}
    return {"type": "scatter3d" if len(coordinates) == 3 else "scatter", "mode": "markers"} | coordinates


def _labels(cloud: Cloud) -> list[Part]:
    """The centroids' names. A click on one chooses the group in its `name`."""
    if cloud.centres is None:
        return []
    style = {"showarrow": False, "yshift": 15, "captureevents": True, "bgcolor": SURFACE, "bordercolor": GRID}
    return [
        dict(zip("xyz", centre, strict=False))
        | style
        | {
            "text": escape(short),
            "name": group,
            "font": {"color": INK},
            "opacity": 0.9,
            "borderpad": 2,
        }
        # Only where it is needed: a label that is redrawn under the mouse leaves its hover behind.
        | ({"hovertext": escape(name)} if short != name else {})
        for name, short, group, centre in zip(
            cloud.centroids,
            shorten_all(cloud.centroids, NAME_LENGTH),
            cloud.groups,
            cloud.centres.tolist(),
            strict=True,
        )
    ]


def _pointer(point: Floats, row: int | None) -> Part:
    """An annotation stays in front, where a marker would be lost among the points."""
    arrow = {"ax": 34, "ay": 34, "arrowhead": 2, "arrowcolor": INK, "arrowwidth": 1.5, "standoff": 2}
    label = {"text": f"Row {row}", "bgcolor": INK, "borderpad": 3, "font": {"color": SURFACE}}
    return dict(zip("xyz", point.tolist(), strict=False)) | arrow | label


def _extent(cloud: Cloud, margin: float) -> Part:
    """Around centroids the axes hold still, so that only the points move."""
    if cloud.centres is None:
        return {}
    reach = np.ceil(max(np.abs(cloud.points - 0.5).max() - 0.5, 0) * 4) / 4 + 0.5 + margin
    return {"range": [0.5 - reach, 0.5 + reach]}


def _span(places: Floats) -> Part:
    """As wide as the points, in steps so that it seldom moves, with room for the labels."""
    low, high = np.floor(places.min() * 20) / 20, np.ceil(places.max() * 20) / 20
    return {"range": [float(low) - 0.03, float(high) + 0.06]}


def _space(cloud: Cloud, labels: list[Part]) -> Part:
    # Without the type, plotly tries every coordinate as a date.
    walls = {"type": "linear", "visible": False, "showspikes": False} | _extent(cloud, 0.03)
    away = 1.0 if cloud.centres is not None else 1.2
    scene = {
        "xaxis": walls,
        "yaxis": walls,
        "zaxis": walls,
        "aspectmode": "cube",
        "dragmode": "orbit",  # the only mode in which a drag survives new frames
        "camera": {"eye": {"x": 1.05 * away, "y": 0.8 * away, "z": 0.42 * away}},
        "annotations": labels,
    }
    if cloud.is_described:
        scene |= FACING | {
            f"{name}axis": walls | _span(own) for name, own in zip("xy", cloud.points.T, strict=False)
        }
    return {"scene": scene, "dragmode": "orbit"}


def _plane(cloud: Cloud, labels: list[Part]) -> Part:
    hidden = axis(visible=False, fixedrange=False, **_extent(cloud, 0.12))
    return {
        "xaxis": hidden | (_span(cloud.points[:, 0]) if cloud.is_described else {}),
        "yaxis": hidden | (_span(cloud.points[:, 1]) if cloud.is_described else {}),
        "dragmode": "lasso",
        "annotations": labels,
        "selections": [],
    }
