"""What it learnt, on the first screen once training has ended: sentences, and the main curves or rules."""

from dash import html
from dash.development.base_component import Component
from markupsafe import Markup

from clauselens.explain.bands import Band, band_name
from clauselens.explain.page.tags import tag
from clauselens.model.target import Target
from clauselens_dashboard import text, units
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.run import answers
from clauselens_dashboard.run.controls import chooser, scrolling
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_server.views.main_rules import MainRule, main_rules
from clauselens_server.views.outcomes import clause_set
from clauselens_server.views.ranges import RangeBar, range_bars

MAIN_CURVES = 4  # as many as fit beside the live view
_FEW_ROWS = 0.02  # a step with a smaller share of the rows does not set the scale
_FEWEST_NAMED = 20  # a step with fewer rows is not called the highest or the lowest


def sentences_layout() -> Component:
    return html.Div([html.P(id="learnt"), html.Div(id="learnt-note", hidden=True)], id="learnt-panel")


def curves_layout() -> Component:
    question = "Which values raise or lower the prediction? Wider steps hold more rows."
    body = scrolling("The main curves", Holder(id="main-curves", className="main-curves"))
    whole = chooser("The whole model", tab="clauses")
    return html.Div(
        panel("main-curves", "What it learnt", question, body, controls=whole), id="main", hidden=True
    )


def paint_sentences(viewer: Viewer) -> Props:
    if not _has_ended(viewer):
        return {"learnt": {"children": None}}
    words = [html.Strong(answers.what_it_learnt(viewer))]
    return {
        "learnt": {"children": words if viewer.run.imitates else [*words, " ", answers.how_wrong(viewer)]}
    }


def paint_curves(viewer: Viewer) -> Props:
    """They have the place of the row's explanation, while no row is selected."""
    if not _has_ended(viewer) or viewer.selection.row is not None:
        return {"main": {"hidden": True}}
    target, output = viewer.model.target, viewer.output
    prediction = target.wording(output, text.shorten).prediction
    if rules := main_rules(viewer.rows, clause_set(viewer.model), output):
        question = f"No column says much alone. Which combinations raise or lower {prediction}?"
        longest = max(abs(rule.weight) for rule in rules)
        parts = [_rule(rule, longest, target, output) for rule in rules]
    else:
        question = f"Which values raise or lower {prediction}? Wider steps hold more rows."
        bars = main_curves(viewer)
        effects = [band.effect for bar in bars for band in _common(bar)]
        parts = [_curve(bar, min(*effects, 0), max(*effects, 0)) for bar in bars]
    return {
        "main": {"hidden": not parts},
        "main-curves": {"markup": Markup().join(parts)},
        "main-curves-subtitle": {"children": question},
    }


def main_curves(viewer: Viewer) -> list[RangeBar]:
    """Of the most important features. A date is shown by the part of it that matters most."""
    model, bars = clause_set(viewer.model), []
    names = [
        name for name in answers.leant_on(viewer.scene.moment) if name not in model.encoder.text_features
    ]
    for name in names[:MAIN_CURVES]:
        parts = range_bars(viewer.rows, model, [name], viewer.output, whole_steps=True)
        bars.append(max(parts, key=_reach))
    return [bar for bar in bars if _reach(bar) > 0]


def _rule(rule: MainRule, longest: float, target: Target, output: int) -> Markup:
    wording = target.wording(output, text.shorten)
    raising, lowering = push_colours(target, output)
    colour, push = (raising, wording.raises) if rule.weight > 0 else (lowering, wording.lowers)
    bar = tag("i", "", style=f"width:{abs(rule.weight) / longest:.1%};background:{colour}")
    before, after = wording.observed
    observed = f"{before}{units.outcome(target, rule.observed.mean)}{after}"
    words = f"{push[0].upper()}{push[1:]}, in {text.percent(rule.share)} of the rows. There, {observed}."
    return tag("div", "main-rule", tag("strong", "", rule.text), bar, tag("p", "muted", words))


