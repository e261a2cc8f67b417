"""From rows to a `ClauseSet`. A new recipe is a class that follows `Recipe`, and a line in this table."""

from clauselens.recipes.cascade.recipe import Cascade
from clauselens.recipes.paper import Paper
from clauselens.recipes.protocol import Recipe
from clauselens.recipes.scorecard.recipe import Scorecard

RECIPES: dict[str, type[Recipe]] = {
    "scorecard": Scorecard,
    "cascade": Cascade,
    "paper": Paper,
}
