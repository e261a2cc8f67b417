"""A scorecard as HTML that needs no script: for the Model view, the report and a notebook."""

from collections.abc import Sequence

from markupsafe import Markup

from clauselens.explain.page.curves import curve_cards
from clauselens.explain.page.rules import rule_list
from clauselens.explain.page.sheet import Sheet, styled
from clauselens.explain.page.tags import tag
from clauselens.model.scorecard import Scorecard


def scorecard_html(model: Scorecard, outputs: Sequence[int] | None = None) -> Markup:
    """The whole model, with its own style. Of many classes the first is open, and the others are folded.

    `outputs` are the classes to show, if not all.
    """
    outputs = outputs or model.target.task.scored_outputs
    parts = []
    for output in outputs:
        sheet = Sheet(model, output)
        body = [
            tag("p", "sc-lead", sheet.how_to_read()),
            tag("h3", "sc-heading", "Curves"),
            curve_cards(sheet),
            tag("h3", "sc-heading", "Rules"),
            rule_list(sheet),
        ]
        if model.target.n_scores == 1:
            parts += body
        else:
            title = tag("summary", "", sheet.title)
            parts.append(tag("details", "sc-class", title, *body, open=output == outputs[0]))
    return styled(*parts)
