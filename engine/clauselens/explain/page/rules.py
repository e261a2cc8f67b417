"""Each rule as a sentence, with its weight and its evidence."""

import pandas as pd
from markupsafe import Markup

from clauselens.explain.page.sheet import Sheet
from clauselens.explain.page.tags import Content, tag

OPEN_RULES = 25  # as many as people read; those that help less are folded


def rule_list(sheet: Sheet) -> Markup:
    """In the order in which they help most."""
    if sheet.rules.empty:
        return tag("p", "sc-note", "There are no rules: the curves are the whole model.")
    lines = [_line(sheet, place) for place in range(len(sheet.rules))]
    first, rest = lines[:OPEN_RULES], lines[OPEN_RULES:]
    parts = [tag("ol", "sc-rules", *first)]
    if rest:
        summary = tag("summary", "", f"Rules that help less: {len(rest):,} more")
        parts.append(
            tag("details", "sc-more", summary, tag("ol", "sc-rules", *rest, start=f"{len(first) + 1}"))
        )
    return tag("div", "", *parts)


def _line(sheet: Sheet, place: int) -> Markup:
    clause, rule = int(sheet.rules.index[place]), sheet.rules.iloc[place]
    words = tag("span", "sc-words", *_conditions(sheet, clause))
    evidence = tag("span", "sc-evidence", *_evidence(sheet, rule))
    line = [
        tag("span", "sc-rank", str(place + 1)),
        tag("div", "sc-sentence", sheet.slots.rule_words(clause, words), evidence),
        sheet.bar(rule["weight"]),
        tag("span", "sc-weight", sheet.effect(rule["weight"])),
        tag("span", "sc-slot", sheet.slots.rule(clause)),
    ]
    return tag("li", "", tag("div", "sc-rule", *line), sheet.slots.under_rule(clause))


def _conditions(sheet: Sheet, clause: int) -> list[Content]:
    starts, fields, allowed = sheet.model.conditions
    parts: list[Content] = []
    for condition in range(starts[clause], starts[clause + 1]):
        words = sheet.model.encoder.describe(fields[condition], allowed[condition])
        parts += [tag("span", "sc-joint", " and " if parts else "If "), words]
    return parts


def _evidence(sheet: Sheet, rule: pd.Series) -> list[Content]:
    # Two figures that round to the same would be no evidence.
    finer = sheet.outcome(rule["observed"]) == sheet.outcome(rule["expected"])
    observed = tag("strong", "", sheet.outcome(rule["observed"], finer))
    before, after = sheet.wording.observed
    expected = sheet.outcome(rule["expected"], finer)
    return [
        f"On {rule['rows']:,} rows, ",
        before,
        observed,
        after,
        f", where the curves alone expect {expected}.",
    ]
