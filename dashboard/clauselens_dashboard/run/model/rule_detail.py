"""What opens under a rule: a heat map of its strongest pair of features, and some of its rows."""

from markupsafe import Markup

from clauselens.errors import DataError
from clauselens.explain.page.sheet import Sheet
from clauselens.explain.page.tags import Content, tag
from clauselens.explain.pairs import PairBand, PairCell, PairGrid
from clauselens.model.scorecard import Scorecard
from clauselens_dashboard import text
from clauselens_dashboard.run.model.raw import chooser_tag
from clauselens_dashboard.run.viewer import Viewer
from clauselens_server.views.scorecard import pair_grid, rule_number

LISTED_ROWS = 7  # about the height of the heat map
FEW_ROWS = 20  # a cell with fewer is mostly chance, so its colour is fainter
STRONGEST_TINT = 0.55  # text stays legible on it, in both themes


def rule_detail(viewer: Viewer, model: Scorecard, clause: int) -> Markup:
    parts = []
    try:
        grid = pair_grid(viewer.rows, model, rule_number(model, clause))
        parts.append(_heat_map(Sheet(model, int(model.output[clause])), grid))
        parts.append(_some_rows(viewer, model, clause))
    except DataError as error:
        parts.append(tag("p", "muted", str(error)))
    return tag("div", "rule-detail", *parts)


def _heat_map(sheet: Sheet, grid: PairGrid) -> Markup:
    largest = max((abs(_surprise(cell)) for line in grid.cells for cell in line), default=0) or 1
    across = grid.across.bands
    head = [
        tag("tr", "", tag("td"), tag("th", "axis", grid.across.name, colspan=str(len(across)))),
        tag("tr", "", tag("th", "axis", grid.down.name), *(_band(band, "col") for band in across)),
    ]
    body = []
    for down, line in zip(grid.down.bands, grid.cells, strict=True):
        cells = [
            _cell(sheet, cell, largest, in_rule=down.in_rule and band.in_rule)
            for band, cell in zip(across, line, strict=True)
        ]
        body.append(tag("tr", "", _band(down, "row"), *cells))
    among = f"Among rows where {grid.among}. " if grid.among else ""
    key = tag(
        "p",
        "muted",
        f"{among}Each cell has its rows and {sheet.observed_means}: ",
        tag("span", "tint-up", "above"),
        " or ",
        tag("span", "tint-down", "below"),
        " what the curves alone expect. The rule's cells are outlined.",
    )
    table = tag("table", "heat-map", tag("thead", "", *head), tag("tbody", "", *body))
    return tag("div", "stack", _sideways("Heat map", table), key)


def _band(band: PairBand, scope: str) -> Markup:
    classes = "in-rule" if band.in_rule else ""
    return tag("th", classes, text.shorten(band.label, 28), scope=scope, title=band.label)


def _cell(sheet: Sheet, cell: PairCell, largest: float, in_rule: bool) -> Markup:
    if cell.observed is None or cell.expected is None:
        return tag("td", "no-rows", "–")
    surprise = _surprise(cell) / largest
    colour = "var(--up)" if surprise > 0 else "var(--down)"
    return tag(
        "td",
        "in-rule" if in_rule else "",
        tag("strong", "", sheet.outcome(cell.observed)),
        tag("small", "", f"{cell.rows:,}"),
        title=f"The curves alone expect {sheet.outcome(cell.expected)} on {text.count(cell.rows, 'row')}",
        style=f"background:color-mix(in srgb, {colour} {abs(surprise) * STRONGEST_TINT:.0%}, transparent)",
    )


def _surprise(cell: PairCell) -> float:
    if cell.observed is None or cell.expected is None:
        return 0.0
    return (cell.observed - cell.expected) * cell.rows / (cell.rows + FEW_ROWS)


def _some_rows(viewer: Viewer, model: Scorecard, clause: int) -> Markup:
    group = viewer.group
    assert group is not None
    starts, fields, _ = model.conditions
    features = [model.encoder.fields[field].feature for field in fields[starts[clause] : starts[clause + 1]]]
    columns = list(dict.fromkeys([*features, viewer.run.learnt]))
    shown = viewer.rows.table.iloc[group.positions[:LISTED_ROWS]][columns]
    head = tag("tr", "", *(tag("th", "", _clipped(name), scope="col") for name in ["Row", *columns]))
    body = []
    for number, *values in shown.itertuples():
        cells = [chooser_tag(f"{number}", row=int(number)), *(_clipped(text.cell(value)) for value in values)]
        body.append(tag("tr", "", *(tag("td", "", cell) for cell in cells)))
    table = tag("table", "plain", tag("thead", "", head), tag("tbody", "", *body))
    every_row = chooser_tag(f"List all {text.count(len(group), 'row')}, held out or not", tab="rows")
    return tag("div", "stack", _sideways("The rule's first rows", table), every_row)


def _clipped(words: str) -> Content:
    return tag("span", "clipped", words, title=words)


def _sideways(label: str, table: Markup) -> Markup:
    return tag("div", "sideways", table, tabindex="0", role="group", aria_label=label)
