"""How an estimator shows in a notebook."""

from collections.abc import Callable
from typing import Any

from clauselens.estimators.base import Estimator
from clauselens.explain.page import scorecard_html
from clauselens.model.scorecard import Scorecard


class ShownAsScorecard(Estimator):
    """A fitted scorecard shows its curves and rules. Any other model keeps scikit-learn's diagram."""

    @property
    def _repr_html_(self) -> Callable[[], str]:
        model = self._scorecard()
        if model is None:
            diagram: Callable[[], str] = super()._repr_html_
            return diagram
        return lambda: scorecard_html(model)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        model = self._scorecard()
        return bundle if model is None else bundle | {"text/html": scorecard_html(model)}

    def _scorecard(self) -> Scorecard | None:
        snapshot = self._snapshot()
        if snapshot is None or not isinstance(snapshot.model, Scorecard):
            return None
        return snapshot.model
