"""What the Monitor page's panels say of a version, each from its log as it is now."""

from collections.abc import Callable, Mapping

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from clauselens.monitor.agreement import LOSS, AgreementEstimate
from clauselens.monitor.shift import FeatureShift
from clauselens.tables.notes import listed
from clauselens_dashboard import text
from clauselens_dashboard.figures import monitor as figures
from clauselens_dashboard.run.parts import Props
from clauselens_dashboard.shell.blocks import Children, clipped, notice, stat, state, table
from clauselens_dashboard.shell.routing import Query
from clauselens_server.versions.monitor import RECENT_ROWS
from clauselens_server.versions.registry import OpenVersion

_COLUMNS_LISTED = 30
_PERIODS_LISTED = 6
_NO_ROWS = "No rows to compare"


def paint_health(opened: OpenVersion, query: Query) -> Props:
    health, is_logging = opened.monitor.health(), opened.served.version.log
    if health.alerts:
        words = f"It needs a look: {text.count(len(health.alerts), 'alert')}."
    elif opened.served.reference is None:
        words = "It has no training rows to compare new ones with, so it cannot tell of a shift."
    elif health.rows:
        words = "No alert: its rows are like those that it learnt"
        words += ", and their labels bear it out." if health.labelled else "."
    else:
        words = "It has logged no rows yet. Drop a file below, or send them to its address."
    if not is_logging:
        words = f"Logging is off, so new rows are not watched. {words if health.rows else ''}"
    stats = [stat("Rows logged", f"{health.rows:,}"), stat("With a label", f"{health.labelled:,}")]
    return {
        "health-title": {"children": words},
        "health-stats": {"children": stats},
        "alerts": {"children": [notice(alert, "warning") for alert in health.alerts]},
    }


def paint_scores(opened: OpenVersion, query: Query) -> Props:
    health, target = opened.monitor.health(), opened.served.model.target
    found = health.recent if query.get("rows") == "newest" and health.recent else health.whole
    if found is None:
        return {f"{name}-note": {"children": state(_NO_ROWS)} for name in ("scores", "columns")}
    unit = target.wording(target.outputs.index(found.output)).score_unit
    rows = (
        f"the newest {RECENT_ROWS:,} rows" if found is health.recent else text.count(found.rows, "logged row")
    )
    largest = max((abs(feature.effect or 0) for feature in found.features), default=0)
    lines = [_column(feature, largest) for feature in found.features[:_COLUMNS_LISTED]]
    if rest := found.features[_COLUMNS_LISTED:]:
        effect = sum(feature.effect or 0 for feature in rest)
        lines.append(
            [f"{len(rest):,} more", "", "", text.in_column(effect, largest, signed=True), "", "", ""]
        )
    headings = ["Column", "PSI", "", "Effect", "Missing (in training)", "Out of range", "New levels"]
    no_columns = state("No columns to compare", "Pictures and signals are watched by their scores.")
    return {
        "scores-subtitle": {"children": f"Of {rows}. {found.words}"},
        "scores": {"figure": figures.scores_figure(found, unit)},
        "columns": {"children": table(headings, lines, numeric=(1, 3, 4, 5)) if lines else no_columns},
        "columns-note": {"children": None},
    }


def paint_periods(opened: OpenVersion, query: Query) -> Props:
    health = opened.monitor.health()
    if not health.batches:
        return {"periods-note": {"children": state(_NO_ROWS)}}
    periods = health.days if query.get("by") == "day" else health.batches
    names = [period.start[:16].replace("T", " ") for period in periods]
    lines = [
        [
            html.Span(name, className="bad" if period.alerts else "", title=" ".join(period.alerts)),
            *(f"{amount:,}" for amount in (period.rows, period.missing, period.out_of_range, period.unseen)),
            clipped(period.feature),
        ]
        for name, period in zip(names, periods, strict=True)
    ]
    headings = ["From (UTC)", "Rows", "Missing", "Out of range", "New", "Shifted most"]
    return {
        "periods": {"figure": figures.periods_figure(periods, names)},
        "period-list": {"children": table(headings, lines[::-1][:_PERIODS_LISTED], numeric=(1, 2, 3, 4))},
    }


def paint_labels(opened: OpenVersion, query: Query) -> Props:
    health, target = opened.monitor.health(), opened.served.model.target
    say = target.task.say_outcome
    lines = [
        [
            f"{check.text} (for {check.output})" if target.n_scores > 1 else check.text,
            f"{check.rows:,}",
            say(check.predicted),
            say(check.observed),
        ]
        for check in health.clauses
    ]
    clauses = None
    if lines:
        listing = table(["Step or rule", "Rows", "Predicted", "Observed"], lines, numeric=(1, 2, 3))
        clauses = [html.H3("Steps and rules whose outcome no longer agrees"), listing]
    return {
        "label-metrics": {"children": _metrics({"At signing": health.signed, "Now": health.intervals})},
        "label-bands": {"figure": figures.bands_figure(health.calibration)},
        "label-clauses": {"children": clauses},
    }


def paint_challenger(opened: OpenVersion, query: Query) -> Props:
    contest = opened.challenger.challenge().contest
    rows = (
        f"It has learnt {contest.learnt:,} labelled rows, and neither has learnt these {contest.compared:,}."
    )
    keep = dmc.Button(
        "Keep the challenger as the next version",
        id={"keep-challenger": contest.fingerprint},
        n_clicks=0,
        size="xs",
        variant="filled" if contest.is_better else "default",
    )
    parts = [
        html.P([html.Strong(contest.words), " ", rows]),
        _metrics({"This version": contest.version, "Challenger": contest.challenger}),
        html.Div(keep),
    ]
    return {"challenger": {"children": parts}}


def _column(feature: FeatureShift, largest: float) -> list[Children]:
    effect = feature.effect or 0
    share = abs(effect) / (largest or 1) / 2
    place = {"width": f"{share:.1%}", "marginLeft": f"{0.5 - share * (effect < 0):.1%}"}
    has_gaps = feature.missing or feature.missing_before
    return [
        html.Div(clipped(feature.feature), className="bad" if feature.alerts else ""),
        f"{feature.psi:.2f}",
        html.Div(html.Div(style=place), className="effect-bar"),
        "–" if feature.effect is None else text.in_column(effect, largest, signed=True),
        f"{text.percent(feature.missing, 1)} ({text.percent(feature.missing_before, 1)})" if has_gaps else "",
        f"{feature.out_of_range:,}" if feature.out_of_range else "",
        clipped(f"{text.count(feature.unseen, 'row')}: {listed(feature.new_levels)}")
        if feature.unseen
        else "",
    ]


def _metrics(columns: Mapping[str, Mapping[str, AgreementEstimate]]) -> Component:
    def cell(name: str, found: AgreementEstimate | None) -> Children:
        if found is None:
            return "–"
        value, low, high = (text.metric(name, figure) for figure in (found.value, found.low, found.high))
        return [value, html.Span(f" ({low} to {high})", className="muted")]

    names = dict.fromkeys(name for estimates in columns.values() for name in estimates if name != LOSS)
    lines = [
        [text.METRIC_NAMES.get(name, name), *(cell(name, own.get(name)) for own in columns.values())]
        for name in names
    ]
    return table(["With 95% intervals", *columns], lines, numeric=(1, 2))


PAINTERS: dict[str, Callable[[OpenVersion, Query], Props]] = {
    "health": paint_health,
    "scores": paint_scores,
    "periods": paint_periods,
    "labels": paint_labels,
    "challenger": paint_challenger,
}
"""By the name of their panel."""
