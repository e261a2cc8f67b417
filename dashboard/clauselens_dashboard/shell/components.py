"""Our own two components, which a painter fills without going through Dash's store. See assets/painted.js.

Each change to that store is offered to every component on the page, which is too slow for several frames a
second. And `dcc.Graph` draws twice as a page opens, and does not say when it has drawn.
"""

from typing import Any

from dash.development.base_component import Component


class _Painted(Component):
    _namespace = "lens"

    def __init__(self, **properties: Any) -> None:
        self._prop_names = ["id", "className", "style", "figure"]
        self._valid_wildcard_attributes = []
        super().__init__(**properties)  # type: ignore[no-untyped-call]


class Graph(_Painted):
    """A plotly `figure` that fills its box."""

    _type = "Graph"


class Holder(_Painted):
    """An element whose `markup` goes in as it is. Users' text in it must be escaped already."""

    _type = "Holder"
