"""Standard pictures of the rows, to set beside the clusters."""

from typing import Literal, get_args

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.utils.extmath import svd_flip

from clauselens.arrays import Bools, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.errors import DataError, SettingError
from clauselens.explain.shapley import shapley_values
from clauselens.model.clause_set import ClauseSet

Projection = Literal["pca", "contrastive", "tsne", "shapley"]

_COMMONEST_LEVELS = 16  # of a category get a column; rarer ones add little variance
_TSNE_INPUTS = 30  # PCA first reduces to these, as is usual: it is quicker and less noisy


def project(
    model: ClauseSet,
    codes: Codes,
    method: Projection = "pca",
    dimensions: int = 2,
    contrast: Bools | None = None,
) -> Floats:
    """(rows, dimensions). `contrast` marks the rows whose variation contrastive PCA sets aside."""
    if method not in get_args(Projection):
        raise SettingError(f"Projection: expected one of {get_args(Projection)}, found {method!r}.")
    if codes.shape[1] < 2:
        return np.zeros((codes.shape[1], dimensions))
    if method == "shapley":
        return pca(shapley_values(model, codes).reshape(codes.shape[1], -1), dimensions)
    matrix = numeric_matrix(model.encoder, codes)
    if method == "contrastive":
        if contrast is None or not contrast.any():
            raise DataError("Contrastive PCA expects some rows of a background class, and found none.")
        return contrastive_pca(matrix, contrast, dimensions)
    return tsne(matrix, dimensions) if method == "tsne" else pca(matrix, dimensions)


def numeric_matrix(encoder: Encoder, codes: Codes) -> Floats:
    """(rows, columns): standardised bin numbers, the mean if off the scale, and a column for each level."""
    columns = []
    for field, column in zip(encoder.fields, codes, strict=True):
        on_scale = np.isin(column, field.scale)
        if not field.scale:
            commonest = np.argsort(-np.bincount(column), kind="stable")[:_COMMONEST_LEVELS]
            columns += [(column == code).astype(np.float64) for code in commonest]
        elif on_scale.any():
            centred = np.where(on_scale, column - column[on_scale].mean(), 0.0)
            columns.append(centred / (centred.std() or 1.0))
    return np.column_stack(columns or [np.zeros(codes.shape[1])])


def principal_axes(matrix: Floats, dimensions: int) -> Floats:
    """(columns, dimensions), with zeros for the axes that too few rows or columns lack."""
    axes = np.zeros((matrix.shape[1], dimensions))
    if np.ptp(matrix, axis=0).any():
        found = PCA(min(dimensions, *matrix.shape), random_state=0).fit(matrix).components_
        axes[:, : len(found)] = found.T
    return axes


def pca(matrix: Floats, dimensions: int) -> Floats:
    return np.asarray((matrix - matrix.mean(axis=0)) @ principal_axes(matrix, dimensions))


def contrastive_pca(matrix: Floats, contrast: Bools, dimensions: int, alpha: float = 1.0) -> Floats:
    """Along the directions in which all rows vary, and the `contrast` rows do not."""
    spread = np.atleast_2d(np.cov(matrix.T, bias=True) - alpha * np.cov(matrix[contrast].T, bias=True))
    axes = np.linalg.eigh(spread).eigenvectors[:, ::-1][:, :dimensions]
    _, axes = svd_flip(None, axes.T, u_based_decision=False)  # fixed signs: no flips between frames
    points = (matrix - matrix.mean(axis=0)) @ axes.T
    return np.pad(points, ((0, 0), (0, dimensions - len(axes))))


def tsne(matrix: Floats, dimensions: int) -> Floats:
    start = pca(matrix, dimensions)
    if not start.any():
        return start
    perplexity = min(30.0, (len(matrix) - 1) / 3)
    embedding = TSNE(
        dimensions, perplexity=perplexity, max_iter=500, init=1e-4 * start / start.std(), random_state=0
    )
    inputs = pca(matrix, _TSNE_INPUTS) if matrix.shape[1] > _TSNE_INPUTS else matrix
    return np.asarray(embedding.fit_transform(inputs), np.float64)
