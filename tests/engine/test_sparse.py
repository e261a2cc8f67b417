"""scipy's sparse matrices as rows."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from clauselens import ChecklistClassifier, TsetlinClassifier, TsetlinRegressor, load
from clauselens.errors import DataError


def matrix(n_rows, n_columns, density):
    return sparse.random_array((n_rows, n_columns), density=density, format="csr", rng=0)


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        (TsetlinClassifier, sparse.csr_matrix),
        (TsetlinRegressor, sparse.coo_array),
        (ChecklistClassifier, sparse.csc_array),
    ],
)
def test_a_sparse_matrix_gives_the_model_of_its_dense_form(kind, form):
    dense = matrix(300, 6, 0.4).toarray()
    y = ((dense[:, 1] > 0) | (dense[:, 4] > 0)).astype(int)
    model = kind(random_state=0).fit(form(dense), y)
    assert (model.predict(form(dense)) == kind(random_state=0).fit(dense, y).predict(dense)).all()


def test_of_a_wide_matrix_the_telling_columns_are_taken_and_none_is_made_dense(tmp_path):
    y = np.arange(2000) % 2
    X = sparse.hstack([matrix(2000, 100_000, 0.0002), sparse.csr_array(y[:, None] * 3.0)], format="csr")
    TsetlinClassifier(random_state=0).fit(X[:200, -9:], y[:200]).shapley(X[:2, -9:])  # loads the kernels
    tracemalloc.start()
    model = TsetlinClassifier(random_state=0, max_terms=50).fit(X, y)
    predicted, explained = model.predict(X), model.shapley(X[:20])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.shape[0] * X.shape[1] / 4  # even a byte a cell would be four times this
    assert (predicted == y).all()
    assert explained.values.sum(axis=1) + explained.base_values == pytest.approx(
        model.decision_function(X[:20])
    )
    assert list(model.counterfactual(X[:1], 1).changes) == ["x100000"]
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model").partial_fit(X[:10], y[:10])
    assert loaded.n_features_in_ == 100_001
    assert loaded.predict(X[:2].toarray()).tolist() == [0, 1]
    with pytest.raises(DataError, match="X has 50 features, but ClauseLens is expecting 100001"):
        model.predict(X[:, :50])


def test_a_stream_can_begin_with_sparse_rows():
    X = matrix(200, 30, 0.3)
    y = X[:, [2]].toarray().ravel() > 0
    assert TsetlinClassifier(random_state=0).partial_fit(X, y).score(X, y) == 1
    assert TsetlinClassifier(random_state=0, max_terms=25).partial_fit(X, y).n_features_in_ == 30
