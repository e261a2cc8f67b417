"""The choice among a Tsetlin Machine's recipes, and the fields of the form that each one understands."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from clauselens.recipes import RECIPES
from clauselens_dashboard.names import RECIPE_NAMES

DEFAULT = "scorecard"

_MEANINGS = {
    "scorecard": "Curves and a few rules, on one page.",
    "ensemble": "Smooth curves and hundreds of clauses, explained row by row.",
    "cascade": "The machine's best clauses, weighed together.",
    "paper": "The Tsetlin Machine of the paper.",
}
_OF_SCORECARD = {"tsetlin-max_rules"}
_OF_WEIGHTED = {"number", "weight"}  # for the recipes that take row weights, and with them a link or a loss
# A scorecard takes these too, but there they only size the machine that proposes its rules.
_OF_MACHINES = {
    f"tsetlin-{name}" for name in ("n_clauses", "max_literals", "threshold", "specificity", "epochs")
}


def choice() -> Component:
    options = [
        dmc.Radio(value=recipe, label=RECIPE_NAMES[recipe], description=meaning, size="xs")
        for recipe, meaning in _MEANINGS.items()
    ]
    group = dmc.RadioGroup(
        dmc.Stack(options, gap=6, mt=4), id={"field": "tsetlin-recipe"}, value=DEFAULT, label="Make it"
    )
    return html.Div(group, className="if-tsetlin recipes")


def shown_for(name: str) -> str:
    """The class by which the style sheet hides this field while the chosen recipe has no use for it."""
    if name in _OF_SCORECARD:
        return "if-scorecard"
    return "unless-scorecard" if name in _OF_MACHINES else ""


def in_sight(given: Mapping[str, Any]) -> dict[str, Any]:
    """Without what was filled in for another recipe."""
    recipe = given.get("tsetlin-recipe", DEFAULT)
    hidden = _OF_MACHINES if recipe == DEFAULT else _OF_SCORECARD
    if recipe not in RECIPES or not RECIPES[recipe].takes_weights:
        hidden = hidden | _OF_WEIGHTED
    return {name: value for name, value in given.items() if name not in hidden}
