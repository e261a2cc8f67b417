"""The report on a model of pictures or signals."""

from dash import html

from clauselens.convolution.model import PatternSet
from clauselens.evaluate.slices import natural_order
from clauselens_dashboard.convolution import parts
from clauselens_dashboard.convolution.drawing import artist_of
from clauselens_dashboard.report import errors, sections
from clauselens_dashboard.report.document import ReportBody, ReportSubject
from clauselens_dashboard.report.sections import CLASSES, ReportSection
from clauselens_dashboard.run.predictions import named_class, predicted, truly
from clauselens_dashboard.shell.blocks import panel
from clauselens_server.records.rows import RunRows
from clauselens_server.views import patterns
from clauselens_server.views.outcomes import class_names, outcomes
from clauselens_server.views.row import find_row
from clauselens_server.views.samples import judged

_PATTERNS = 10  # of a class
_ERRORS = 6


def report(subject: ReportSubject) -> ReportBody:
    rows, model = subject.rows, subject.model
    outputs = natural_order(class_names(model.target))[:CLASSES]
    found = [
        sections.quality(rows, model, subject.moments),
        *errors.table_sections(rows, model),
        _gallery(rows, model, outputs),
    ]
    if not subject.with_rows:  # the mean of a rare class would give a row away
        return ReportBody(found)
    found.append(
        ReportSection(panel("maps", "Importance", parts.MAPS_WORDS, parts.class_maps(rows, model, outputs)))
    )
    seen = outcomes(rows, model, judged(rows))
    worst = seen.worst(_ERRORS).tolist()
    title = "The worst errors" if worst else "Some rows"
    numbers = worst or seen.numbers[:_ERRORS].tolist()
    return ReportBody([*found, _heat(rows, model, title, numbers)], len(numbers))


def _gallery(rows: RunRows, model: PatternSet, outputs: list[int]) -> ReportSection:
    shelves = []
    for output in outputs:
        uses = patterns.gallery(rows, model, output, _PATTERNS)
        cards = [html.Div(parts.pattern_card(model, use, None), className="card-button") for use in uses]
        shelves += [html.H3(named_class(model.target, output)), html.Div(cards, className="shelf")]
    words = f"{parts.GALLERY_WORDS} {artist_of(model).legend}"
    return ReportSection(panel("gallery", "Patterns", words, *shelves))


def _heat(rows: RunRows, model: PatternSet, title: str, numbers: list[int]) -> ReportSection:
    cards = []
    for number in numbers:
        row, target = find_row(rows, model, number), model.target
        heading = [
            f"Row {number}: predicted ",
            *predicted(row.outcome, target),
            ", ",
            *truly(row.table, target, row.outcome),
        ]
        cards.append(
            html.Div([html.H3(heading), parts.heat_view(model, patterns.row_heat(rows, model, number))])
        )
    question = "What counted for and against the predicted class, and where?"
    return ReportSection(panel("heat", title, question, html.Div(cards, className="heats")))
