"""Similar rows, and the projections that the clusters are compared with."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from clauselens.encoding import fit_encoder
from clauselens.errors import DataError
from clauselens.explain.projections import contrastive_pca, pca, project
from clauselens.explain.similar import similar_rows
from tests.engine.explain.models import drawn, mixed_table


def test_similar_rows_by_hand():
    table = pd.DataFrame({"a": [1, 2, 3, None], "job": ["cook", "nurse", "cook", "cook"]})
    encoder = fit_encoder(table)
    codes = encoder.encode(table)
    positions, similarity = similar_rows(encoder, codes[:, :1], codes, 4)
    assert (positions.tolist(), similarity.tolist()) == ([0, 2, 3, 1], [1, 0.5, 0.5, 0.25])
    positions, similarity = similar_rows(encoder, codes[:, :1], codes, 2, importance=np.array([7.0, 1.0]))
    assert (positions.tolist(), similarity.tolist()) == ([0, 1], [1, 1 - 7 / 16 - 1 / 8])


def test_pca_equals_scikit_learn():
    matrix = np.random.default_rng(0).normal(size=(50, 6)) * np.arange(1, 7)
    np.testing.assert_allclose(pca(matrix, 3), PCA(3).fit_transform(matrix), atol=1e-9)


def test_contrastive_pca_finds_what_the_background_lacks():
    loud, quiet = np.tile([-10.0, 10.0], 4), np.array([0, 0, 0, 0, -3, -3, 3, 3])
    matrix = np.column_stack([loud, quiet])
    np.testing.assert_allclose(pca(matrix, 1)[:, 0], loud)
    np.testing.assert_allclose(contrastive_pca(matrix, quiet == 0, 1)[:, 0], quiet)


@pytest.mark.parametrize("method", ["pca", "contrastive", "tsne", "shapley"])
@pytest.mark.parametrize("rows", [[0], [0, 0, 0], [0, 1], list(range(12))])
def test_few_or_identical_rows_still_get_places(method, rows):
    table = mixed_table(0)
    model = drawn(table, "three", 0)
    points = project(model, model.encoder.encode(table.iloc[rows]), method, 3, np.arange(len(rows)) == 0)
    assert points.shape == (len(rows), 3)
    assert np.isfinite(points).all()


def test_contrastive_pca_needs_a_background():
    model = drawn(mixed_table(0), "two", 0)
    with pytest.raises(DataError, match="background class"):
        project(model, model.background, "contrastive")
