"""The controls that both checklist views share: which size to show, and printing."""

from collections.abc import Sequence
from typing import Any

from dash import ALL, Dash, Input
from dash.development.base_component import Component

from clauselens.model.checklist import Checklist
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import options, select
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_server.views.checklist import ChecklistPoint

KEY = "size"


class ChecklistSizeChoices(Choices):
    size: int | None = None


def shown(viewer: Viewer, model: Checklist) -> Checklist:
    """With the rule of the size in the address, if the search has one."""
    size = viewer.choices(ChecklistSizeChoices).size
    return model.picked(size) if size is not None and any(c.size == size for c in model.curve) else model


def size_select() -> Component:
    return select(KEY, "Size of the rule", {}, None, w=150)


def painted_select(points: Sequence[ChecklistPoint], size: int) -> dict[str, Any]:
    labels = {str(p.size): f"{text.count(p.size, 'item')} · {text.percent(p.accuracy, 1)}" for p in points}
    return {"data": options(labels), "value": str(size)}


def wire(app: Dash) -> None:
    printing = "clicks => { if (clicks.some(Boolean)) window.print(); }"
    app.clientside_callback(printing, Input({"prints": ALL}, "n_clicks"), prevent_initial_call=True)
