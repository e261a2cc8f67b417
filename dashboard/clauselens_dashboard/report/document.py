"""The report as a whole: its sections, with the styles, scripts and data that they need, in one file."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from clauselens.explain.page.tags import tag
from clauselens_dashboard.figures.base import CONFIG
from clauselens_dashboard.report.sections import ReportSection
from clauselens_dashboard.shell.blocks import notice, page
from clauselens_dashboard.shell.markup import markup
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import Moment, Run
from clauselens_server.records.studies import ReadingCost

_PACKAGE = files("clauselens_dashboard")

_STYLES = (
    "assets/shell.css",
    "assets/checklist.css",
    "assets/panels.css",
    "assets/convolution.css",
    "report/report.css",
)

# The browser itself refuses any request, and any script but those whose hashes follow. WebGL needs `eval`.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; script-src 'unsafe-eval'"


@dataclass(frozen=True)
class ReportSubject:
    run: Run
    rows: RunRows
    model: Any
    """Of the run's own kind."""
    moments: Sequence[Moment]
    """Up to the model's own. A model from a file has none."""
    with_rows: bool
    reading_cost: ReadingCost | None = None


@dataclass(frozen=True)
class ReportBody:
    sections: Sequence[ReportSection]
    n_rows: int = 0
    """How many of the table's rows they show."""
    row_data: Mapping[str, Any] = field(default_factory=dict)
    """What the report's script needs of those rows."""


def document(run: Run, body: ReportBody, ending: Sequence[ReportSection]) -> str:
    parts = [*body.sections, *ending]
    if body.n_rows:
        contents = notice(f"This file contains values from {body.n_rows:,} rows of the table.", "warning")
    else:
        contents = notice(
            "This file contains no rows. It does show cut points, extremes and names of levels."
        )
    title = run.title
    made = f"Made by ClauseLens {version('clauselens')} on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC."
    figures = {name: figure for part in parts for name, figure in part.figures.items()}
    data = {"config": CONFIG, "figures": figures, **body.row_data}
    return _assemble(title, markup(page(title, made, contents, *(part.body for part in parts))), data)


def _assemble(title: str, body: Markup, data: object) -> str:
    scripts = [get_plotlyjs(), _text("assets/plots.js"), _text("report/report.js")]
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    policy = " ".join([_POLICY, *(f"'sha256-{digest}'" for digest in digests)])
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("link", rel="icon", href="data:,"),
        tag("title", "", title),
        tag("style", "", *(Markup(_text(path)) for path in _STYLES)),
    ]
    as_json = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    contents = [
        tag("main", "", body),
        tag("script", "", Markup(as_json), type="application/json", id="report-data"),
        *(tag("script", "", Markup(script)) for script in scripts),
    ]
    document = tag("html", "", tag("head", "", *head), tag("body", "", *contents), lang="en")
    return f"<!doctype html>\n{document}\n"


def _text(path: str) -> str:
    return _PACKAGE.joinpath(path).read_text(encoding="utf-8")
