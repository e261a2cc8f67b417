"""The column on the right: the selected row's heat, with regions to blank, or where a pattern matches."""

from itertools import pairwise, product

import numpy as np
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from clauselens.arrays import Array
from clauselens.convolution.model import Pattern, PatternSet
from clauselens.convolution.words import conditions, where
from clauselens_dashboard import text
from clauselens_dashboard.convolution import parts
from clauselens_dashboard.convolution.drawing import artist_of
from clauselens_dashboard.convolution.live import GalleryChoices
from clauselens_dashboard.run.controls import chooser, scrolling
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.predictions import named_class, predicted, truly
from clauselens_dashboard.run.viewer import Choices, Names, Viewer
from clauselens_dashboard.shell.blocks import Children, panel, state
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_server.views import patterns
from clauselens_server.views.outcomes import class_names
from clauselens_server.views.row import find_row

_BLANK = "row.blank"  # so that it is cleared with the row


class BlankChoices(Choices):
    blank: Names = Field((), alias="row.blank")


def layout(viewer: Viewer) -> Component:
    return html.Div(
        panel("row", "Row", None, scrolling("The explanation", Holder(id="heat", className="stack"))),
        id="explanation",
    )


def paint(viewer: Viewer) -> Props:
    model, number = patterns.pattern_set(viewer.model), viewer.choices(GalleryChoices).pattern
    if viewer.selection.row is not None:
        title, subtitle, body = _row(viewer, model, viewer.selection.row)
    elif number is not None and number < len(model.weights):
        title, subtitle, body = _pattern(viewer, model, number)
    else:
        hint = state(
            "Nothing is selected", "Click a point or a pattern.", chooser("Explain the first row", row=0)
        )
        title, subtitle, body = "Row", "Why did one row get its prediction?", hint
    return {
        "row-title": {"children": title},
        "row-subtitle": {"children": subtitle},
        "heat": {"markup": markup(body)},
    }


def _row(viewer: Viewer, model: PatternSet, number: int) -> tuple[Children, Children, Children]:
    target, row, blank = (
        model.target,
        find_row(viewer.rows, model, number),
        viewer.choices(BlankChoices).blank,
    )
    is_chosen = len(target.classes) > 2 and viewer.selection.output in class_names(target)
    why = patterns.row_heat(viewer.rows, model, number, viewer.output if is_chosen else None, blank)
    title = [
        f"Row {number}: predicted ",
        *predicted(row.outcome, target),
        ", ",
        *truly(row.table, target, row.outcome),
    ]
    subtitle = [
        html.Span(row.role.words, className="tag"),
        " What counted, and where? ",
        chooser("Unselect", row=None),
    ]
    what_if: list[Children] = [
        "What if? Click a region to blank it, or ",
        chooser("blank the hottest tenth", **{_BLANK: patterns.HOTTEST}),
        ".",
    ]
    if blank:
        before = row.outcome.class_probabilities(why.output)[0]
        chances = (
            f"{text.probability(float(before))} → {text.probability(float(why.probabilities[why.output]))}"
        )
        now = named_class(target, int(why.probabilities.argmax()))
        what_if = [
            "Blanked, its chance goes ",
            html.Strong(chances),
            ", and the prediction is ",
            *now,
            ". ",
            chooser("Restore", **{_BLANK: None}),
        ]
    fired = [_card(model, pattern, f"{part:+.3f}", why.values) for pattern, part in why.fired]
    missing = [_missing(viewer, model, pattern, why.rival) for pattern in why.missing]
    body = [
        *parts.row_name(viewer.run, row.table),
        html.H3(["For and against ", *named_class(target, why.output)]),
        parts.heat_view(model, why, _tiles(model, blank)),
        html.P(what_if, id="blanking"),
        html.H3("What it has more of than other rows"),
        html.Div(fired or html.P("None.", className="muted"), className="shelf"),
    ]
    if missing:
        body += [
            html.H3(["What is missing for ", *named_class(target, why.rival)]),
            html.Div(missing, className="shelf"),
        ]
    return title, subtitle, body


def _card(model: PatternSet, pattern: Pattern, words: str, values: Array) -> Component:
    drawings = [parts.drawn_pattern(model, pattern, values), parts.drawn_matches(model, pattern, values)]
    shown = [html.Span(drawings, className="side-by-side"), html.Span(words, className="muted")]
    return chooser(shown, "card-button", pattern=pattern.number, row=None)


def _missing(viewer: Viewer, model: PatternSet, pattern: Pattern, rival: int) -> Component:
    """On a row that has it. There is one, or it would not be typical of the rival."""
    number = patterns.pattern_use(viewer.rows, model, pattern.number, rival).examples[0]
    return _card(model, pattern, f"as in row {number}", patterns.row_values(viewer.rows, model, [number])[0])


def _tiles(model: PatternSet, blank: tuple[str, ...]) -> Component:
    """A button over each region, which blanks it or brings it back."""
    sides = zip(model.bits.layers[1:], artist_of(model).tiles, strict=True)
    downs, acrosses = (np.unique(np.arange(count + 1) * side // count) for side, count in sides)
    buttons = []
    for (top, bottom), (left, right) in product(pairwise(downs.tolist()), pairwise(acrosses.tolist())):
        name, place = (
            f"{top}.{left}.{bottom}.{right}",
            model.bits.place_text((top, left), (bottom - 1, right - 1)),
        )
        label = html.Span(f"{'Restore' if name in blank else 'Blank'} {place}", className="unseen")
        buttons.append(
            chooser(label, "tile chosen" if name in blank else "tile", **{_BLANK: sorted({*blank} ^ {name})})
        )
    heights, widths = (" ".join(f"{size}fr" for size in np.diff(edges)) for edges in (downs, acrosses))
    return html.Div(buttons, className="tiles", style={"gridTemplate": f"{heights} / {widths}"})


def _pattern(viewer: Viewer, model: PatternSet, number: int) -> tuple[Children, Children, Children]:
    use, artist = patterns.pattern_use(viewer.rows, model, number), artist_of(model)
    values, window = patterns.row_values(viewer.rows, model, use.examples), use.pattern.window
    spread = f", with its points {window.dilation} apart" if window.dilation > 1 else ""
    place = where(model, use.pattern)
    about = (
        f"It may match {place if place.isalpha() else f'within {place}'}{spread}. "
        f"One match adds {text.number(use.weight, signed=True)} to the score"
        f"{', and three twice that' if model.counts else ''}. "
        f"It matches {text.percent(use.in_class)} of this class's rows, and "
        f"{text.percent(use.in_others)} of the others."
    )
    drawing = parts.drawn_pattern(model, use.pattern, values[0] if len(values) else None)
    matches = [
        chooser(
            [parts.drawn_matches(model, use.pattern, own), html.Span(f"Row {row}", className="muted")],
            "card-button",
            row=row,
        )
        for row, own in zip(use.examples, values, strict=True)
    ]
    asked = html.Ul([html.Li(words) for words in conditions(model, use.pattern)], className="asked")
    body = [
        html.Div(
            [drawing, html.P([about, " ", html.Span(artist.legend, className="muted")])],
            className="pattern-head",
        ),
        html.H3("Where it matches"),
        html.Div(
            matches or html.P("In none of the plotted rows.", className="muted"), className="shelf wide"
        ),
        html.H3("What it asks of a patch"),
        asked,
    ]
    title = [f"Pattern {number}, for ", *named_class(model.target, use.output)]
    return title, ["Where does it match, on real rows? ", chooser("Unselect", pattern=None)], body


PAINTER = Painter("row", paint)
