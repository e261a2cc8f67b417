"""The size slider, under a plot of the loss at each number of rules."""

import json

from dash import Dash, Input, State, dcc
from dash.development.base_component import Component
from markupsafe import Markup

from clauselens.explain.page.tags import Content, tag
from clauselens_dashboard import text
from clauselens_dashboard.run.model import raw
from clauselens_dashboard.run.newest import SHOWN
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.components import Holder
from clauselens_server.views import scorecard
from clauselens_server.views.scorecard import CountedSize
from clauselens_server.workspace import Workspace

LEAST_SPAN = 0.03  # of the lowest loss: stretched over the whole plot, mere chance would look like a gain
LABELLED_SIZES = 10  # more would run together on a phone


def layout() -> Component:
    question = "How many rules are worth reading? Every view, prediction and export follows the size chosen."
    return panel("size", "Size", question, Holder(id="size"), dcc.Store(id="size-asked"))


def paint(viewer: Viewer) -> Props:
    model, moment = scorecard.scorecard_of(viewer.model), viewer.scene.moment
    sizes, n_rules = scorecard.counted_sizes(model), model.size_rules[model.with_all_sizes().card.size]
    if viewer.run.state.wants_worker and moment.fraction < 1:
        return _only_words("The sizes are measured when training ends.")
    if len(sizes) == 1:
        return _only_words("No rule was found that adds to the curves, so there is one size.")

    loss_name = model.target.wording().loss
    readings = [_reading(size, sizes, loss_name) for size in sizes]
    if model.edits:
        readings = [f"{reading} (counted and measured without your edits)" for reading in readings]
    place = [size.rules for size in sizes].index(n_rules)
    is_newest = moment.seq == viewer.run.moment
    slider = tag(
        "input",
        type="range",
        min="0",
        max=str(len(sizes) - 1),
        value=str(place),
        disabled=not is_newest,
        aria_label="Number of rules",
        aria_valuetext=readings[place],
        data_key="size",
        data_rules=json.dumps([size.rules for size in sizes]),
        data_readings=json.dumps(readings),
    )
    words = tag("div", "size-words", tag("output", "", readings[place]), _whose_choice(viewer, is_newest))
    chart = tag("div", "size-chart", _losses(sizes, place), slider, _ticks(sizes))
    return {"size": {"markup": tag("div", "size", chart, words)}}


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input("size-asked", "data"), State("run-id", "data"), SHOWN)
    def resize(asked: dict[str, int | None] | None, run_id: str, at: int | None) -> None:
        if asked:
            workspace.runs.resize(run_id, asked["rules"], at)


def _only_words(words: str) -> Props:
    return {"size": {"markup": tag("p", "muted", words)}}


def _reading(size: CountedSize, sizes: list[CountedSize], loss_name: str) -> str:
    rules = text.count(size.distinct, "rule") if size.rules else "Curves alone"
    if size.distinct < size.rules:
        rules += f", with {size.rules:,} weights"
    if size.loss is None:
        return rules
    least = min(other.loss for other in sizes if other.loss is not None)
    words = f"{rules}: {loss_name} {text.number(size.loss, 4)} on rows set aside"
    if size.loss == least or not least:
        return words + (", the lowest" if size.loss == least else "")
    return f"{words}, {text.percent(size.loss / least - 1, 1)} above the lowest"


def _whose_choice(viewer: Viewer, is_newest: bool) -> Content:
    if not is_newest:
        return raw.chooser_tag("Go to the newest moment to choose a size", at=None)
    if viewer.run.chosen.rules is None:
        return tag("span", "muted", "The model chose this size.")
    return tag("button", "text-button", "Let the model choose again", data_key="size", data_own_size=True)


def _losses(sizes: list[CountedSize], chosen: int) -> Content:
    """A dot for each size, above its place on the slider. Lower is better."""
    losses = [size.loss for size in sizes if size.loss is not None]
    if len(losses) < len(sizes):
        return None
    least = min(losses)
    most = max(*losses, least * (1 + LEAST_SPAN))
    xs = [100 * place / (len(sizes) - 1) for place in range(len(sizes))]
    ys = [100 * (most - loss) / (most - least or 1) for loss in losses]
    lines, marks = [], []
    for place in range(len(sizes)):
        x, y = f"{xs[place]:.1f}%", f"{ys[place]:.1f}%"
        if place:
            lines.append(tag("line", x1=f"{xs[place - 1]:.1f}%", y1=f"{ys[place - 1]:.1f}%", x2=x, y2=y))
        marks.append(tag("circle", "chosen" if place == chosen else "", cx=x, cy=y))
    for y, loss in (("0%", most), ("100%", least)):
        marks.append(tag("text", "", text.number(loss, 4), x="-12", y=y))
    return tag("svg", "size-losses", *lines, *marks, aria_hidden="true")


def _ticks(sizes: list[CountedSize]) -> Markup:
    every = -(-len(sizes) // LABELLED_SIZES)
    labels = [
        tag("span", "", str(sizes[place].distinct), style=f"left:{place / (len(sizes) - 1):.1%}")
        for place in range(0, len(sizes), every)
    ]
    return tag("div", "size-ticks", *labels, aria_hidden="true")


PAINTER = Painter("size", paint)
