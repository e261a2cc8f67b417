"""A convolutional machine, which tells classes of pictures or signals apart."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from clauselens.arrays import Codes, Floats
from clauselens.convolution.heat import heat, hottest_tiles, importance
from clauselens.convolution.model import PatternSet, pieces
from clauselens.convolution.words import summary
from clauselens.errors import SettingError
from clauselens.estimators.convolutional import ConvolutionalClassifier
from clauselens.estimators.kinds.base import ModelKind
from clauselens.explain.reasons import table_of_answers
from clauselens.tables.layout.numbered import numbered_columns


class ConvolutionalKind(ModelKind):
    def __init__(self, estimator: type[ConvolutionalClassifier]) -> None:
        self._estimator = estimator
        self.noun, self.estimators = f"A model of {estimator.kind}", {"classifier": estimator}

    def columns(
        self, table: pd.DataFrame, drop: Sequence[str], keep: Sequence[str], settings: Mapping[str, Any]
    ) -> tuple[list[str], list[str]]:
        """Every point is kept, even one that never varies, and no other column."""
        offered = table.head(0).drop(columns=list(drop), errors="ignore")
        if numbered_columns(offered.columns) is None:
            offered = offered.select_dtypes(["number", "bool"])
        points = self._estimator(shape=settings.get("shape")).grid_for(offered).columns
        return list(dict.fromkeys([*drop, *table.columns.difference(list(points), sort=False)])), list(points)

    def scored(
        self, model: PatternSet, rows: pd.DataFrame, n_reasons: int, coverage: float | None = None
    ) -> pd.DataFrame:
        """Its reasons are the regions that count most for the predicted class."""
        codes = model.encoder.encode(rows)
        values, outputs = model.encoder.values(codes), model.outputs(codes)
        reasons = np.full((len(values), n_reasons), "", object)
        for part in pieces(len(values) if n_reasons else 0, model.bits.layers):
            for own, row_heat in zip(reasons[part], heat(model, values[part], outputs[part]), strict=True):
                tiles = hottest_tiles(model, row_heat, n_reasons)
                own[: len(tiles)] = [f"{place} ({total:+.3g})" for place, total in tiles.items()]
        return table_of_answers(model, codes, {}, reasons, coverage).set_axis(rows.index)

    def explained(self, model: PatternSet, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """Each point's heat."""
        grid = model.encoder
        codes = grid.encode(rows)
        outputs = model.outputs(codes) if output is None else np.full(len(rows), output)
        return pd.DataFrame(
            grid.flattened(heat(model, grid.values(codes), outputs)), rows.index, list(grid.features)
        )

    def importance(self, model: PatternSet, codes: Codes) -> Floats:
        return importance(model, codes)

    def in_words(self, model: PatternSet) -> str:
        return summary(model)

    def exportable(self, model: PatternSet) -> NoReturn:
        raise SettingError(f"A model of {model.kind} is not exported as code. Use its model file.")
