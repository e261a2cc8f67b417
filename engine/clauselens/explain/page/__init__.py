"""A scorecard as HTML that needs no script: for the Model view, the report and a notebook."""

from collections.abc import Sequence

from markupsafe import Markup

from clauselens.arrays import Codes
from clauselens.explain.evidence import SeenRows
from clauselens.explain.page.curves import curve_cards
from clauselens.explain.page.rules import rule_list
from clauselens.explain.page.sheet import Sheet, styled
from clauselens.explain.page.tags import tag
from clauselens.model.scorecard import Scorecard


def scorecard_html(
    model: Scorecard, outputs: Sequence[int] | None = None, codes: Codes | None = None
) -> Markup:
    """The whole model, with its own style. Of many classes the first is open, and the others are folded.

    `outputs` are the classes whose curves to show, if not all. `codes` are training rows, if any are at hand.
    """
    outputs = outputs or model.target.task.scored_outputs
    has_many, parts = model.target.n_scores > 1, []
    for output in outputs:
        sheet = Sheet(model, output, seen=None if codes is None else SeenRows(model, codes, output))
        body = [
            tag("p", "sc-lead", sheet.how_to_read()),
            tag("h3", "sc-heading", "Curves"),
            curve_cards(sheet),
        ]
        if has_many:
            title = tag("summary", "", sheet.title)
            body = [tag("details", "sc-class", title, *body, open=output == outputs[0])]
        parts += body
    rules = rule_list(Sheet(model, outputs[0], every_class=has_many))
    return styled(*parts, tag("h3", "sc-heading", "Rules"), rules)
