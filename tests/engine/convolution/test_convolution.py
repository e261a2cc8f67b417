"""The convolutional machine, against a naive one and on shapes that were planted."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from clauselens import DataError, ModelFileError, PictureClassifier, SettingError, SignalClassifier
from clauselens.convolution import readout, stream
from clauselens.estimators.loading import estimator_of, from_bytes
from tests.engine.convolution.samples import pictures, signals

KINDS = {"pictures": (PictureClassifier, pictures), "signals": (SignalClassifier, signals)}
SMALL = {"n_clauses": 200, "epochs": 3, "random_state": 0}


@pytest.fixture(scope="module", params=KINDS)
def fitted(request):
    kind, sample = KINDS[request.param]
    return kind(n_clauses=1024, epochs=5, random_state=0).fit(*sample(300)[:2]), sample


def measure(row, bit, window, top, left):
    """What one bit of one patch compares with its cut, from the definitions."""
    plane, step = row[bit.channel].astype(np.float32), window.dilation
    y, x = top + bit.at[0] * step, left + bit.at[1] * step
    steps = plane[0, left : left + window.extent[1] : step]
    return {
        "value": lambda: plane[y, x],
        "detail": lambda: plane[y, x] - gaussian_filter(plane, 1, mode="nearest")[y, x],
        "contrast": lambda: plane[y, x] - gaussian_filter(plane, 2, mode="nearest")[y, x],
        "across": lambda: plane[y, x + 1] - plane[y, x],
        "down": lambda: plane[y + 1, x] - plane[y, x],
        "mean": lambda: sum(steps) / len(steps),
        "offset": lambda: plane[0, x] - sum(steps) / len(steps),
        "change": lambda: plane[0, x + step] - plane[0, x],
        "bend": lambda: (plane[0, x + 2 * step] - plane[0, x + step]) - (plane[0, x + step] - plane[0, x]),
    }[bit.measure]()


def naive_matches(row, pattern):
    window, found = pattern.window, []
    for top, left in np.ndindex(*np.subtract(row.shape[1:], window.extent) + 1):
        places = [top >= cut for cut in window.zones[0]] + [left >= cut for cut in window.zones[1]]

        def is_set(number, top=top, left=left, places=places):
            if number >= len(window.bits):
                return places[number - len(window.bits)]
            return measure(row, window.bits[number], window, top, left) >= window.bits[number].cut

        if all(is_set(literal // 2) != literal % 2 for literal in np.flatnonzero(pattern.literals)):
            found.append((top, left))
    return found


@pytest.mark.parametrize(
    ("kind", "shape"),
    [(PictureClassifier, (9, 7, 2)), (PictureClassifier, (5, 170)), (SignalClassifier, (3, 800))],
)
def test_scores_and_heat_equal_a_naive_sum_over_patches(kind, shape):
    X = np.random.RandomState(0).rand(12, *shape)
    estimator = kind(n_clauses=256, epochs=2, random_state=0).fit(X, np.arange(12) % 3)
    model = estimator.model_
    model.weights[np.arange(256) % 8 > 0] = 0  # the naive way is slow
    row = model.encoder.values(model.encoder.encode(X[:1]))[0]
    score, heat = model.bias[2], np.zeros(row.shape)
    distances = [np.abs(plane - np.median(plane)) for plane in row.astype(float)]
    claims = np.array([np.minimum(1 + distance / distance.mean() / 2, 3) for distance in distances])
    for pattern in map(model.pattern, range(0, 256, 8)):
        matches, window = naive_matches(row, pattern), pattern.window
        part = float(model.weights[pattern.number, 2]) * np.log2(1 + len(matches))
        score += part
        bits = [
            window.bits[literal // 2] for literal in np.flatnonzero(pattern.literals[: 2 * len(window.bits)])
        ]
        points = {(bit.channel, *point) for bit in bits for point in bit.tested}
        for top, left in matches:
            tested = [
                (channel, top + y * window.dilation, left + x * window.dilation) for channel, y, x in points
            ]
            for point in tested:
                heat[point] += part / len(matches) * claims[point] / sum(claims[other] for other in tested)
    assert np.count_nonzero(heat) > 20
    assert estimator.decision_function(X[:1])[0, 2] == pytest.approx(score, abs=1e-9)
    assert estimator.heat(X[:1], output=2) == pytest.approx(model.encoder.like(X[:1], heat[None]), abs=1e-9)


def test_a_planted_shape_is_found_wherever_it_lies_and_is_the_hottest(fitted):
    model, sample = fitted
    X, y, planted = sample(150, seed=1)
    assert model.score(X, y) >= 0.95
    hottest = model.heat(X).reshape(150, -1).argmax(axis=1)
    assert planted.reshape(150, -1)[np.arange(150), hottest].mean() >= 0.9


def test_blanking_the_hottest_tenth_costs_three_times_as_much_as_a_random_tenth(fitted):
    model, sample = fitted
    X, y, _ = sample(150, seed=1)
    flat, rows, falls = X.reshape(150, -1), np.arange(150), []
    for order in (model.heat(flat), np.random.RandomState(0).rand(*flat.shape)):
        blanked = np.where(order >= np.quantile(order, 0.9, axis=1, keepdims=True), 0, flat)
        falls.append((model.decision_function(flat) - model.decision_function(blanked))[rows, y].mean())
    assert falls[0] > 3 * falls[1] > 0


@pytest.mark.parametrize("labels", [["a", "b", "c"], [False, True, True]])
def test_heat_adds_up_to_the_score_less_a_constant(labels):
    X, y, _ = signals(30)
    model = SignalClassifier(**SMALL).fit(X, np.array(labels)[y])
    scores = model.decision_function(X)
    by_class = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    for label, own in zip(model.classes_, by_class.T, strict=True):
        assert np.ptp(own - model.heat(X, label).sum(axis=(1, 2))) < 1e-9
        is_predicted = model.predict(X) == label
        assert np.array_equal(model.heat(X)[is_predicted], model.heat(X, label)[is_predicted])


def test_patterns_are_listed_heaviest_first(fitted):
    model, _ = fitted
    patterns = model.patterns()
    first = patterns.iloc[0]
    assert patterns.weight.is_monotonic_decreasing
    assert first.weight == model.model_.weights[patterns.index[0], first.output]
    assert 0 < first.text.count(" AND ") < first.literals


@pytest.mark.parametrize("ridge_rows", [2048, 16])
@pytest.mark.parametrize("name", KINDS)
def test_threads_and_stops_do_not_change_the_model(name, ridge_rows, monkeypatch):
    monkeypatch.setattr(readout, "RIDGE_ROWS", ridge_rows)
    monkeypatch.setattr(readout, "_FEWEST_BATCHES", 20)
    kind, sample = KINDS[name]
    X, y, _ = sample(45)
    snapshots = []
    whole = kind(**SMALL, n_jobs=1).fit(X, y, callback=snapshots.append)
    assert whole.score(X, y) > 0.9
    assert len({snapshot.model.banks[0].include.tobytes() for snapshot in snapshots}) > 3
    for n_steps in (1, 4, len(snapshots) - 1):
        stopped = kind(**SMALL, n_jobs=2)
        list(zip(range(n_steps), stopped.steps(X, y), strict=False))
        resumed = from_bytes(stopped.to_bytes())
        with pytest.raises(DataError, match="rows that the fit began with"):
            next(resumed.steps(X[::-1], y[::-1], resume=True))
        assert list(resumed.steps(X, y, resume=True))[-1].fraction == 1
        assert np.array_equal(resumed.decision_function(X), whole.decision_function(X))


@pytest.mark.parametrize("room", [4096, 40])
def test_further_rows_are_learnt_alike_in_any_batches_and_across_a_save(room, monkeypatch):
    monkeypatch.setattr(stream, "MOST_KEPT_ROWS", room)
    X, y, _ = signals(225)
    kept = (y > 0) | (np.arange(225) >= 75)  # the first class comes late
    X, y = X[kept], y[kept]
    whole, parts = (SignalClassifier(**SMALL | {"n_clauses": 512}) for _ in range(2))
    guesses = whole.score_then_learn(X, y)
    for rows in np.split(np.arange(200), [1, 2, 17, 64, 99]):
        parts = from_bytes(parts.partial_fit(X[rows], y[rows]).to_bytes())
    assert np.array_equal(parts.decision_function(X), whole.decision_function(X))
    assert whole.classes_.tolist() == [0, 1, 2]
    assert whole.snapshot().progress.rows_streamed == 200
    assert (guesses == y)[-40:].mean() > 0.7


def test_a_saved_model_scores_the_same_and_a_moment_cannot_learn(fitted):
    model, sample = fitted
    X, y, _ = sample(9, seed=2)
    assert np.array_equal(from_bytes(model.to_bytes()).predict_proba(X), model.predict_proba(X))
    assert np.array_equal(model.decision_function(X[4:5]), model.decision_function(X)[4:5])
    assert model.predict(X[:0]).shape == (0,)
    with pytest.raises(ModelFileError, match="cannot learn"):
        estimator_of(model.snapshot()).partial_fit(X, y)


def test_flat_rows_and_tables_in_any_order_give_the_same_model():
    X, y, _ = pictures(30)
    X = np.stack([X, X // 2, X[:, ::-1]], axis=3)
    names = [f"{colour}_{i}_{j}" for i, j in np.ndindex(12, 15) for colour in ("red", "green", "blue")]
    table = pd.DataFrame(X.reshape(30, -1).astype(int), columns=names).assign(note="x").sort_index(axis=1)
    shaped = PictureClassifier(**SMALL).fit(X, y)
    flat = from_bytes(PictureClassifier(shape=(12, 15, 3), **SMALL).fit(X.reshape(30, -1), y).to_bytes())
    named = PictureClassifier(**SMALL).fit(table, y)
    assert flat.shape == (12, 15, 3)
    assert np.array_equal(flat.predict_proba(X), shaped.predict_proba(X.reshape(30, -1)))
    assert np.array_equal(named.predict_proba(table), shaped.predict_proba(X))
    heat = pd.DataFrame(named.heat(table), columns=table.columns)
    assert np.array_equal(heat[names], shaped.heat(X).reshape(30, -1))


def test_it_works_in_scikit_learn():
    X, y, _ = signals(90)
    model = clone(SignalClassifier(patch=5, n_clauses=512, epochs=8, random_state=0))
    assert cross_val_score(model, X[:, 1], y, cv=3).mean() > 0.8


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 9), (3, 1)])
def test_tiny_and_constant_rows_are_learnt(shape):
    X, y = np.zeros((8, *shape)), np.arange(8) % 2
    for kind in (PictureClassifier, SignalClassifier):
        assert kind(**SMALL).fit(X, y).predict_proba(X) == pytest.approx(0.5)
        lit = X + y[:, None, None]
        assert kind(**SMALL | {"epochs": 20}).fit(lit, y).score(lit, y) == 1


@pytest.mark.parametrize(
    ("model", "X", "error", "words"),
    [
        (PictureClassifier(), np.zeros((4, 10)), DataError, "`shape` says how"),
        (PictureClassifier(shape=(3, 3)), np.zeros((4, 10)), DataError, r"shape \(3, 3\), found \(10,\)"),
        (PictureClassifier(shape=(0, 3)), np.zeros((4, 9)), SettingError, "shape: expected whole numbers"),
        (PictureClassifier(patch=5), np.zeros((4, 4, 9)), SettingError, "does not fit"),
        (SignalClassifier(), np.zeros((4, 2, 3, 5)), DataError, r"\(channels, steps\)"),
        (SignalClassifier(), [[1, 2], [1, 2], [1], [3, 4]], DataError, "rows of one size"),
        (SignalClassifier(), [[1, 2], [1, np.nan], [1, 2], [3, 4]], DataError, r"Row 1, point \(1,\)"),
        (SignalClassifier(), pd.DataFrame({"a": [1, 2, 3, "x"], "b": 1}), DataError, "'x'"),
        (SignalClassifier(), np.zeros((5, 9)), DataError, "each of 5 rows"),
    ],
)
def test_bad_input_is_named(model, X, error, words):
    with pytest.raises(error, match=words):
        model.fit(X, [0, 1, 0, 1])


def test_rows_of_another_shape_and_unknown_classes_are_refused(fitted):
    model, sample = fitted
    X, _, _ = sample(3)
    with pytest.raises(DataError, match="Expected rows of shape"):
        model.predict(X.transpose(0, 2, 1))
    with pytest.raises(SettingError, match=r"one of \[0, 1, 2\]"):
        model.heat(X, "frame")
