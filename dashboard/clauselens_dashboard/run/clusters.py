"""The clusters panel."""

from typing import Literal

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from clauselens.explain.cluster_words import ClusterDescription
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens_dashboard import units
from clauselens_dashboard.figures.clusters import Colouring, clusters_figure
from clauselens_dashboard.run.controls import as_button, chooser, painted_choice, select, switch
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import Children, graph, panel
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_dashboard.text import count, percent, shorten, shorten_all
from clauselens_server.views.clusters import Cloud, Layout, cloud
from clauselens_server.views.described_clusters import descriptions
from clauselens_server.views.outcomes import class_names, clause_set

LAYOUTS = {
    "contributions": "By their reasons",
    "smooth": "Smooth layout",
    "published": "Published layout",
    "shapley": "PCA of Shapley values",
    "pca": "PCA",
    "contrastive": "Contrastive PCA",
    "tsne": "t-SNE",
}
QUESTIONS = {
    "contributions": "Which rows get their prediction for the same reasons?",
    "shapley": "Which rows get their score in the same way?",
    "pca": "Which rows have similar values, leaving the model aside?",
    "contrastive": "What varies among all rows, and not among {}?",
    "tsne": "Which rows are neighbours by their values?",
}


class ClusterChoices(Choices):
    layout: Layout = "contributions"
    colour: Colouring = "class"
    space: Literal["2d", "3d"] = "3d"
    webgl: bool = True


def layout(viewer: Viewer) -> Component:
    choices = viewer.choices(ClusterChoices)
    truth = viewer.run.predicts.wording().by_truth
    colours = {"class": truth, "feature": "By cluster", "error": "By error"}
    others = [
        select("layout", "Layout of the points", LAYOUTS, choices.layout, w=190),
        select("colour", "Colour of the points", colours, choices.colour, w=190),
    ]
    fold = html.Details(
        [html.Summary("Other views"), html.Div(others, className="stack")], className="other-views"
    )
    controls = [fold, switch("space", "Dimensions", {"3d": "3D", "2d": "2D"}, choices.space)]
    button = dmc.PopoverTarget(html.Span("Select a cluster"), boxWrapperProps=as_button("text-button"))
    choices = dmc.PopoverDropdown(Holder(id="centroids", className="stack"))
    picker = dmc.Popover(
        [button, choices],
        trapFocus=True,
        returnFocus=True,
        position="top-end",
        shadow="md",
    )
    footer = html.Div(
        [
            html.Span(id="clusters-sample", className="muted"),
            html.Div(picker, id="centroid-picker", hidden=True),
        ],
        className="panel-footer",
    )
    return panel(
        "clusters",
        "Clusters",
        None,
        graph("clusters"),
        Holder(id="cluster-list"),
        footer,
        controls=controls,
    )


def paint(viewer: Viewer) -> Props:
    choices, rows, model = viewer.choices(ClusterChoices), viewer.rows, clause_set(viewer.model)
    solid = choices.space == "3d" and choices.webgl
    found = cloud(rows, model, 3 if solid else 2, choices.layout, viewer.output, viewer.selection.row)
    group = None if viewer.group is None else rows.table.index.to_numpy()[viewer.group.positions]
    background = model.target.wording(viewer.output, shorten).contrast
    question = QUESTIONS.get(choices.layout, "Which rows are decided by the same features?").format(
        background
    )
    total = viewer.run.table_rows + viewer.scene.moment.learnt_rows
    sample = count(total, "row") if len(found.points) >= total else f"{len(found.points):,} of {total:,} rows"
    sentences = None
    if found.is_described:
        sentences, counted = _sentences(viewer, model, found)
        sample += f" plotted. Sizes and outcomes are of the {counted}"
    names = shorten_all(found.centroids, 40)
    centroids = [chooser(name, group=key) for name, key in zip(names, found.groups, strict=True)]
    return {
        "cluster-list": {"markup": markup(sentences)},
        "centroid-picker": {"hidden": found.is_described},
        "clusters": {
            "figure": clusters_figure(found, model.target, choices.colour, viewer.selection.row, group),
        },
        "clusters-subtitle": {"children": f"{question} Click a point{'' if solid else ', or lasso some'}."},
        "clusters-sample": {
            "children": sample + ("" if choices.webgl else ", in 2D as this browser has no WebGL")
        },
        "centroids": {"markup": markup(centroids)},
        painted_choice("space"): {"value": "3d" if solid else "2d", "disabled": not choices.webgl},
    }


def _sentences(viewer: Viewer, model: ClauseSet, found: Cloud) -> tuple[list[Component], str]:
    """A button for each cluster, and which rows its figures are of."""
    target, names = model.target, class_names(model.target)
    output = viewer.output if viewer.selection.output in names else None
    described, counted = descriptions(viewer.rows, model, output)
    buttons = []
    for number, group, cluster in zip(found.centroids, found.groups, described, strict=True):
        parts = cluster_sentence(target, number, cluster, is_alone=len(described) == 1)
        style = "cluster chosen" if group == viewer.selection.group else "cluster"
        buttons.append(chooser(parts, style, group=group))
    return buttons, counted


def cluster_sentence(
    target: Target, number: str, cluster: ClusterDescription, is_alone: bool
) -> list[Component]:
    """Its number, its outcome and size, and the conditions that describe it."""
    mean = units.outcome(target, cluster.observed.mean)
    before, after = target.wording(cluster.output, shorten).observed
    outcome = f"{before.removeprefix('the ').replace(' is ', ' ').capitalize()}{mean}{after}"
    size = f" in {count(cluster.observed.rows, 'row')} ({percent(cluster.share)}): "
    words: list[Children]
    if is_alone:
        words = [html.Strong(outcome), ". No single condition sets a large group apart."]
    else:
        words = [html.Strong(outcome), html.Span(size, className="muted"), *_conditions(cluster.text)]
    return [html.Span(number, className="cluster-number"), html.Span(words)]


def _conditions(sentence: str) -> list[Children]:
    first, *others = sentence.split(" AND ")
    joint = html.Span(" AND ", className="joint")
    return [first, *(part for words in others for part in (joint, words))]


PAINTER = Painter("clusters", paint)
