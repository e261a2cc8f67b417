"""A drop zone that posts a file's raw bytes. `dcc.Upload` would hold many copies of it in memory."""

from urllib.parse import urlencode

from dash import dcc, html
from dash.development.base_component import Component

from clauselens_dashboard.shell.blocks import attributes


def drop_zone(name: str, address: str, title: str, hint: str = "") -> Component:
    """Posts a dropped or chosen file to `address`, with `name=FILE` added to its query.

    The zone shows the progress and any refusal. On success the store `NAME-result` gets
    `{"file": its name, "answer": the server's JSON}`. `NAME-refusal` gets the same on a refusal.
    """
    parts = [
        html.Span(className="file-input"),  # Dash has no such component, so upload.js puts one here
        html.Span(className="drop-mark"),
        html.Strong(title),
        html.Span(hint, className="muted"),
        html.Progress(id=f"{name}-progress", max=1, hidden=True),
        html.Span(id=f"{name}-status", role="status"),
        dcc.Store(id=f"{name}-result"),
        dcc.Store(id=f"{name}-refusal"),
    ]
    return html.Label(parts, id=name, className="drop-zone", **attributes(data_upload=address))


def send_again(name: str, label: str, **query: str) -> Component:
    """A button that posts the zone's last file once more, with these changes to its query."""
    marks = attributes(data_send_again=name, data_query=urlencode(query))
    return html.Button(label, className="text-button", **marks)
