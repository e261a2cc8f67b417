"""The dashboard's plain HTML components as text, for the report and for a `Holder`."""

import re
from html import escape

from dash.development.base_component import Component

from clauselens_dashboard.shell.blocks import Children

_RENAMED = {"className": "class", "htmlFor": "for"}


class Html(str):
    """Text that is HTML already, made by code that has escaped every name in it."""


def markup(children: Children) -> str:
    """Every piece of text is escaped, so a user's names cannot become tags."""
    if isinstance(children, list | tuple):
        return "".join(map(markup, children))
    if isinstance(children, Html):
        return children
    if not isinstance(children, Component):
        return "" if children is None else escape(str(children))
    described = children.to_plotly_json()
    if described["namespace"] != "dash_html_components":
        raise TypeError(f"{described['type']} needs Dash to draw it.")
    tag, properties = described["type"].lower(), described["props"]
    inside = markup(properties.pop("children", None))
    given = (
        _attribute(name, value)
        for name, value in properties.items()
        if value is not None and value is not False
    )
    return f"<{tag}{''.join(given)}>{inside}</{tag}>"


def _attribute(name: str, value: object) -> str:
    if isinstance(value, dict):
        value = ";".join(re.sub("(?=[A-Z])", "-", key).lower() + f":{item}" for key, item in value.items())
    return f' {_RENAMED.get(name, name)}="{escape(str(value))}"'