def _has_ended(viewer: Viewer) -> bool:
    """Rows that are fed later do not take it away again."""
    run = viewer.run
    return not run.state.wants_worker or (run.fraction == 1 and not run.replay)


def _common(bar: RangeBar) -> list[Band]:
    return [band for band in bar.bands if band.observed.rows >= _FEW_ROWS * bar.n_rows] or bar.bands


def _reach(bar: RangeBar) -> float:
    effects = [band.effect for band in _common(bar)]
    return max(effects, default=0.0) - min(effects, default=0.0)


def _curve(bar: RangeBar, low: float, high: float) -> Markup:
    """A scale's steps stand in order, and levels by their effect. All curves run from `low` to `high`."""
    on_scale = [band for band in bar.bands if band.codes[0] in bar.field.scale]
    others = sorted((band for band in bar.bands if band not in on_scale), key=lambda band: band.effect)
    groups = [_steps(bar, bands, low, high) for bands in (on_scale, others) if any(map(_rows, bands))]
    name = markup(chooser(bar.field.name, feature=bar.field.feature, tab="feature"))
    plot = tag("div", "main-plot", *groups, aria_hidden="true")
    return tag("div", "main-curve", tag("h3", "", name), plot, tag("p", "", _extremes(bar)))


def _steps(bar: RangeBar, bands: list[Band], low: float, high: float) -> Markup:
    bands = list(filter(_rows, bands))
    raising, lowering = push_colours(bar.target, bar.output)
    steps = []
    for band in bands:
        effect = min(max(band.effect, low), high)
        top, height = (high - max(effect, 0)) / (high - low), abs(effect) / (high - low)
        look = f"top:{top:.1%};height:{height:.1%};background:{raising if effect > 0 else lowering}"
        hint = f"{band_name(bar.field, band.codes)}: {text.number(band.effect, signed=True)}"
        steps.append(tag("span", "", tag("i", "", style=look), title=hint, style=f"flex:{_rows(band)}"))
    ends = dict.fromkeys(band_name(bar.field, band.codes) for band in (bands[0], bands[-1]))
    labels = tag("div", "main-ends", *(tag("span", "clipped", name, title=name) for name in ends))
    return tag("div", "", tag("div", "main-steps", *steps), labels, style=f"flex:{sum(map(_rows, bands))}")


def _rows(band: Band) -> int:
    return band.observed.rows


def _extremes(bar: RangeBar) -> str:
    """Where the curve is highest and lowest, with the outcome that was observed in those rows."""
    before, after = bar.target.wording(bar.output, text.shorten).observed
    named = [band for band in bar.bands if _rows(band) >= _FEWEST_NAMED]
    if len({band.effect for band in named}) < 2:
        named = _common(bar)
    ranked = sorted(named, key=lambda band: (round(band.effect, 9), band.observed.mean))
    top, bottom = ranked[-1], ranked[0]
    observed = " and ".join(units.outcome(bar.target, band.observed.mean) for band in (top, bottom))
    words = f"Highest at {_name(bar, top)}, lowest at {_name(bar, bottom)}."
    words += f" In those rows, {before}{observed}{after}."
    return words + (_offset(bar, top) or _offset(bar, bottom))


def _offset(bar: RangeBar, band: Band) -> str:
    """What takes back a step's weight on its real rows, if anything does."""
    own = band.evidence
    if own is None:
        return ""
    if own.rules * own.curve < 0 and abs(own.rules) > abs(own.curve):
        return f" At {_name(bar, band)}, rules outweigh the curve."
    if own.disagrees and own.others * own.curve < 0:
        return f" At {_name(bar, band)}, mainly {text.shorten(str(own.mainly))} offsets the curve."
    return ""


def _name(bar: RangeBar, band: Band) -> str:
    return text.shorten(band_name(bar.field, band.codes), 32)


PAINTERS = [Painter("learnt", paint_sentences), Painter("main-curves", paint_curves)]
