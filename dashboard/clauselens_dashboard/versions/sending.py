"""The Monitor's panel that takes a file of new rows, or of late labels."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, dcc, html
from dash.development.base_component import Component

from clauselens_dashboard.shell.blocks import notice, panel
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import link
from clauselens_dashboard.shell.upload import drop_zone
from clauselens_dashboard.text import count, shorten
from clauselens_server.records.versions import FileReceipt, LabelsReceipt, Version

# In the browser, so that a file dropped just after typing cannot overtake it.
_WITH_KEY = """key => {
  for (const zone of document.querySelectorAll("#sending-panel [data-upload]")) {
    const address = new URL(zone.dataset.upload, location.href);
    address.searchParams.set("key", key ?? "");
    zone.dataset.upload = address.pathname + address.search;
  }
}"""


def layout(version: Version) -> Component:
    path, target = f"/api/versions/{version.id}/file", shorten(version.target, 40)
    key = dmc.TextInput(
        id="row-key",
        label="Key column, such as an ID",
        description="Without one, send the same file again once it has its labels.",
        placeholder="None",
        size="xs",
        persistence=version.id,
    )
    hint = f"The model’s columns, and “{target}” where it is known" if target else "The model’s columns"
    rows = drop_zone("new-rows", link(path), "Drop new rows", hint)
    labels = drop_zone(
        "late-labels", link(path, labels_only="true"), "Drop late labels", f"The key and “{target}”"
    )
    parts = [
        rows,
        html.Div(labels, hidden=not target),
        html.Div([key, dcc.Store(id="row-key-set")], hidden=not target),
    ]
    question = "What has come in since it was signed? The version learns nothing from it."
    return panel(
        "sending", "Send it a file", question, html.Div(parts, className="thirds"), html.Div(id="sent")
    )


def wire(app: Dash) -> None:
    app.clientside_callback(_WITH_KEY, Output("row-key-set", "data"), Input("row-key", "value"))
    for zone in ("new-rows", "late-labels"):
        callback(
            app,
            Output("sent", "children", allow_duplicate=True),
            Input(f"{zone}-result", "data"),
            Input(f"{zone}-refusal", "data"),
        )(_received)


def _received(result: dict[str, Any] | None, refusal: object) -> Component | None:
    if result is None or refusal is not None:
        return None
    receipt, facts = FileReceipt.model_validate(result["answer"]), []
    if receipt.logged is not None:
        facts.append(f"{count(receipt.logged, 'row')} logged")
        if known := receipt.rows - receipt.logged:
            facts.append(f"{known:,} already in the log")
    if receipt.labels is not None:
        facts += _labels_in_words(receipt.labels)
    return notice(f"{result['file']}: {', '.join(facts)}.")


def _labels_in_words(labels: LabelsReceipt) -> list[str]:
    others = {
        "waiting for a row with their key": labels.waiting,
        "known before": labels.repeated,
        "against an earlier label, which stays": labels.conflicting,
    }
    return [
        f"{count(labels.joined, 'label')} joined",
        *(f"{n:,} {words}" for words, n in others.items() if n),
    ]
