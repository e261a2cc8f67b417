"""The range bars panel."""

from typing import Literal

from dash import html
from dash.development.base_component import Component

from clauselens.explain.ranges import TIERS
from clauselens_dashboard import units
from clauselens_dashboard.figures.ranges import ROW_PIXELS, dot_scale, ranges_figure
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.run.controls import more_button, scrolling, select, switch
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import Children, graph, panel, swatch
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_dashboard.text import shorten
from clauselens_server.views.importance import importance
from clauselens_server.views.outcomes import class_names, clause_set
from clauselens_server.views.ranges import RangeBar, range_bars

_STRIPS_IN_SIGHT = 5  # while the model moves, no time goes into those that are scrolled away


class RangeChoices(Choices):
    scale: Literal["bins", "linear"] = "bins"
    tier: Literal["all", "low", "middle", "high"] = "all"
    strips: int | None = None


def layout(viewer: Viewer) -> Component:
    choices = viewer.choices(RangeChoices)
    controls = [
        switch("scale", "Scale of the bars", {"bins": "By rows", "linear": "To scale"}, choices.scale)
    ]
    if viewer.run.predicts.task.tiers:
        tiers = {"all": "All tiers"} | {tier: f"{tier.capitalize()} tier" for tier in TIERS}
        controls.insert(0, select("tier", "Tier of the predictions", tiers, choices.tier, w=112))
    body = scrolling("Range bars", graph("ranges"), html.Div(id="ranges-more"))
    key = Holder(id="ranges-key", className="key muted")
    return panel("ranges", "Range bars", None, body, key, controls=controls)


def paint(viewer: Viewer) -> Props:
    choices, rows, model = viewer.choices(RangeChoices), viewer.rows, clause_set(viewer.model)
    output = viewer.output if viewer.selection.output in class_names(model.target) else None
    ranked = importance(rows, model, "shapley", output, viewer.group)
    features = ranked.features
    usual = _STRIPS_IN_SIGHT if viewer.run.state.wants_worker else 2 * _STRIPS_IN_SIGHT
    shown = features[: max(choices.strips or usual, 1)]
    tier = TIERS.index(choices.tier) if choices.tier in model.target.task.tiers else None
    bars = range_bars(rows, model, shown, viewer.output, tier, viewer.group)
    colours, unit = push_colours(model.target, viewer.output), units.score_name(model, viewer.output)
    is_linear = choices.scale == "linear"
    figure = ranges_figure(
        bars, colours, viewer.row_values, is_linear, unit, max(ranked.totals.values(), default=0.0)
    )
    style = {"minHeight": ROW_PIXELS * len(bars) + 20, "maxHeight": 1.35 * ROW_PIXELS * len(bars) + 20}
    return {
        "ranges": {"figure": figure, "style": style},
        "ranges-subtitle": {"children": _question(viewer)},
        "ranges-key": {"markup": markup(_key(bars, is_linear) if bars else None)},
        "ranges-more": {"children": more_button("strips", len(shown), len(features))},
    }


def _key(bars: list[RangeBar], is_linear: bool) -> str:
    target, output = bars[0].target, bars[0].output
    foot, top = (units.outcome(target, end) for end in dot_scale(bars))
    width = "To scale, with thin tails drawn short" if is_linear else "Width: number of rows"
    rules = "Thin strip: what rules add on those rows. " if any(bar.has_rules for bar in bars) else ""
    return (
        f"{rules}Dots: {units.outcome_name(target, output)} in the {bars[0].counted}, from {foot} at "
        f"a bar's foot to {top} at its top, with a 95% interval. {width}. "
        "Bracket: published range. ▾ selected row."
    )


def _question(viewer: Viewer) -> Children:
    target, output = viewer.model.target, viewer.output
    names, (toward, away) = [shorten(name, 16) for name in class_names(target)], push_colours(target, output)
    if not names:
        lead, first, second = "the prediction", "up", "down"
    else:
        lead, first, second = "toward", names[output], names[1 - output] if len(names) == 2 else "away"
    ending = " in this group?" if viewer.group else "?"
    return [f"Which values push {lead} ", swatch(toward), f"{first} or ", swatch(away), second + ending]


PAINTER = Painter("ranges", paint)
