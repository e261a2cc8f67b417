"""What the Run page and the report both show of pictures and signals."""

from collections.abc import Sequence

import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.arrays import Array
from clauselens.convolution.heat import coverage, first_patch
from clauselens.convolution.model import Pattern, PatternSet
from clauselens.convolution.words import where
from clauselens_dashboard import text
from clauselens_dashboard.convolution.drawing import AGAINST, FOR, artist_of, shown
from clauselens_dashboard.run.predictions import named_class
from clauselens_dashboard.shell.blocks import Children, clipped, swatch
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import Run
from clauselens_server.views import patterns
from clauselens_server.views.patterns import PatternUse, RowHeat

GALLERY_WORDS = "What sets each class apart? Under each: how many of its rows match, and of the others."
MAPS_WORDS = "Where does it look, for each class? Mean absolute heat, over the mean row."


def row_name(run: Run, row: pd.DataFrame) -> list[Component]:
    """Its file or the like, if it has one."""
    return [html.P(clipped(name), className="muted row-name") for name in kind_of(run).row_names(run, row)]


def drawn_pattern(model: PatternSet, pattern: Pattern, values: Array | None = None) -> Component:
    """`values` are those of a row that it matches."""
    example = None if values is None else first_patch(model, pattern, values)
    return shown(artist_of(model).pattern(model, pattern, example), "patch", f"Pattern {pattern.number}")


def drawn_matches(model: PatternSet, pattern: Pattern, values: Array) -> Component:
    """One row, lit where the pattern matches."""
    artist, lit = artist_of(model), coverage(model, pattern, values[None])[0]
    return shown(artist.row(values, lit), artist.noun, "Where it matches in one row")


def pattern_card(model: PatternSet, use: PatternUse, values: Array | None) -> list[Children]:
    """The pattern, beside a row that it matches if one is given."""
    drawings = [drawn_pattern(model, use.pattern, values)]
    if values is not None:
        drawings.append(drawn_matches(model, use.pattern, values))
    shares = f"{text.percent(use.in_class)} · {text.percent(use.in_others)}"
    about = f"Matches {where(model, use.pattern)}. One match adds {text.number(use.weight, signed=True)}."
    return [html.Span(drawings, className="side-by-side", title=about), html.Span(shares, className="muted")]


def class_maps(rows: RunRows, model: PatternSet, outputs: Sequence[int]) -> Component:
    """Each class's importance, over the mean of its rows."""
    artist, (maps, means) = artist_of(model), patterns.importance_maps(rows, model)
    figures = [
        html.Figure(
            [
                with_channels(
                    model,
                    shown(artist.row(means[output], maps[output], large=True), artist.noun, "Where it looks"),
                ),
                html.Figcaption(named_class(model.target, output), className="clipped"),
            ]
        )
        for output in outputs
    ]
    return html.Div(figures, className=f"maps of-{model.kind}")


def with_channels(model: PatternSet, drawing: Children) -> Component:
    """With the names of a signal's lanes, and its first and last step."""
    n_channels, height, width = model.bits.layers
    if height > 1:
        return html.Div(drawing, className="framed")
    names = [clipped(name) for name in model.encoder.channel_names] if n_channels > 1 else []
    ends = [html.Span("step 0"), html.Span(f"{width - 1:,}")]
    parts = [
        html.Div(names, className="lanes"),
        html.Div(drawing, className="framed"),
        html.Div(ends, className="ends"),
    ]
    return html.Div(parts, className="laned")


def heat_view(model: PatternSet, why: RowHeat, over_row: Children = None) -> Component:
    """The row and its heat, and how that adds up. `over_row` is laid over the row."""
    artist = artist_of(model)
    plain = shown(artist.row(why.values, large=True), artist.noun, f"The {artist.noun}")
    hot = shown(artist.row(why.values, why.heat, large=True), artist.noun, "Its heat map")
    drawings = [with_channels(model, [plain, over_row]), with_channels(model, hot)]
    if model.bits.layers[1] == 1:  # a curve can be seen well enough through its heat
        drawings = [with_channels(model, [hot, over_row])]
    raising, lowering = (f"{why.heat[side].sum():+.2f}" for side in (why.heat > 0, why.heat < 0))
    total = html.Strong(f"{why.score:+.2f}")
    parts: list[Children] = [
        swatch(FOR),
        f"for {raising}, ",
        swatch(AGAINST),
        f"against {lowering}, constant {why.constant:+.2f}: score ",
        total,
    ]
    return html.Div([html.Div(drawings, className="heat"), html.P(parts, className="heat-sum")])
