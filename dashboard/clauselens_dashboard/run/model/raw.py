"""HTML that goes into the page as it is. As thousands of Dash components it would take seconds to draw."""

import json
from xml.etree.ElementTree import Element

from dash import MATCH, Dash, Input, Output, dcc, html
from dash.development.base_component import Component

from clauselens.explain.page.tags import Content, tag
from clauselens_dashboard.run.parts import Props


def holder(name: str) -> Component:
    """An element with this id, for `filled` to fill."""
    return html.Div([html.Div(id=name), dcc.Store(id={"html": name})])


def filled(name: str, markup: str) -> Props:
    """The markup must be made of `tag`s, which escape users' text."""
    return {json.dumps({"html": name}): {"data": {"id": name, "markup": markup}}}


def chooser_tag(content: Content, look: str = "text-button", /, **choices: object) -> Element:
    """A button that sets these keys of the selection. None clears a key."""
    return tag("button", look, content, data_choose=json.dumps(choices))


def wire(app: Dash) -> None:
    app.clientside_callback(
        "content => { if (content) lens.fill(content); return dash_clientside.no_update; }",
        Output({"html": MATCH}, "clear_data"),
        Input({"html": MATCH}, "data"),
    )
