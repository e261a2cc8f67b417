"""The Rows section: every row with its prediction. The grid asks for them a page at a time."""

from dataclasses import replace
from typing import Any, Literal

import pandas as pd
from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component

from clauselens.errors import ClauseLensError
from clauselens_dashboard import text, units
from clauselens_dashboard.run.controls import CHOOSING_ROWS, switch, text_box
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import grid, panel
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import link
from clauselens_server.records.runs import Run
from clauselens_server.views.outcomes import class_names
from clauselens_server.views.table import LEADING, Listing, listed, with_predictions
from clauselens_server.workspace import Workspace

PAGE_ROWS = 50


class ListingChoices(Choices):
    search: str = ""
    order: Literal["table", "highest"] = "table"


def layout(viewer: Viewer) -> Component:
    search = text_box("search", "Find rows", viewer.choices(ListingChoices).search, "Find a value, or #row")
    options = {
        "cacheBlockSize": PAGE_ROWS,
        "maxBlocksInCache": 4,
        "maxConcurrentDatasourceRequests": 1,  # Dash would drop the answer to the earlier of two
        "localeText": {"noRowsToShow": "No row matches."},
        "tooltipShowDelay": 400,
        "blockLoadDebounceMillis": 40,
    }
    table = grid(
        "rows",
        _columns(viewer.run, viewer.workspace.history.rows(viewer.run.id).table),
        height=470,
        rowModelType="infinite",
        rowClassRules={"chosen": "params.data && params.data.chosen"},
        eventListeners=CHOOSING_ROWS,
        dashGridOptions=options,
    )
    orders = {"table": "As in the table", "highest": viewer.run.predicts.task.wording.highest_first}
    order = switch("order", "Order of the rows", orders, viewer.choices(ListingChoices).order)
    controls = [html.A("Download", id="rows-download", href="#", download=""), order, search]
    return panel("rows", "Rows", None, table, dcc.Store(id="rows-shown"), controls=controls)


def paint(viewer: Viewer) -> Props:
    selection, search = viewer.selection, viewer.choices(ListingChoices).search
    n_rows = len(listed(viewer.rows, viewer.model, Listing(selection.group, search)))
    which = (
        f"{text.count(n_rows, 'row')}{' in the group' if selection.group else ''}{' found' if search else ''}"
    )
    asked: dict[str, Any] = {
        "group": selection.group,
        "search": search,
        "at": selection.at and viewer.scene.moment.seq,
    }
    names = class_names(viewer.model.target)
    is_of_one_class = len(names) == 2 or selection.output in names
    asked["output"] = names[viewer.output] if is_of_one_class else None
    asked["order"] = viewer.choices(ListingChoices).order
    return {
        "rows": {
            "columnDefs": _columns(
                viewer.run, viewer.rows.table, names[viewer.output] if is_of_one_class else None
            )
        },
        "rows-shown": {
            "data": asked | {"row": selection.row, "seq": viewer.scene.moment.seq, "count": n_rows}
        },
        "rows-subtitle": {"children": f"What does the model say of each row? {which}. Click one to see why."},
        "rows-download": {"href": link(f"/runs/{viewer.run.id}/rows.csv", **asked)},
    }


def wire(app: Dash, workspace: Workspace) -> None:
    app.clientside_callback("shown => lens.refreshGrid('rows', shown)", Input("rows-shown", "data"))

    @callback(
        app,
        Output("rows", "getRowsResponse"),
        Input("rows", "getRowsRequest"),
        State("rows-shown", "data"),
        State("run-id", "data"),
    )
    def page_of_rows(request: dict[str, Any] | None, shown: dict[str, Any] | None, run_id: str) -> Any:
        if request is None:
            return no_update
        try:
            return _page(workspace, run_id, request, shown) if shown else {"rowData": [], "rowCount": 0}
        except ClauseLensError:  # the panel's note already says why
            return {"rowData": [], "rowCount": 0}


def _page(
    workspace: Workspace, run_id: str, request: dict[str, Any], shown: dict[str, Any]
) -> dict[str, Any]:
    scene = workspace.history.scene(run_id, shown["at"], shown["row"])
    rows, model = scene.rows, scene.snapshot.model
    names = class_names(model.target)
    output = names.index(shown["output"]) if shown["output"] in names else None
    listing = Listing(shown["group"], shown["search"], output=output)
    if request["sortModel"]:  # a click on a heading
        order = request["sortModel"][0]
        listing = replace(listing, order_by=int(order["colId"]), descending=order["sort"] == "desc")
    elif shown["order"] == "highest":
        listing = listing.highest_first(model.target)
    positions = listed(rows, model, listing)
    page = with_predictions(rows, model, positions[request["startRow"] : request["endRow"]], output)
    spelt = units.of(model.target)
    records = []
    for number, role, prediction, probability, miss, *own in page.itertuples(index=False):
        said, missed = spelt.prediction(prediction), spelt.miss(miss)
        cells = [number, role, said, text.probability(probability), missed, *map(text.cell, own)]
        records.append(
            {"choose": {"row": number}, "chosen": number == shown["row"]}
            | {str(i): cell for i, cell in enumerate(cells)}
        )
    return {"rowData": records, "rowCount": len(positions)}


def _columns(run: Run, table: pd.DataFrame, output: str | None = None) -> list[dict[str, Any]]:
    """The prediction first, then the target, the features, and the columns that were left out."""
    task = run.predicts.task
    of_prediction, of_chance = units.of(run.predicts).grid_columns()
    chance = "Probability" if output is None else f"Chance of {text.shorten(output, 16)}"
    leading: list[dict[str, Any]] = [
        {"headerName": "Row", "width": 76, "pinned": "left"},
        {"headerName": "Used as", "width": 96, "cellClass": "muted"},
        {"headerName": task.wording.predicted, "width": 116} | of_prediction,
        {"headerName": chance, "width": 7 * len(chance) + 44, "type": "rightAligned"} | of_chance,
        # One row's events, over its own exposure, say next to nothing of a rate.
        {"headerName": "Off by", "width": 84, "type": "rightAligned", "hide": bool(task.beside)},
    ]
    own = [
        {
            "headerName": name,
            "headerTooltip": name
            if name in (run.target, run.learnt) or name in run.features
            else f"{name} (left out)",
            "width": _width(name, table[name]),
            "tooltipField": str(len(LEADING) + i),
            "cellClassRules": {"muted": "params.value == 'missing'"},
        }
        | ({"type": "rightAligned"} if table[name].dtype.kind in "iuf" else {})
        for i, name in enumerate(table.columns)
    ]
    columns = [column | {"field": str(i), "cellDataType": False} for i, column in enumerate(leading + own)]
    rest = sorted(
        columns[len(LEADING) :],
        key=lambda c: (c["headerName"] != run.target, c["headerName"] not in run.features),
    )
    return [*columns[: len(LEADING)], *rest]


def _width(name: str, values: pd.Series) -> int:
    """Pixels for the heading and for the first few cells."""
    longest = max(len(text.cell(value)) for value in values.head(PAGE_ROWS))
    return min(max(7 * len(name) + 44, 8 * longest + 26, 84), 220)


SECTION = Section("rows", layout, [Painter("rows", paint)])
