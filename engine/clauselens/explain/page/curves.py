"""Each curve as a card: a line for each step, with its effect, its rows and what was observed in them."""

from functools import singledispatch

import pandas as pd
from markupsafe import Markup

from clauselens.explain.page.sheet import Sheet
from clauselens.explain.page.sketch import sketch
from clauselens.explain.page.tags import Content, tag
from clauselens.model.terms.curve import CurveTerm
from clauselens.model.terms.words import WordsTerm

OPEN_CURVES = 12  # about a screen of cards; the weaker ones are folded
LISTED_STEPS = 12  # a longer scale is sketched, with its table folded
LONG_LABEL = 90  # characters, about three lines; a longer set of levels is folded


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
    field = int(term.field[0])
    has_scale = bool(sheet.model.encoder.fields[field].scale)
    lines = _lines(sheet, term)
    if not has_scale:
        lines = lines.sort_values("weight", ascending=False, kind="stable")
    heading = tag(
        "div",
        "sc-card-heading",
        tag("span", "sc-rank", str(rank)),
        tag("strong", "", sheet.slots.curve_name(field, term.title)),
        sheet.slots.curve(field),
    )
    table = _table(sheet, term.title, lines)
    if not has_scale or len(lines) <= LISTED_STEPS:
        return tag("div", "sc-card", heading, table)
    summary = tag("summary", "", f"All {len(lines)} steps")
    folded = tag("details", "sc-more", summary, table, data_fold=term.title)
    return tag("div", "sc-card", heading, sketch(sheet, lines, term.labels()), folded)


@_card.register
def _words_card(term: WordsTerm, sheet: Sheet, rank: int) -> Markup:
    """The words that add most and those that take most away, with the others folded."""
    (feature,) = term.features
    lines = _lines(sheet, term).sort_values("weight", ascending=False, kind="stable")
    name = sheet.slots.curve_name(int(term.field[0]), term.title)
    heading = tag("div", "sc-card-heading", tag("span", "sc-rank", str(rank)), tag("strong", "", name))
    note = tag("p", "sc-note", "Add every line whose words the text has.")
    adding = lines[lines["weight"] > 0].head(LISTED_STEPS)
    taking = lines[lines["weight"] < 0].tail(LISTED_STEPS).iloc[::-1]
    middle = lines.drop([*adding.index, *taking.index])
    sides = [_table(sheet, feature, side) for side in (adding, taking) if len(side)]
    parts = [heading, note, tag("div", "sc-sides", *sides)]
    if len(middle):
        summary = tag("summary", "", f"Weaker words: {len(middle):,} more")
        parts.append(tag("details", "sc-more", summary, _table(sheet, feature, middle), data_fold=term.title))
    return tag("div", "sc-card sc-words-card", *parts)


def _lines(sheet: Sheet, term: CurveTerm) -> pd.DataFrame:
    """Its rows of `curves`, each with its `label`."""
    return sheet.steps.loc[term.clauses].assign(label=term.labels())


def _table(sheet: Sheet, name: str, lines: pd.DataFrame) -> Markup:
    head = tag(
        "tr",
        "",
        tag("th", "sc-label", "value", scope="col"),
        tag("th", "", "add", scope="col", colspan="2"),
        tag("th", "", "rows", scope="col"),
        tag("th", "", "observed", scope="col"),
        tag("td"),
    )
    most_rows = max(lines["rows"].max(), 1)
    figures = lines[["label", "text", "weight", "rows", "observed"]].itertuples()
    body = []
    for clause, label, text, weight, rows, observed in figures:
        cells = [
            tag("th", "sc-label", _label(label), scope="row", title=text),
            tag("td", "", sheet.bar(weight)),
            tag("td", "sc-weight", sheet.effect(weight)),
            tag("td", "sc-rows", f"{rows:,}", style=f"--share:{rows / most_rows:.0%}"),
            tag("td", "", sheet.outcome(observed)),
            tag("td", "sc-slot", sheet.slots.step(clause)),
        ]
        body.append(tag("tr", "", *cells))
    return tag("table", "", tag("thead", "", head), tag("tbody", "", *body), aria_label=name)


def _label(words: str) -> Content:
    if len(words) <= LONG_LABEL:
        return words
    end = words.rfind(", ", 0, LONG_LABEL // 2) + 1 or LONG_LABEL // 2
    return tag("details", "sc-levels", tag("summary", "", words[:end]), words[end:], data_fold=words[:end])


def _without_curves(sheet: Sheet) -> Content:
    with_curves = set(sheet.steps["feature"])
    flat = [name for name in sheet.model.encoder.features if name not in with_curves]
    if not flat:
        return None
    return tag("div", "sc-note", "No curve, as they add nothing on their own: ", _label(", ".join(flat)))
