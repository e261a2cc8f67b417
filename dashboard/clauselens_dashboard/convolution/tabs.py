"""The tabs of a run on pictures or signals."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component
from pydantic import Field

from clauselens_dashboard import text
from clauselens_dashboard.convolution import machine
from clauselens_dashboard.convolution.drawing import artist_of, shown
from clauselens_dashboard.run import answers
from clauselens_dashboard.run.controls import chooser, more_button, scrolling
from clauselens_dashboard.run.parts import Painter, Props, Section, Tab
from clauselens_dashboard.run.tabs import again, errors, feeding, moments
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import Children, clipped, panel, state
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_server.views import patterns
from clauselens_server.views.outcomes import class_names, outcomes
from clauselens_server.views.samples import judged

_MOST_THUMBNAILS = 384


class ThumbnailChoices(Choices):
    thumbnails: int = Field(48, ge=1, le=_MOST_THUMBNAILS)


def _thumbnails(viewer: Viewer, numbers: Sequence[int]) -> Children:
    """The first so many of these rows, each with its label, and its prediction if that differs."""
    rows, model = viewer.rows, patterns.pattern_set(viewer.model)
    first = list(numbers[: viewer.choices(ThumbnailChoices).thumbnails])
    values, artist, names = (
        patterns.row_values(rows, model, first),
        artist_of(model),
        class_names(model.target),
    )
    said, truths = model.outputs(model.encoder.codes(values)), model.target.class_numbers(rows.y.loc[first])
    cards = []
    for number, own, output, truth in zip(first, values, said.tolist(), truths.tolist(), strict=True):
        label = names[truth] if truth >= 0 else "no label"
        words = [
            clipped(label),
            html.Span(clipped(f"→ {names[output]}"), className="mistaken") if output != truth else None,
        ]
        cards.append(
            chooser([shown(artist.row(own), artist.noun, f"Row {number}"), *words], "card-button", row=number)
        )
    more = more_button("thumbnails", len(first), len(numbers)) if len(first) < _MOST_THUMBNAILS else None
    return [html.Div(cards, className="shelf wide"), more]


def _in_group(viewer: Viewer) -> list[int] | None:
    return None if viewer.group is None else viewer.rows.table.index[viewer.group.positions].tolist()


def rows_layout(viewer: Viewer) -> Component:
    question = "What do the rows look like? An arrow gives a prediction that differs. Click one to see why."
    return panel("rows", "Rows", question, scrolling("Rows", Holder(id="thumbnails")))


def paint_rows(viewer: Viewer) -> Props:
    numbers = _in_group(viewer) or viewer.rows.table.index.tolist()
    return {"thumbnails": {"markup": markup(_thumbnails(viewer, numbers))}}


def errors_layout(viewer: Viewer) -> Component:
    confused = panel("confused", "Confused rows", None, scrolling("Confused rows", Holder(id="confused")))
    return html.Div(
        [html.Div([errors.confusion_panel(viewer), confused], className="columns"), errors.curves_panel()],
        className="stack",
    )


def paint_confused(viewer: Viewer) -> Props:
    sample = judged(viewer.rows)
    numbers = _in_group(viewer) or outcomes(viewer.rows, viewer.model, sample).worst(len(sample)).tolist()
    words = f"Which {sample.words} are furthest off? Click a cell of the matrix for its own."
    if viewer.group is not None:
        words = f"{text.count(len(numbers), 'row')} {viewer.group.words}. Click one to see why."
    body = (
        _thumbnails(viewer, numbers)
        if numbers
        else state("No errors", "Every one of these rows is predicted rightly.")
    )
    return {"confused": {"markup": markup(body)}, "confused-subtitle": {"children": words}}


_ERROR_PAINTERS = [
    Painter("confusion", errors.paint_confusion),
    Painter("curves", errors.paint_curves),
    Painter("confused", paint_confused),
]

TABS = [
    Tab("errors", "Errors", answers.how_wrong, [Section("errors", errors_layout, _ERROR_PAINTERS)]),
    Tab("rows", "Rows", answers.which_rows, [Section("rows", rows_layout, [Painter("rows", paint_rows)])]),
    Tab("machine", "Machine", machine.answer, [machine.SECTION]),
    Tab(
        "time",
        "Over time",
        answers.what_changed,
        [Section("stream", feeding.layout, [feeding.PAINTER]), moments.SECTION],
    ),
    Tab("improve", "Improve", answers.how_good, [again.SECTION]),
]
