"""The weak spots: segments of the judged rows on which the model does clearly worse."""

from dash import html
from dash.development.base_component import Component

from clauselens.evaluate.weak_spots import WeakSpot
from clauselens.model.target import Target
from clauselens_dashboard import text, units
from clauselens_dashboard.run.controls import chooser, scrolling
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, panel, table
from clauselens_server.views.group_names import segment_name
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged
from clauselens_server.views.weak_spots import weak_spots

NONE_FOUND = (
    "No segment of up to three conditions is clearly worse than the rest. Few rows can show only a large gap."
)


def layout(viewer: Viewer) -> Component:
    title = "Weak spots" if viewer.run.imitates is None else "Where it is not faithful"
    return panel("weak-spots", title, None, scrolling(title, html.Div(id="weak-spots")))


def paint(viewer: Viewer) -> Props:
    spots = weak_spots(viewer.rows, viewer.model)
    links = [chooser(f"{spot.rows:,}", group=segment_name(spot.segment), tab="rows") for spot in spots]
    question = f"For which {judged(viewer.rows).words} is it clearly worse than overall?"
    method = "Each segment was found on one half of them, and confirmed on the other."
    target = outcomes(viewer.rows, viewer.model, judged(viewer.rows)).target
    return {
        "weak-spots": {"children": spots_table(spots, target, links)},
        "weak-spots-subtitle": {"children": f"{question} {method}"},
    }


def spots_table(spots: list[WeakSpot], target: Target, counts: list[Children]) -> Component:
    """`counts` stand in the column of rows: numbers, or links."""
    if not spots:
        return html.P(NONE_FOUND, className="muted")
    loss = target.wording().loss
    headings = ["Where", "Rows", loss[0].upper() + loss[1:], "Against all rows"]
    lines = [
        [
            spot.text,
            count,
            text.number(spot.loss),
            f"{spot.loss / spot.overall:.1f} times their {text.number(spot.overall)}",
        ]
        for spot, count in zip(spots, counts, strict=True)
    ]
    if spots[0].observed is not None:
        headings += [f"Predicted {units.outcome_name(target, 1)}", "True"]
        for line, spot in zip(lines, spots, strict=True):
            line += [units.outcome(target, mean or 0) for mean in (spot.predicted, spot.observed)]
    return table(headings, lines, range(1, len(headings)))


SECTION = Section("weak-spots", layout, [Painter("weak-spots", paint)])
