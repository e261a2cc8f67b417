"""The building blocks of every page. Their looks are in assets/shell.css."""

from collections.abc import Sequence
from typing import Any, Literal

import dash_ag_grid as dag
from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.figures.base import Figure
from clauselens_dashboard.shell.components import Graph

Children = Any
"""Whatever Dash takes as children: a component, text, None, or a list of those."""


def attributes(**values: str) -> dict[str, Any]:
    """`aria_label="x"` as the `aria-label` that a component takes through `**`."""
    return {name.replace("_", "-"): value for name, value in values.items()}


def page(title: str, subtitle: Children, *children: Children, actions: Children = None) -> Component:
    """A centred column under a heading."""
    heading = html.Div([html.H1(title), html.P(subtitle, className="muted")])
    top = html.Div([heading, html.Div(actions, className="controls")], className="page-heading")
    return html.Div([top, *children], className="page")


def panel(
    name: str, title: Children, subtitle: Children, *body: Children, controls: Children = None
) -> Component:
    """A card whose subtitle says which question it answers.

    Its parts have the ids `NAME-panel`, `NAME-title`, `NAME-subtitle` and `NAME-note`. The note covers the
    body while it has children.
    """
    heading = [
        html.H2(title, id=f"{name}-title"),
        html.Div(controls, className="controls"),
        html.P(subtitle, id=f"{name}-subtitle", className="subtitle"),
    ]
    note = html.Div(id=f"{name}-note", className="panel-note")
    parts = [html.Div(heading, className="panel-heading"), html.Div([*body, note], className="panel-body")]
    return html.Section(parts, id=f"{name}-panel", className="panel")


def graph(name: str, figure: Figure | None = None, height: int | None = None) -> Component:
    """A plot that fills its panel, or has this height in pixels."""
    style = {"height": height, "flex": "none"} if height else {}
    return Graph(id=name, figure=figure, style=style)


def grid(name: str, columns: Sequence[dict[str, Any]], height: int = 400, **properties: Any) -> Component:
    """A table that follows the theme. Use positions as fields: ag-grid reads a dot in one as a path."""
    options: dict[str, Any] = {
        "rowHeight": 30,
        "headerHeight": 32,
        "animateRows": False,
        "enableCellTextSelection": True,
    }
    # Arrow keys move among the cells. If Tab did too, it would take a press for each to get past the table.
    options |= {name: {"function": "false"} for name in ("tabToNextCell", "tabToNextHeader")}
    options |= properties.pop("dashGridOptions", {})
    table: Component = dag.AgGrid(
        id=name,
        columnDefs=columns,
        dashGridOptions=options,
        style={"height": height},
        className="grid",
        **properties,
    )
    return table


def state(
    title: str,
    text: Children = None,
    action: Children = None,
    kind: Literal["empty", "busy", "error"] = "empty",
) -> Component:
    """Stands in for content: says why there is none, and what to do next."""
    parts = [html.Span(className="state-mark"), html.Strong(title), html.P(text) if text else None, action]
    return html.Div(parts, className=f"state state-{kind}", role="alert" if kind == "error" else "status")


def notice(
    text: Children, kind: Literal["info", "warning", "error"] = "info", action: Children = None
) -> Component:
    """One line that needs attention, with its remedy at the end."""
    role = "alert" if kind == "error" else "status"
    return html.Div([html.Span(text), action], className=f"notice notice-{kind}", role=role)


def stat(label: str, value: str, remark: str = "") -> Component:
    """A headline figure."""
    figure = [html.Strong(value), html.Span(remark, className="muted")]
    return html.Div([html.Span(label, className="stat-label"), html.Div(figure)], className="stat")


def swatch(colour: str) -> Component:
    return html.Span(className="swatch", style={"background": colour})


def clipped(text: object) -> Component:
    """A name that is cut to the room it has, with the whole on hover."""
    return html.Span(str(text), title=str(text), className="clipped")


def table(
    headings: Sequence[Children], rows: Sequence[Sequence[Children]], numeric: Sequence[int] = ()
) -> Component:
    """A short plain table. The columns at the `numeric` positions are set to the right."""
    kinds = ["numeric" if position in numeric else "" for position in range(len(headings))]
    head = html.Tr([html.Th(text, className=kind) for text, kind in zip(headings, kinds, strict=True)])
    body = [
        html.Tr([html.Td(text, className=kind) for text, kind in zip(row, kinds, strict=True)])
        for row in rows
    ]
    return html.Table([html.Thead(head), html.Tbody(body)], className="plain")
