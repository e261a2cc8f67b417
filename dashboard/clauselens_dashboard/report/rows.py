"""The clusters of a report, with each point's explanation worked out ahead for report.js to show."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.arrays import Codes, Floats, unpack
from clauselens.explain.shapley import base_values, for_output, shapley_values
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens_dashboard import units
from clauselens_dashboard.figures.clusters import clusters_figure
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.report.sections import ReportSection, choice, plot
from clauselens_dashboard.run.clusters import cluster_sentence
from clauselens_dashboard.shell.blocks import attributes, panel
from clauselens_dashboard.text import cell, number, percent
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.clauses import weights_toward
from clauselens_server.views.clusters import Cloud, cloud
from clauselens_server.views.described_clusters import descriptions
from clauselens_server.views.samples import coded, plotted

CONTRIBUTIONS = 8
CLAUSES = 4
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class ExplainedRow:
    headline: str
    sum: str
    colours: tuple[str, str]
    contributions: list[tuple[str, str, float, str]]
    """Feature, value, Shapley value as a share of the largest, and as text."""
    clauses: list[tuple[int, str]]
    """The heaviest that fired, and what each adds."""


@dataclass(frozen=True)
class ExplainedRows:
    section: ReportSection
    rows: dict[int, ExplainedRow]
    places: dict[int, list[list[float]]]
    """Each row's point in each of the cluster figures."""
    clauses: dict[int, str]

    def as_json(self) -> dict[str, Any]:
        return {
            "rows": {n: asdict(row) for n, row in self.rows.items()},
            "places": self.places,
            "clauses": self.clauses,
        }


def explained_rows(rows: RunRows, model: ClauseSet) -> ExplainedRows:
    sample, clouds = plotted(rows), [cloud(rows, model, dimensions, "contributions") for dimensions in (3, 2)]
    codes, table = coded(rows, model.encoder, sample), rows.table.iloc[sample.positions]
    numbers, headlines = table.index.tolist(), _headlines(rows, model, clouds[0], codes)
    explained: list[ExplainedRow] = []
    for first in range(0, len(table), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        explained += _explain(model, table.iloc[part], codes[:, part], headlines[part])
    places = np.stack([np.pad(c.points, ((0, 0), (0, 3 - c.points.shape[1]))) for c in clouds], axis=1).round(
        4
    )
    return ExplainedRows(
        _section(rows, model, clouds, numbers),
        dict(zip(numbers, explained, strict=True)),
        dict(zip(numbers, places.tolist(), strict=True)),
        {clause: model.text(clause) for clause in {c for row in explained for c, _ in row.clauses}},
    )


def _section(rows: RunRows, model: ClauseSet, clouds: list[Cloud], numbers: list[int]) -> ReportSection:
    figures = {
        f"clusters/{n}": clusters_figure(c, model.target, row=numbers[0]) for n, c in enumerate(clouds)
    }
    figures["clusters/1"]["layout"]["dragmode"] = "zoom"  # a lasso has no group to choose here
    words = f"Which rows does it treat alike? {len(numbers):,} of {clouds[0].total:,} rows. Click one."
    row_list = html.Select(
        [html.Option(f"Row {n}", value=str(n)) for n in numbers], id="row", **attributes(aria_label="Row")
    )
    explanation = html.Div(id="explanation", className="stack", **attributes(aria_live="polite"))
    panels = [
        panel(
            "clusters",
            "Clusters",
            words,
            plot("clusters", 380),
            _sentences(rows, model, clouds[0]),
            controls=choice("clusters", "View", ["3D", "2D"]),
        ),
        panel("explanation", "One row", "Why did it get this prediction?", explanation, controls=row_list),
    ]
    return ReportSection(html.Div(panels, className="columns"), figures)


def _sentences(rows: RunRows, model: ClauseSet, points: Cloud) -> Component:
    described, counted = descriptions(rows, model, None)
    lines = [
        html.Div(cluster_sentence(model.target, name, cluster, len(described) == 1), className="cluster")
        for name, cluster in zip(points.centroids, described, strict=True)
    ]
    return html.Div([*lines, html.P(f"Sizes and outcomes are of the {counted}.", className="muted")])


def _headlines(rows: RunRows, model: ClauseSet, points: Cloud, codes: Codes) -> list[str]:
    seen, positions = points.outcomes, plotted(rows).positions
    said = units.of(seen.target).predictions(seen)
    if model.has_intervals():
        likely = f"{percent(DEFAULT_COVERAGE)} range"
        ranges = zip(said, model.intervals(codes), strict=True)
        said = [f"{value} ({likely} {number(low)} to {number(high)})" for value, (low, high) in ranges]
    truths = [
        f", truly {model.target.task.say_truth(seen, row) or cell(y)}" if seen.labelled[row] else ""
        for row, y in enumerate(rows.y.iloc[positions])
    ]
    # Which rows a model from a file has seen is not known, unless some are marked as trained on.
    known_roles = bool(len(rows.positions(Role.TRAINED, Role.FED)))
    roles = [f" ({Role(role).words})" if known_roles else "" for role in rows.roles[positions]]
    parts = zip(seen.numbers, roles, said, truths, strict=True)
    return [f"Row {n}{role}: predicted {prediction}{truth}" for n, role, prediction, truth in parts]


def _explain(model: ClauseSet, table: pd.DataFrame, codes: Codes, headlines: list[str]) -> list[ExplainedRow]:
    """Toward the second of two classes, or the predicted one of more, as on the Run page."""
    scores, values, base = model.scores(codes), shapley_values(model, codes), base_values(model)
    outputs = model.target.explained_outputs(model.outputs_of(scores))
    cells, fired = (
        table[list(model.encoder.features)].to_numpy(object),
        unpack(model.firing(codes), len(scores)).T,
    )
    names, found = {output: model.target.wording(output).score_title for output in set(outputs.tolist())}, []
    colours = {output: push_colours(model.target, output) for output in set(outputs.tolist())}
    for i, output in enumerate(outputs.tolist()):
        start, end = (number(float(for_output(model, score, output)), 4) for score in (base, scores[i]))
        votes = weights_toward(model, output) * fired[i]
        voting = np.flatnonzero(votes)
        heaviest = voting[np.argsort(-np.abs(votes[voting]), kind="stable")[:CLAUSES]].tolist()
        found.append(
            ExplainedRow(
                headlines[i],
                f"The {names[output]} goes from {start}, its mean in training, to {end}.",
                colours[output],
                _contributions(
                    model.encoder.features, cells[i].tolist(), for_output(model, values[i], output)
                ),
                [(clause, number(votes[clause], signed=True)) for clause in heaviest],
            )
        )
    return found


def _contributions(
    features: tuple[str, ...], cells: list[object], values: Floats
) -> list[tuple[str, str, float, str]]:
    order = np.argsort(-np.abs(values), kind="stable")
    lines = [(features[i], cell(cells[i]), float(values[i])) for i in order[:CONTRIBUTIONS]]
    if len(rest := order[CONTRIBUTIONS:]):
        lines.append((f"{len(rest)} more", "", float(values[rest].sum())))
    largest = max(abs(value) for *_, value in lines) or 1.0
    return [
        (name, text, round(value / largest, 3), number(value, signed=True)) for name, text, value in lines
    ]
