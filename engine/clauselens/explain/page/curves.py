"""Each curve as a card: a line for each step, with its effect, its rows and what was observed in them."""

from xml.etree.ElementTree import Element

import pandas as pd

from clauselens.explain.labels import short_label
from clauselens.explain.page.sheet import Sheet
from clauselens.explain.page.sketch import sketch
from clauselens.explain.page.tags import Content, tag
from clauselens.model.scorecard import Steps, card_of, steps_of

OPEN_CURVES = 12  # about a screen of cards; the weaker ones are folded
LISTED_STEPS = 12  # a longer scale is sketched, with its table folded
LONG_LABEL = 90  # characters, about three lines; a longer set of levels is folded


def curve_cards(sheet: Sheet) -> Element:
    """The strongest first, and then the names of the columns that have no curve."""
    model = sheet.model
    steps = steps_of(card_of(model), model.encoder)
    by_field = sheet.steps.groupby(steps.field[sheet.steps.index], sort=False)
    cards = [_card(sheet, steps, lines, rank) for rank, (_, lines) in enumerate(by_field, start=1)]
    strong, weak = cards[:OPEN_CURVES], cards[OPEN_CURVES:]
    parts: list[Content] = [tag("div", "sc-cards", *strong)]
    if weak:
        summary = tag("summary", "", f"Weaker curves: {len(weak):,} more")
        parts.append(tag("details", "sc-more", summary, tag("div", "sc-cards", *weak), data_fold=""))
    return tag("div", "", *parts, _without_curves(sheet))


def _card(sheet: Sheet, steps: Steps, lines: pd.DataFrame, rank: int) -> Element:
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


def _table(sheet: Sheet, name: str, lines: pd.DataFrame, labels: list[str]) -> Element:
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
            tag("td", "sc-weight", sheet.weight(weight)),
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
