"""What reading costs, in a line of the header, with a button to switch."""

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from clauselens.estimators.rivals import LINEAR, MOST_ACCURATE
from clauselens.evaluate.gap import Gap
from clauselens.model.scorecard import as_scorecard
from clauselens_dashboard import text
from clauselens_dashboard.run.parts import Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import navigate
from clauselens_server.records.studies import ReadingCost
from clauselens_server.runs.rivals import most_accurate_request
from clauselens_server.workspace import Workspace

_NAMES = {MOST_ACCURATE: "the most accurate model", LINEAR: "a linear model"}


def layout() -> Component:
    switch = dmc.Button("Switch to most accurate", id="most-accurate", size="compact-xs", variant="light")
    parts = [html.Span(id="reading-cost-words"), switch]
    return html.Div(html.P(parts, className="reading-cost"), id="reading-cost", hidden=True)


def paint(viewer: Viewer) -> Props:
    cost = None if viewer.run.moment is None else viewer.workspace.rivals.reading_cost(viewer.scene)
    if cost is None:
        return {"reading-cost": {"hidden": True}}
    conclusion, figures = in_words(cost)
    if cost.gaps:
        figures = _in_one_line(cost)
    if as_scorecard(viewer.model).is_capped:
        figures += " The search reached its cap on rules while more were still helping."
    return {
        "reading-cost": {"hidden": False},
        "reading-cost-words": {"children": [html.Strong(conclusion), f" {figures} "]},
        "most-accurate": {"display": "inline-block" if MOST_ACCURATE in cost.gaps else "none"},
    }


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input("most-accurate", "n_clicks"), State("run-id", "data"))
    def switch(clicks: int | None, run_id: str) -> None:
        if clicks:
            again = workspace.runs.create(most_accurate_request(workspace.runs.get(run_id)))
            navigate(f"/runs/{again.id}")


def in_words(cost: ReadingCost) -> tuple[str, str]:
    """The conclusion, and the figures behind it."""
    if cost.state == "running":
        return (
            "What reading costs is not known yet.",
            "The models to compare it with have not finished training.",
        )
    if cost.state == "failed":
        return "What reading costs could not be measured.", cost.error or ""
    against = [_against(_NAMES[name], gap) for name, gap in cost.gaps.items()]
    own = text.number(next(iter(cost.gaps.values())).loss)
    figures = f"Its {cost.loss} of {own} on {cost.rows:,} held-out rows is {', and '.join(against)}."
    return _conclusion(cost.gaps), figures


def _in_one_line(cost: ReadingCost) -> str:
    against = [f"{_beside(_NAMES[name], gap)} (95%: {_interval(gap)})" for name, gap in cost.gaps.items()]
    return f"Its {cost.loss} is {', and '.join(against)}."


def _conclusion(gaps: dict[str, Gap]) -> str:
    if gaps[LINEAR].low > 0:
        return "A linear model does better."
    if MOST_ACCURATE not in gaps:  # the ensemble takes no exposure or event, and may need too much memory
        return "It beats a linear model." if gaps[LINEAR].high < 0 else "A linear model may do as well."
    gap = gaps[MOST_ACCURATE]
    if gap.low > 0:
        return f"Reading costs {_percent(gap.excess)} more loss."
    return "Reading costs nothing." if gap.high < 0 else "Reading has no clear cost."


def _against(name: str, gap: Gap) -> str:
    return f"{_beside(name, gap)} {text.number(gap.their_loss)} (95% interval {_interval(gap)})"


def _beside(name: str, gap: Gap) -> str:
    return f"{_percent(gap.excess)} {'above' if gap.excess >= 0 else 'below'} {name}’s"


def _interval(gap: Gap) -> str:
    return " to ".join(f"{'−' if end < 0 else '+'}{_percent(end)}" for end in (gap.low, gap.high))


def _percent(share: float) -> str:
    return f"{abs(share):,.{int(abs(share) < 0.1)}%}"
