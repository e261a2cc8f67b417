"""What an estimator can do if its recipe is the scorecard. With another, each raises `SettingError`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from clauselens.encoding.columns import Rows
from clauselens.errors import SettingError
from clauselens.estimators.steering import SteeringMethods
from clauselens.evaluate.fidelity import fidelity_lines
from clauselens.explain import provenance, scorecard
from clauselens.explain.summary import summary
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import as_scorecard
from clauselens.model.target import Label
from clauselens.recipes.scorecard.plan import MAX_RULES


class ScorecardMethods(SteeringMethods):
    if TYPE_CHECKING:

        @property
        def model_(self) -> ClauseSet: ...

        origin_: Mapping[str, Any]

        def get_params(self, deep: bool = True) -> dict[str, Any]: ...

        def bands(self, X: Rows, y: Any, output: Label | None = None) -> pd.DataFrame: ...

        def _with_model(self, model: ClauseSet, **settings: object) -> Self: ...

    def curves(self, X: Rows | None = None, y: Any = None, output: Label | None = None) -> pd.DataFrame:
        """One row for each step: `output`, `feature`, `text`, `low`, `high`, `weight`, `rows`, `observed`.

        Given rows and their targets, it works for any recipe, and is then what `bands` gives.
        """
        if X is not None:
            return self.bands(X, y, output)
        return scorecard.curves(as_scorecard(self.model_)).reset_index(drop=True)

    def rules(self) -> pd.DataFrame:
        """One row for each rule: `output`, `text`, `features`, `weight`, `rows`, `share` and `observed`.

        `expected` is what the curves alone, `resized(0)`, predict for the same rows.
        """
        return scorecard.rules(as_scorecard(self.model_)).reset_index(drop=True)

    def pieces(self) -> pd.DataFrame:
        """`curves()` as `summary()` says them, with each long scale in a few sloped pieces.

        The weight runs straight from `start`, at the value `start_at`, to `end`. No step is further off than
        `deviation`.
        """
        return scorecard.pieces(as_scorecard(self.model_))

    def rule_groups(self) -> pd.DataFrame:
        """The texts of the `rules` on the same `features`, with the largest `share` of the effect first.

        A rule's effect is how far it moves a training row's score from the average, on average.
        """
        return scorecard.groups(as_scorecard(self.model_))

    @property
    def sizes_(self) -> pd.DataFrame:
        """The sizes that `resized` can give: `rules`, and `loss` on the validation rows, without edits."""
        try:
            return scorecard.sizes(as_scorecard(self.model_))
        except SettingError as error:  # so that `hasattr` answers
            raise AttributeError(str(error).replace("curves and rules", "sizes")) from None

    def resized(self, n: int) -> Self:
        """A new model with at most n rules, refitted for that size. It keeps to it as it learns on."""
        return self._with_model(as_scorecard(self.model_).resized(n), max_rules=min(n, MAX_RULES))

    def summary(self, every_step: bool = False) -> str:
        """The whole model as text, and how it was made. A surrogate says first how faithful it is.

        A long curve is said in `pieces()`, unless `every_step` is asked for.
        """
        model, origin = as_scorecard(self.model_), self.origin_
        defaults = type(self)().get_params()
        settings = self.get_params()
        if model.target.loss == "squared":
            settings["link"] = model.target.link  # `set_params` may have changed it since
        given = {name: settings[name] for name, default in defaults.items() if settings[name] != default}
        facts = {"Settings": provenance.settings_in_words(given)}
        facts |= provenance.constraints(model) | provenance.origin_facts(origin)
        parts = [summary(model, every_step), "\n".join(f"{name}: {words}" for name, words in facts.items())]
        if "imitates" in origin:
            parts.insert(0, "\n".join(fidelity_lines(model, origin["imitates"])))
        return "\n\n".join(parts)
