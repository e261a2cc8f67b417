"""Each curve as a card: a line for each step, with its effect, its rows and what was observed in them."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from clauselens.explain.labels import short_label
from clauselens.explain.page.sheet import Sheet
from clauselens.explain.page.sketch import sketch
from clauselens.explain.page.tags import Content, tag
from clauselens.model.scorecard import Steps, card_of, steps_of

OPEN_CURVES = 12  # about a screen of cards; the weaker ones are folded
LISTED_STEPS = 12  # a longer scale is sketched, with its table folded
LONG_LABEL = 90  # characters, about three lines; a longer set of levels is folded


def curve_cards(sheet: Sheet) -> Markup:
    """The strongest first, and then the names of the columns that have no curve."""
    model = sheet.model
    steps = steps_of(card_of(model), model.encoder)
    cards = []
    for rank, lines in enumerate(_curves(sheet, steps), start=1):
        if model.encoder.is_term[steps.field[lines.index[0]]]:
            cards.append(_terms_card(sheet, steps, lines, rank))
        else:
            cards.append(_card(sheet, steps, lines, rank))
    strong, weak = cards[:OPEN_CURVES], cards[OPEN_CURVES:]
    parts: list[Content] = [tag("div", "sc-cards", *strong)]
    if weak:
        summary = tag("summary", "", f"Weaker curves: {len(weak):,} more")
        parts.append(tag("details", "sc-more", summary, tag("div", "sc-cards", *weak), data_fold=""))
    return tag("div", "", *parts, _without_curves(sheet))


def _curves(sheet: Sheet, steps: Steps) -> list[pd.DataFrame]:
    """The lines of each card, the strongest first: a field's steps, or all the terms of a text column."""
    encoder, fields = sheet.model.encoder, steps.field[sheet.steps.index]
    names = [
        f"terms of {encoder.fields[field].feature}" if encoder.is_term[field] else f"field {field}"
        for field in fields
    ]
    groups = [lines for _, lines in sheet.steps.groupby(np.array(names), sort=False)]
    return sorted(groups, key=lambda lines: -(lines["weight"].abs() * lines["rows"]).sum())


def _terms_card(sheet: Sheet, steps: Steps, lines: pd.DataFrame, rank: int) -> Markup:
    """The terms that add most and those that take most away, with the others folded."""
    fields, feature = sheet.model.encoder.fields, lines["feature"].iloc[0]

    def table(terms: pd.DataFrame) -> Markup:
        return _table(sheet, feature, terms, [fields[field].part_name for field in steps.field[terms.index]])

    lines = lines.sort_values("weight", ascending=False, kind="stable")
    name = sheet.slots.curve_name(int(steps.field[lines.index[0]]), f"words in {feature}")
    heading = tag("div", "sc-card-heading", tag("span", "sc-rank", str(rank)), tag("strong", "", name))
    note = tag("p", "sc-note", "Add every line whose words the text has.")
    adding = lines[lines["weight"] > 0].head(LISTED_STEPS)
    taking = lines[lines["weight"] < 0].tail(LISTED_STEPS).iloc[::-1]
    middle = lines.drop([*adding.index, *taking.index])
    sides = [table(side) for side in (adding, taking) if len(side)]
    parts = [heading, note, tag("div", "sc-sides", *sides)]
    if len(middle):
        summary = tag("summary", "", f"Weaker words: {len(middle):,} more")
        parts.append(tag("details", "sc-more", summary, table(middle), data_fold=f"words in {feature}"))
    return tag("div", "sc-card sc-words-card", *parts)


def _card(sheet: Sheet, steps: Steps, lines: pd.DataFrame, rank: int) -> Markup:
    field = int(steps.field[lines.index[0]])
    described = sheet.model.encoder.fields[field]
    if not described.scale:
        lines = lines.sort_values("weight", ascending=False, kind="stable")
    heading = tag(
        "div",
        "sc-card-heading",
        tag("span", "sc-rank", str(rank)),
        tag("strong", "", sheet.slots.curve_name(field, described.name)),
        sheet.slots.curve(field),
    )
    labels = [short_label(described, steps.allowed[clause]) for clause in lines.index]
    table = _table(sheet, described.name, lines, labels)
    if not described.scale or len(lines) <= LISTED_STEPS:
        return tag("div", "sc-card", heading, table)
    summary = tag("summary", "", f"All {len(lines)} steps")
    folded = tag("details", "sc-more", summary, table, data_fold=described.name)
    return tag("div", "sc-card", heading, sketch(sheet, lines, labels), folded)


def _table(sheet: Sheet, name: str, lines: pd.DataFrame, labels: list[str]) -> Markup:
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
    figures = lines[["text", "weight", "rows", "observed"]].itertuples()
    body = []
    for label, (clause, text, weight, rows, observed) in zip(labels, figures, strict=True):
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
