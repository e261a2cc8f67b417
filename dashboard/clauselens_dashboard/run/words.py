"""Text on the Run page: a row's text shaded word by word, and a column's most important words."""

from dash import html
from dash.development.base_component import Component
from pandas import DataFrame

from clauselens.explain.words import TextSpan, shaded_text
from clauselens.model.clause_set import ClauseSet
from clauselens_dashboard import text, units
from clauselens_dashboard.palette import push_colours, translucent
from clauselens_dashboard.run.controls import more_button, scrolling
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import Children, attributes, table
from clauselens_server.views.words import leading_words

_MOST_PIECES = 600  # some pages of text; each is an element that the browser must draw
_LONGEST_PIECE = 2000  # characters
_STRONG_SHADE = 1.0  # in log-odds. A text of only weak words stays pale


class WordChoices(Choices):
    words: int = 20


def shaded_texts(model: ClauseSet, row: DataFrame, output: int) -> list[Component]:
    """One block for each text column."""
    return [_shaded(model, row, feature, output) for feature in model.encoder.text_features]


def word_table(viewer: Viewer, model: ClauseSet, feature: str) -> Component:
    target, output = model.target, viewer.output
    words = leading_words(viewer.rows, model, feature, output, max(viewer.choices(WordChoices).words, 1))
    if not words.leading:
        return html.P("The model uses none of this column's words.", className="muted")
    colours = push_colours(target, output)
    largest = max(abs(word.effect) for word in words.leading)
    lines: list[list[Children]] = []
    for word in words.leading:
        length = word.importance / (words.leading[0].importance or 1)
        bar = html.Div(style={"width": f"{length:.0%}", "background": colours[word.effect < 0]})
        lines.append(
            [
                html.Bdi(word.term),
                html.Div(bar, className="word-bar", title=text.number(word.importance)),
                text.in_column(word.effect, largest, signed=True),
                f"{word.observed.rows:,}",
                units.outcome(target, word.observed.mean) if word.observed.rows else "–",
                units.interval(target, word.observed),
            ]
        )
    lead = (
        f"The model uses {text.count(words.n_used, 'term')} of this text. A term's effect is what having it "
        f"adds, in {units.score_name(model, output)}. Its importance also grows with how common it is."
    )
    observed = f"Observed {units.outcome_name(target, output)}"
    head = ["Word or pair", "Importance", "Effect", words.counted.capitalize(), observed, "95% interval"]
    more = more_button("words", len(lines), words.n_used)
    terms = scrolling("Words and pairs", table(head, lines, [2, 3, 4, 5]))
    return html.Div([html.P(lead), terms, html.Div(more)], className="stack word-table")


def _shaded(model: ClauseSet, row: DataFrame, feature: str, output: int) -> Component:
    shaded, colours = shaded_text(model, row, feature, output), push_colours(model.target, output)
    pieces = shaded.pieces[:_MOST_PIECES]
    if rest := shaded.pieces[_MOST_PIECES:]:
        pieces.append(TextSpan(" [and the rest of the text]", sum(piece.contribution for piece in rest), ()))
    in_words = shaded.total - shaded.lacking
    largest = max(map(abs, [shaded.lacking, *(piece.contribution for piece in pieces)]))
    if not model.counts_votes and model.target.task.loss.is_logistic:
        largest = max(largest, _STRONG_SHADE)

    def mark(piece: TextSpan) -> Children:
        words = piece.text if len(piece.text) <= _LONGEST_PIECE else f"{piece.text[:_LONGEST_PIECE]} […] "
        if not piece.contribution:
            return words
        depth = (abs(piece.contribution) / largest) ** 0.7
        amount = text.number(piece.contribution, signed=True)
        terms = ", ".join(f"“{term}”" for term in piece.terms)
        return html.Mark(
            words,
            title=f"{amount} from {terms}" if terms else amount,
            style={"background": translucent(colours[piece.contribution < 0], 0.06 + 0.6 * depth)},
            **attributes(data_contribution=str(piece.contribution)),
        )

    total, present, lacking = (
        text.in_column(amount, largest, signed=True) for amount in (shaded.total, in_words, shaded.lacking)
    )
    sums = [
        f"Its words {present}, ",
        mark(TextSpan(f"words it lacks {lacking}", shaded.lacking, ())),
        f", in all {total} in {units.score_name(model, output)}.",
    ]
    body = [mark(piece) for piece in pieces] or html.Span("no text", className="muted")
    parts = [
        html.H3(f"{feature}, word by word"),
        html.P(body, className="shaded-text", dir="auto", tabIndex=0),
        html.P(sums, className="shaded-sums"),
    ]
    return html.Div(parts, className="shaded")
