"""The first screen: the gallery of patterns, the importance maps and the rows as points."""

from dash import Dash, html
from dash.development.base_component import Component
from fastapi import Response
from pydantic import Field

from clauselens.evaluate.slices import natural_order
from clauselens_dashboard import text
from clauselens_dashboard.convolution import parts
from clauselens_dashboard.convolution.drawing import artist_of, as_png
from clauselens_dashboard.figures.clusters import Colouring, clusters_figure
from clauselens_dashboard.run import curve
from clauselens_dashboard.run.clusters import ClusterChoices
from clauselens_dashboard.run.controls import chooser, more_button, painted_choice, scrolling, select, switch
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.predictions import named_class
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import graph, panel
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_dashboard.shell.routing import link
from clauselens_server.views import patterns
from clauselens_server.views.outcomes import class_names
from clauselens_server.workspace import Workspace

_CARDS = 36  # in the gallery, shared among its classes
_FEWEST_CARDS = 4  # of a class


class GalleryChoices(Choices):
    pattern: int | None = Field(None, ge=0)
    classes: int = Field(12, ge=1)


def layout(viewer: Viewer) -> Component:
    choices = viewer.choices(ClusterChoices)
    controls = [
        select(
            "colour",
            "Colour of the points",
            {"class": "By class", "error": "By error"},
            choices.colour,
            w=104,
        ),
        switch("space", "Dimensions", {"3d": "3D", "2d": "2D"}, choices.space),
    ]
    panels = [
        panel("gallery", "Patterns", None, scrolling("Patterns", Holder(id="gallery"))),
        panel("maps", "Importance", parts.MAPS_WORDS, scrolling("Importance maps", Holder(id="maps"))),
        panel("clusters", "Clusters", None, graph("clusters"), controls=controls),
        curve.layout(viewer),
    ]
    return html.Div(panels, className="live live-patterns")


def _outputs(viewer: Viewer) -> tuple[list[int], Component | None]:
    """The chosen class, or else the first so many, with a button for more."""
    names = class_names(viewer.model.target)
    if len(names) > 2 and viewer.selection.output in names:
        return [viewer.output], None
    shown = natural_order(names)[: viewer.choices(GalleryChoices).classes]
    return shown, more_button("classes", len(shown), len(names))


def paint_gallery(viewer: Viewer) -> Props:
    rows, model, (outputs, more) = viewer.rows, patterns.pattern_set(viewer.model), _outputs(viewer)
    chosen, size = viewer.choices(GalleryChoices).pattern, max(_CARDS // len(outputs), _FEWEST_CARDS)
    uses = {output: patterns.gallery(rows, model, output, size) for output in outputs}
    numbers = [use.examples[0] for own in uses.values() for use in own if use.examples]
    examples = dict(zip(numbers, patterns.row_values(rows, model, numbers), strict=True))
    shelves = []
    for output, own in uses.items():
        cards = [
            chooser(
                parts.pattern_card(model, use, examples[use.examples[0]] if use.examples else None),
                "card-button chosen" if use.pattern.number == chosen else "card-button",
                pattern=use.pattern.number,
                row=None,
            )
            for use in own
        ]
        shelf = html.Div(
            cards or html.P("No pattern sets it apart yet.", className="muted"), className="shelf"
        )
        shelves += [html.H3(named_class(model.target, output)), shelf]
    question = f"{parts.GALLERY_WORDS} Click one."
    return {"gallery": {"markup": markup([*shelves, more])}, "gallery-subtitle": {"children": question}}


def paint_maps(viewer: Viewer) -> Props:
    maps = parts.class_maps(viewer.rows, patterns.pattern_set(viewer.model), _outputs(viewer)[0])
    return {"maps": {"markup": markup(maps)}}


def paint_cloud(viewer: Viewer) -> Props:
    choices, rows, model = viewer.choices(ClusterChoices), viewer.rows, patterns.pattern_set(viewer.model)
    solid = choices.space == "3d" and choices.webgl
    cloud = patterns.pattern_cloud(rows, model, 3 if solid else 2)
    group = None if viewer.group is None else rows.table.index.to_numpy()[viewer.group.positions]
    colouring: Colouring = "error" if choices.colour == "error" else "class"
    figure = clusters_figure(cloud, model.target, colouring, viewer.selection.row, group)
    figure["layout"]["meta"]["drawings"] = link(f"/runs/{viewer.run.id}/drawings/")
    shown = text.count(len(cloud.points), "row")
    words = f"Which rows match the same patterns? Point at one of {shown}, or click it."
    return {
        "clusters": {"figure": figure},
        "clusters-subtitle": {"children": words},
        painted_choice("space"): {"value": "3d" if solid else "2d", "disabled": not choices.webgl},
    }


def paint_curve(viewer: Viewer) -> Props:
    remark = "The machine's own votes, until its clauses are weighed anew at the end."
    return curve.paint(viewer) | {"curve-outlook": {"children": remark if viewer.run.dataset_id else ""}}


def wire(app: Dash, workspace: Workspace) -> None:
    def drawing(run_id: str, number: int) -> Response:
        scene = workspace.history.scene(run_id, None, number)
        model = patterns.pattern_set(scene.snapshot.model)
        image = artist_of(model).row(patterns.row_values(scene.rows, model, [number])[0])
        return Response(as_png(image), media_type="image/png")

    app.server.add_api_route("/runs/{run_id}/drawings/{number}", drawing, include_in_schema=False)


PAINTERS = [
    Painter("gallery", paint_gallery),
    Painter("maps", paint_maps),
    Painter("clusters", paint_cloud),
    Painter("curve", paint_curve),
]
