"""From an address to its page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode

from dash import Dash, Input, Output, dcc, get_relative_path, set_props
from dash.development.base_component import Component
from starlette.routing import compile_path

from clauselens.errors import ClauseLensError
from clauselens_dashboard.shell.blocks import state
from clauselens_dashboard.shell.callbacks import callback
from clauselens_server.workspace import Workspace

Query = Mapping[str, str | list[str]]
"""The part of an address after the question mark. A repeated key has a list."""


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    parts: Mapping[str, str]
    """What stood in the braces of the page's path."""
    query: Query


@dataclass(frozen=True)
class Page:
    path: str
    """Such as `/runs/{run_id}`."""
    layout: Callable[[Visit], Component]
    """Runs in a thread. A `ClauseLensError` becomes the page's error state."""


def link(path: str, **query: object) -> str:
    """The address at which the browser finds a path of this server, which may stand under a prefix."""
    given = {key: value for key, value in query.items() if value is not None}
    return str(get_relative_path(path)) + (f"?{urlencode(given, doseq=True)}" if given else "")


def navigate(path: str, **query: object) -> None:
    """From a callback: go to another page."""
    set_props("destination", {"data": link(path, **query)})


def read_query(search: str) -> Query:
    lists = parse_qs(search.removeprefix("?"), keep_blank_values=True)
    return {key: values[0] if len(values) == 1 else values for key, values in lists.items()}


def route(app: Dash, workspace: Workspace, pages: Sequence[Page]) -> None:
    app.clientside_callback("address => lens.navigate(address)", Input("destination", "data"))

    @callback(app, Output("content", "children"), Input("address", "data"))
    def show(address: dict[str, str]) -> Component:
        path = address["path"].removeprefix(workspace.settings.root_path).rstrip("/") or "/"
        for page in pages:
            if found := compile_path(page.path)[0].match(path):
                try:
                    return page.layout(Visit(workspace, found.groupdict(), read_query(address["search"])))
                except ClauseLensError as error:
                    return _dead_end("This page cannot be shown", str(error))
        return _dead_end("There is no such page", "The link may be mistyped.")


def _dead_end(title: str, reason: str) -> Component:
    return state(title, reason, dcc.Link("Go to your runs", href=link("/")), kind="error")
