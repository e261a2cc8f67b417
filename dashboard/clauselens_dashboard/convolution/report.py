"""The report on a model of pictures or signals."""

from dash import html

from clauselens.arrays import Array
from clauselens.convolution.model import PatternSet
from clauselens.evaluate.slices import natural_order
from clauselens_dashboard.convolution import parts
from clauselens_dashboard.convolution.drawing import artist_of
from clauselens_dashboard.report import errors, sections
from clauselens_dashboard.report.document import ReportBody, ReportSubject
from clauselens_dashboard.report.sections import CLASSES, ReportSection
from clauselens_dashboard.run.predictions import named_class, predicted, truly
from clauselens_dashboard.shell.blocks import panel
from clauselens_server.views import patterns
from clauselens_server.views.outcomes import class_names, outcomes
from clauselens_server.views.patterns import PatternUse
from clauselens_server.views.row import find_row
from clauselens_server.views.samples import judged

_PATTERNS = 10  # of a class
_ERRORS = 6


def report(subject: ReportSubject) -> ReportBody:
    rows, model = subject.rows, subject.model
    outputs = natural_order(class_names(model.target))[:CLASSES]
    uses = {output: patterns.gallery(rows, model, output, _PATTERNS) for output in outputs}
    firsts = {use.examples[0] for own in uses.values() for use in own if use.examples}
    shown = sorted(firsts) if subject.with_rows else []
    examples = dict(zip(shown, patterns.row_values(rows, model, shown), strict=True))
    found = [
        sections.quality(rows, model, subject.moments),
        *errors.table_sections(rows, model),
        _gallery(model, uses, examples),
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
    return ReportBody([*found, _heat(subject, title, numbers)], len({*numbers, *shown}))


def _gallery(
    model: PatternSet, uses: dict[int, list[PatternUse]], examples: dict[int, Array]
) -> ReportSection:
    """`examples` are the rows that may be shown, by their numbers."""
    shelves = []
    for output, own in uses.items():
        drawn = [
            parts.pattern_card(model, use, examples.get(use.examples[0]) if use.examples else None)
            for use in own
        ]
        cards = [html.Div(card, className="card-button") for card in drawn]
        shelves += [html.H3(named_class(model.target, output)), html.Div(cards, className="shelf")]
    words = f"{parts.GALLERY_WORDS} {artist_of(model).legend}"
    return ReportSection(panel("gallery", "Patterns", words, *shelves))


def _heat(subject: ReportSubject, title: str, numbers: list[int]) -> ReportSection:
    rows, model, cards = subject.rows, subject.model, []
    for number in numbers:
        row, target = find_row(rows, model, number), model.target
        heading = [
            f"Row {number}: predicted ",
            *predicted(row.outcome, target),
            ", ",
            *truly(row.table, target, row.outcome),
        ]
        view = parts.heat_view(model, patterns.row_heat(rows, model, number))
        cards.append(html.Div([html.H3(heading), *parts.row_name(subject.run, row.table), view]))
    question = "What counted for and against the predicted class, and where?"
    return ReportSection(panel("heat", title, question, html.Div(cards, className="heats")))
