"""The rules with their weights and evidence: a few as sentences, and many as grids and decision tables."""

from markupsafe import Markup

from clauselens.encoding import level_text
from clauselens.encoding.labels import short_label
from clauselens.explain.page.sheet import Sheet, folded_label
from clauselens.explain.page.tags import Content, tag
from clauselens.explain.rule_groups import (
    FEW_RULES,
    RuleGrid,
    RuleGroup,
    RuleLine,
    count_leading,
    overview,
    rule_groups,
    rule_lines,
)
from clauselens.explain.summary import CAPPED

_OPEN_RULES = 6  # of a group; those that move scores less are folded
_STRONGEST_TINT = 0.55  # text stays legible on it, in both themes


def rule_list(sheet: Sheet) -> Markup:
    capped = tag("p", "sc-lead", tag("strong", "", CAPPED)) if sheet.model.is_capped else None
    return tag("div", "", capped, _listed(sheet))


def _listed(sheet: Sheet) -> Markup:
    """A few come in the order in which they help most. Of many, the groups that matter less are folded."""
    rules = rule_lines(sheet.model, None if sheet.every_class else sheet.score)
    if not rules:
        return tag("p", "sc-note", "There are no rules: the curves are the whole model.")
    if len(rules) <= FEW_RULES:
        sentences = [_sentence(sheet, rule, rank) for rank, rule in enumerate(rules, start=1)]
        return tag("ol", "sc-rules", *sentences)
    groups = rule_groups(rules)
    shown = [_group(sheet, group, rank) for rank, group in enumerate(groups, start=1)]
    n_open = count_leading(groups)
    how = " Add every rule that holds. Beside what was observed is what the curves alone expect."
    parts = [tag("p", "sc-lead", overview(groups), how), *shown[:n_open]]
    if rest := groups[n_open:]:
        share = sum(group.share for group in rest)
        summary = tag("summary", "", f"Weaker groups: {len(rest):,} more, with {share:.0%} of the effect")
        parts.append(tag("details", "sc-more", summary, *shown[n_open:], data_fold="weaker groups"))
    return tag("div", "", *parts)


def _sentence(sheet: Sheet, rule: RuleLine, rank: int) -> Markup:
    conditions: list[Content] = []
    for field, passing in zip(rule.term.field, rule.term.passing, strict=True):
        joint = tag("span", "sc-joint", " and " if conditions else "If ")
        conditions += [joint, sheet.model.encoder.describe(field, passing)]
    words = sheet.slots.rule_words(rule.clause, tag("span", "sc-words", *conditions))
    observed, expected = _outcomes(sheet, rule)
    before, after = sheet.model.target.wording(int(sheet.model.output[rule.clause])).observed
    seen = f"On {rule.term.rows[rule.line]:,.0f} rows, {before}", tag("strong", "", observed), after
    evidence = tag("span", "sc-evidence", *seen, f", where the curves alone expect {expected}.")
    line = [
        tag("span", "sc-rank", str(rank)),
        tag("div", "sc-sentence", words, evidence, _other_classes(sheet, rule)),
        sheet.bar(rule.weight),
        tag("span", "sc-weight", _weight(sheet, rule)),
        tag("span", "sc-slot", sheet.slots.rule(rule.clause)),
    ]
    return tag("li", "", tag("div", "sc-rule", *line), sheet.slots.under_rule(rule.clause))


def _group(sheet: Sheet, group: RuleGroup, rank: int) -> Markup:
    title, n_rules = ", ".join(group.names), len(group.rules)
    heading = tag(
        "div",
        "sc-card-heading",
        tag("span", "sc-rank", str(rank)),
        tag("strong", "", title),
        tag("span", "sc-note", f"{n_rules:,} rule{'s' * (n_rules > 1)}, {group.share:.1%} of the effect"),
    )
    grid = None if sheet.every_class else group.grid(sheet.model.card.code_rows)
    first, rest = group.rules[:_OPEN_RULES], group.rules[_OPEN_RULES:]
    parts = [None if grid is None else _grid(sheet, group, grid), _decision_table(sheet, group, first)]
    if rest:
        summary = tag("summary", "", f"Weaker rules: {len(rest):,} more")
        parts.append(tag("details", "sc-more", summary, _decision_table(sheet, group, rest), data_fold=title))
    body = tag("div", "sc-sideways", *parts, tabindex="0", role="group", aria_label=title)
    return tag("div", "sc-card sc-group", heading, body)


