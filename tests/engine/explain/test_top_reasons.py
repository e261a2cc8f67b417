import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.datasets import load_diabetes, load_wine

from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.explain.top_reasons import top_reasons
from tests.server.views.by_hand import MODEL, REGRESSION, TABLE

ROW = MODEL.encoder.encode(TABLE.loc[[4]])  # from a base of -0.125, job adds -1.625 and age 1.25


def test_two_reasons_are_the_mean_of_both_orders_of_adding_and_speak_of_the_predicted_class():
    usual, with_job, with_age, both = 100 * expit([0.125, 1.75, -1.125, 0.5])
    why = top_reasons(MODEL, ROW)
    assert (why.output, why.usual, why.predicted, why.remainder) == approx((0, usual, both, 0))
    assert dict(why.reasons) == approx(
        {"job": (with_job - usual + both - with_age) / 2, "age": (with_age - usual + both - with_job) / 2}
    )


def test_a_regression_has_its_shapley_values_as_reasons():
    assert dict(top_reasons(REGRESSION, ROW).reasons) == approx({"job": -1.625, "age": 1.25})


@pytest.mark.parametrize(
    ("estimator", "load"), [(TsetlinClassifier, load_wine), (TsetlinRegressor, load_diabetes)]
)
def test_at_most_five_reasons_and_a_remainder_add_up_to_the_prediction(estimator, load):
    X, y = load(return_X_y=True, as_frame=True)
    fitted = estimator(random_state=0).fit(X, y)
    model, rows = fitted.model_, X[::30]
    expected = fitted.predict(rows) if load is load_diabetes else 100 * fitted.predict_proba(rows).max(axis=1)
    for position, prediction in enumerate(expected):
        why = top_reasons(model, model.encoder.encode(rows.iloc[[position]]))
        effects = np.array([reason.effect for reason in why.reasons])
        assert 0 < len(effects) <= 5
        assert (np.diff(np.abs(effects)) <= 0).all()
        assert why.usual + effects.sum() + why.remainder == approx(prediction) == why.predicted
