"""Each curve as a card: a line for each step or piece, with its weight, rows and observed outcome."""

from collections.abc import Iterator
from functools import singledispatch

import numpy as np
from markupsafe import Markup

from clauselens.explain.evidence import Evidence
from clauselens.explain.page.sheet import Sheet, folded_label
from clauselens.explain.page.sketch import sketch
from clauselens.explain.page.tags import Content, tag
from clauselens.explain.summary import pieces_note
from clauselens.model.terms.curve import LISTED_STEPS, CurveTerm
from clauselens.model.terms.pieces import CurvePiece
from clauselens.model.terms.words import WordsTerm

OPEN_CURVES = 12  # about a screen of cards; the weaker ones are folded
MOST_DISAGREEMENTS = 2  # under one curve
RULES_HINT = "What the rules on this column add on these rows, beyond their average. It is no line to add."


def curve_cards(sheet: Sheet) -> Markup:
    """The strongest first, and then the names of the columns that have no curve."""
    cards = [_card(term, sheet, rank) for rank, term in enumerate(sheet.curves, start=1)]
    strong, weak = cards[:OPEN_CURVES], cards[OPEN_CURVES:]
    parts: list[Content] = [tag("div", "sc-cards", *strong)]
    if weak:
        summary = tag("summary", "", f"Weaker curves: {len(weak):,} more")
        parts.append(tag("details", "sc-more", summary, tag("div", "sc-cards", *weak), data_fold=""))
    return tag("div", "", *parts, _without_curves(sheet))


@singledispatch
def _card(term: CurveTerm, sheet: Sheet, rank: int) -> Markup:
    field, pieces = int(term.field[0]), term.pieces
    if not sheet.model.encoder.fields[field].scale:
        pieces = sorted(pieces, key=lambda piece: -piece.start)
    heading = _heading(sheet, term, rank, sheet.slots.curve(field))
    evidence = None
    if sheet.seen is not None and rank <= OPEN_CURVES:
        by_code = sheet.seen.evidence(field)
        evidence = [by_code.of(np.flatnonzero(piece.allowed)) for piece in pieces]
    body = [_table(sheet, term, pieces, evidence), *_disagreements(sheet, term, pieces, evidence or [])]
    if len(pieces) == len(term.clauses):
        return tag("div", "sc-card", heading, *body)
    summary = tag("summary", "", pieces_note(term, sheet.weight))
    steps = tag("details", "sc-more", summary, _table(sheet, term, term.single_lines()), data_fold=term.title)
    return tag("div", "sc-card", heading, sketch(sheet, term), *body, steps)


@_card.register
def _words_card(term: WordsTerm, sheet: Sheet, rank: int) -> Markup:
    """The words that add most and those that take most away, with the others folded."""
    lines = sorted(term.single_lines(), key=lambda line: -line.start)
    adding = [line for line in lines[:LISTED_STEPS] if line.start > 0]
    taking = [line for line in lines[::-1][:LISTED_STEPS] if line.start < 0]
    middle = lines[len(adding) : len(lines) - len(taking)]
    sides = [_table(sheet, term, side) for side in (adding, taking) if side]
    note = tag("p", "sc-note", "Add every line whose words the text has.")
    parts = [_heading(sheet, term, rank), note, tag("div", "sc-sides", *sides)]
    if middle:
        summary = tag("summary", "", f"Weaker words: {len(middle):,} more")
        parts.append(tag("details", "sc-more", summary, _table(sheet, term, middle), data_fold=term.title))
    return tag("div", "sc-card sc-words-card", *parts)


def _heading(sheet: Sheet, term: CurveTerm, rank: int, control: Content = None) -> Markup:
    name = tag("strong", "", sheet.slots.curve_name(int(term.field[0]), term.title))
    return tag("div", "sc-card-heading", tag("span", "sc-rank", str(rank)), name, control)


def _table(
    sheet: Sheet, term: CurveTerm, pieces: list[CurvePiece], evidence: list[Evidence] | None = None
) -> Markup:
    """It has a column for the rules if they add anything to any of these lines."""
    by_rules = [np.nan_to_num(own.rules) for own in evidence or []]
    has_rules = any(by_rules)
    head = [
        tag("th", "sc-label", "value", scope="col"),
        tag("th", "", "add", scope="col", colspan="2"),
        tag("th", "", "rules", scope="col", title=RULES_HINT) if has_rules else None,
        tag("th", "", *sheet.rows_heading, scope="col"),
        tag("th", "", "observed", scope="col"),
        tag("td"),
    ]
    most_rows, body = max(1, *(piece.rows for piece in pieces)), []
    for place, piece in enumerate(pieces):
        text = term.text_of(piece)
        if len(piece.lines) == 1:
            control = sheet.slots.step(int(term.clauses[piece.lines[0]]))
            weight = [
                tag("td", "", sheet.bar(piece.start)),
                tag("td", "sc-weight", sheet.effect(piece.start)),
            ]
        else:
            control = sheet.slots.piece(text, sheet.output)
            weight = [tag("td", "sc-weight", *_slope(sheet, piece), colspan="2")]
        cells = [
            tag("th", "sc-label", folded_label(term.label_of(piece)), scope="row", title=text),
            *weight,
            tag("td", "sc-joint", sheet.weight(by_rules[place])) if has_rules else None,
            tag("td", "sc-rows", f"{piece.rows:,.0f}", style=f"--share:{piece.rows / most_rows:.0%}"),
            tag("td", "", sheet.outcome(piece.observed)),
            tag("td", "sc-slot", control),
        ]
        body.append(tag("tr", "", *cells))
    parts = tag("thead", "", tag("tr", "", *head)), tag("tbody", "", *body)
    return tag("table", "", *parts, aria_label=term.title)


def _slope(sheet: Sheet, piece: CurvePiece) -> list[Content]:
    ends = f"{sheet.weight(piece.start)} {'↗' if piece.end > piece.start else '↘'} {sheet.weight(piece.end)}"
    return [ends, tag("small", "sc-joint", piece.slope_in_words().replace("-", "−"))]


def _disagreements(
    sheet: Sheet, term: CurveTerm, pieces: list[CurvePiece], evidence: list[Evidence]
) -> Iterator[Markup]:
    """Where what was observed belies a line's weight: the column that accounts for it."""
    found = [(own, piece) for own, piece in zip(evidence, pieces, strict=False) if own.disagrees]
    before, after = sheet.wording.observed
    for own, piece in sorted(found, key=lambda pair: -abs(pair[0].others))[:MOST_DISAGREEMENTS]:
        seen = f" adds {sheet.weight(own.curve)}, yet {before}{sheet.outcome(piece.observed)}{after}: "
        why = f"other columns add {sheet.weight(own.others)} on these rows, mainly "
        label = folded_label(term.label_of(piece))
        yield tag("div", "sc-note sc-disagrees", label, seen, why, tag("strong", "", own.mainly), ".")


def _without_curves(sheet: Sheet) -> Content:
    with_curves = {term.features[0] for term in sheet.curves}
    flat = [name for name in sheet.model.encoder.features if name not in with_curves]
    if not flat:
        return None
    return tag(
        "div", "sc-note", "No curve, as they add nothing on their own: ", folded_label(", ".join(flat))
    )
