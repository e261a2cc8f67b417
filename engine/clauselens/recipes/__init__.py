"""From rows to a `ClauseSet`. A new recipe is a class that follows `Recipe`, and a line in this table."""

from collections.abc import Mapping

from clauselens.recipes.cascade.recipe import Cascade
from clauselens.recipes.ensemble.recipe import Ensemble
from clauselens.recipes.paper import Paper
from clauselens.recipes.protocol import Recipe
from clauselens.recipes.scorecard.recipe import ScorecardRecipe

RECIPES: dict[str, type[Recipe]] = {
    "scorecard": ScorecardRecipe,
    "ensemble": Ensemble,
    "cascade": Cascade,
    "paper": Paper,
}

_MACHINE_SETTINGS = {"n_clauses", "threshold", "specificity", "max_literals", "epochs"}
_DEFAULTS = {
    "boost": True,
    "binning": "auto",
    "link": "identity",
}  # the estimators' others are None


def is_given(name: str, value: object) -> bool:
    """Whether a setting asks for anything that the estimator's own default does not."""
    return value not in (None, {}, _DEFAULTS.get(name))


def recipe_of(settings: Mapping[str, object]) -> str:
    """The recipe that an estimator's settings name, or else imply.

    Those that size a Tsetlin Machine, and name nothing of the scorecard's, ask for the cascade.
    """
    given = {name for name, value in settings.items() if is_given(name, value)}
    if "recipe" in given:
        return str(settings["recipe"])
    only_scorecard = ScorecardRecipe.settings - Cascade.settings
    if given & _MACHINE_SETTINGS and not given & only_scorecard:
        return "cascade"
    return "scorecard"
