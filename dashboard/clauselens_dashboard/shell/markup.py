"""Dash's plain components as tags, so that the report and a `Holder` can reuse the page's blocks."""

import re

from dash.development.base_component import Component
from markupsafe import Markup, escape

from clauselens.explain.page.tags import tag
from clauselens_dashboard.shell.blocks import Children


def markup(children: Children) -> Markup:
    if isinstance(children, list | tuple):
        return Markup().join(map(markup, children))
    if not isinstance(children, Component):
        return Markup() if children is None else escape(children)
    described = children.to_plotly_json()
    if described["namespace"] != "dash_html_components":
        raise TypeError(f"{described['type']} needs Dash to draw it.")
    attributes = described["props"]
    classes, inside = attributes.pop("className", ""), markup(attributes.pop("children", None))
    attributes["for"] = attributes.pop("htmlFor", None)
    if style := attributes.get("style"):
        names = [re.sub("(?=[A-Z])", "-", name).lower() for name in style]
        attributes["style"] = ";".join(map("{}:{}".format, names, style.values()))
    return tag(described["type"].lower(), classes, inside, **attributes)