def _grid(sheet: Sheet, group: RuleGroup, grid: RuleGrid) -> Markup:
    down, across = (sheet.model.encoder.fields[field] for field in group.fields)
    columns = [tag("th", "", folded_label(short_label(across, band)), scope="col") for band in grid.across]
    head = [
        tag("tr", "", tag("td"), tag("th", "", across.name, colspan=len(columns))),
        tag("tr", "", tag("th", "", down.name), *columns),
    ]
    largest, body = abs(grid.weights).max() or 1.0, []
    for band, weights in zip(grid.down, grid.weights.tolist(), strict=True):
        cells = [_cell(sheet, weight, largest) for weight in weights]
        body.append(tag("tr", "", tag("th", "", folded_label(short_label(down, band)), scope="row"), *cells))
    caption = tag(
        "caption", "", "What these rules add together", None if grid.is_exact else ", on average in each cell"
    )
    return tag("table", "sc-grid", caption, tag("thead", "", *head), tag("tbody", "", *body))


def _cell(sheet: Sheet, weight: float, largest: float) -> Markup:
    tint = f"--tint:{abs(weight) / largest * _STRONGEST_TINT:.0%}"
    return tag(
        "td", "sc-rise" if weight > 0 else "sc-fall", sheet.weight(weight) if weight else "", style=tint
    )


def _decision_table(sheet: Sheet, group: RuleGroup, rules: list[RuleLine]) -> Markup:
    head = [tag("th", "sc-label", name, scope="col") for name in group.names]
    head += [tag("th", "", "add", scope="col", colspan="2")]
    head += [*(tag("th", "", name, scope="col") for name in ("rows", "observed", "expected")), tag("td")]
    body = []
    for rule in rules:
        passing = dict(zip(rule.term.field.tolist(), rule.term.passing, strict=True))
        cells = []
        for field in group.fields:
            label: Content = tag("span", "sc-joint", "any")
            if field in passing:
                label = folded_label(short_label(sheet.model.encoder.fields[field], passing[field]))
            cells.append(tag("td", "sc-label", label))
        rows = tag("span", "sc-rule-rows", f"{rule.term.rows[rule.line]:,.0f}")
        cells += [
            tag("td", "", sheet.bar(rule.weight)),
            tag("td", "sc-weight", _weight(sheet, rule)),
            tag("td", "", sheet.slots.rule_words(rule.clause, rows)),
            *(tag("td", "", outcome) for outcome in _outcomes(sheet, rule)),
            tag("td", "sc-slot", sheet.slots.rule(rule.clause)),
        ]
        body.append(tag("tr", "sc-rule-line", *cells, title=rule.term.title))
        for more in filter(None, [_other_classes(sheet, rule), sheet.slots.under_rule(rule.clause)]):
            body.append(tag("tr", "", tag("td", "sc-label sc-under", more, colspan=len(cells))))
    return tag("table", "sc-decisions", tag("thead", "", tag("tr", "", *head)), tag("tbody", "", *body))


def _outcomes(sheet: Sheet, rule: RuleLine) -> tuple[str, str]:
    """Observed and expected. Two figures that round to the same would be no evidence."""
    observed, expected = rule.term.observed[rule.line], rule.term.expected[rule.line]
    finer = sheet.outcome(observed) == sheet.outcome(expected)
    return sheet.outcome(observed, finer), sheet.outcome(expected, finer)


def _weight(sheet: Sheet, rule: RuleLine) -> str:
    return _for_class(sheet, rule, rule.line) if sheet.every_class else sheet.effect(rule.weight)


def _other_classes(sheet: Sheet, rule: RuleLine) -> Content:
    if not rule.other_lines:
        return None
    others = ", ".join(_for_class(sheet, rule, line) for line in rule.other_lines)
    return tag("span", "sc-evidence", "Also ", folded_label(others))


def _for_class(sheet: Sheet, rule: RuleLine, line: int) -> str:
    label = sheet.model.target.outputs[sheet.model.output[rule.term.clauses[line]]]
    return f"{sheet.weight(rule.term.weight[line])} for {level_text(label)}"
