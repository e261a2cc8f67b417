"""The whole scorecard: its curves, its size and its rules. Printed, the page is this alone."""

from dash import html
from dash.development.base_component import Component

from clauselens.explain.page.curves import curve_cards
from clauselens.explain.page.rules import rule_list
from clauselens.explain.page.sheet import Sheet, styled
from clauselens.explain.page.tags import Content, tag
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.run.controls import print_button
from clauselens_dashboard.run.model import size
from clauselens_dashboard.run.model.slots import LiveSlots
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.components import Holder
from clauselens_server.views.ranges import seen_rows
from clauselens_server.views.scorecard import scorecard_of

MANY_CLASSES = (
    " Each class has its own scorecard: choose another under Class, at the top. No direction is offered, as "
    "a class's chance also depends on the others' sums, so that no curve could make it only rise."
)


def layout(viewer: Viewer) -> Component:
    title = html.H2(f"Scorecard for {viewer.run.learnt}, from {viewer.run.name}", className="on-paper")
    curves = panel(
        "model-curves",
        "Curves",
        "What does each column add on its own? The strongest come first.",
        Holder(id="model-curves"),
        controls=print_button(),
    )
    rules = panel(
        "model-rules",
        "Rules",
        ["What do the curves miss?", html.Span(" Click a rule to see its rows.", className="on-screen")],
        Holder(id="model-rules"),
    )
    return html.Div([title, curves, size.layout(), rules], className="stack printable model-view")


def paint_curves(viewer: Viewer) -> Props:
    sheet = _sheet(viewer)
    hint = tag("span", "on-screen", MANY_CLASSES) if sheet.model.target.n_scores > 1 else None
    lead = tag("p", "sc-lead", sheet.how_to_read(), hint)
    content = _coloured(sheet, lead, curve_cards(sheet))
    return {"model-curves": {"markup": content}} | _title("model-curves", "Curves", sheet)


def paint_rules(viewer: Viewer) -> Props:
    sheet = _sheet(viewer)
    content = _coloured(sheet, rule_list(sheet))
    return {"model-rules": {"markup": content}} | _title("model-rules", "Rules", sheet)


def _sheet(viewer: Viewer) -> Sheet:
    """Of the chosen class. Two classes share one scorecard, which speaks of the second."""
    model = scorecard_of(viewer.model)
    scored = model.target.task.scored_outputs
    output = viewer.output if viewer.output in scored else scored[0]
    return Sheet(model, output, LiveSlots(viewer, model), seen_rows(viewer.rows, model, output, None, None))


def _coloured(sheet: Sheet, *contents: Content) -> str:
    up, down = push_colours(sheet.model.target, sheet.output)
    return styled(*contents, style=f"--up:{up};--down:{down}")


def _title(name: str, words: str, sheet: Sheet) -> Props:
    return {f"{name}-title": {"children": words + sheet.wording.for_output}}


PAINTERS = [Painter("model-curves", paint_curves), size.PAINTER, Painter("model-rules", paint_rules)]
SECTION = Section("clauses", layout, PAINTERS)
"""It takes the place of the list of clauses, and so has its key."""
