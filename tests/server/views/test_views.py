import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from clauselens import evaluate
from clauselens.errors import DataError
from clauselens.evaluate.slices import natural_order
from clauselens.model.target import Target
from clauselens_server.models.kinds import RUN_KINDS
from clauselens_server.records.rows import Role
from clauselens_server.views import errors
from clauselens_server.views.clauses import clause_list
from clauselens_server.views.clusters import cloud
from clauselens_server.views.comparison import disagreement, importance_shares
from clauselens_server.views.feature import feature_effects
from clauselens_server.views.groups import find_group, group_metrics
from clauselens_server.views.importance import importance
from clauselens_server.views.metrics import held_out_metrics
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.ranges import range_bars
from clauselens_server.views.row import explain, find_row, neighbours
from clauselens_server.views.samples import judged
from clauselens_server.views.table import Listing, listed, with_predictions
from clauselens_server.views.what_if import smallest_change, what_if
from tests.server.views.by_hand import AMOUNTS, MODEL, REGRESSION, ROLES, ROWS, SNAPSHOT


def test_metrics_are_of_the_held_out_rows_beside_a_baseline():
    expected = {"accuracy": 0.5, "auc": 0.75, "log_loss": -np.log(expit([-0.5, 1, -1, 2])).mean()}
    baseline = {"baseline_accuracy": 0.5, "baseline_auc": 0.5, "baseline_log_loss": np.log(2)}
    assert held_out_metrics(ROWS, MODEL) == approx(expected | baseline)


def test_a_regressions_baseline_is_the_mean_of_the_training_rows():
    metrics = held_out_metrics(AMOUNTS, REGRESSION)
    assert (metrics["rmse"], metrics["mae"]) == approx((1.25**0.5, 0.75))
    assert metrics["baseline_rmse"] == approx((6.25 / 4) ** 0.5)
    assert metrics["r2"] == approx(1 - 1.25 / (6.25 / 4 - 0.125**2))


def test_the_baseline_of_classes_is_their_shares_among_the_training_rows():
    pays = ["no", "yes", "yes", "yes", "yes", "no", "no", "no", None]
    metrics = held_out_metrics(replace(ROWS, table=ROWS.table.assign(pays=pays)), MODEL)
    assert metrics["baseline_accuracy"] == 0.25
    assert metrics["baseline_log_loss"] == approx(-np.log([0.75, 0.25, 0.25, 0.25]).mean())


def test_a_run_without_held_out_rows_claims_no_metrics_and_says_what_it_is_judged_on():
    rows = replace(ROWS, roles=np.where(ROLES == Role.HELD_OUT, Role.TRAINED, ROLES))
    assert held_out_metrics(rows, MODEL) == {}
    assert judged(rows).words == "training rows"


def test_a_rows_explanation_adds_up_to_its_score():
    answer = RUN_KINDS["tsetlin"].explanation(ROWS, SNAPSHOT.model, 4)
    assert (answer["prediction"], answer["truth"], answer["role"]) == ("no", "yes", "held out")
    assert answer["shapley"] == approx({"job": -1.625, "age": 1.25})
    assert (answer["base_value"], answer["score"]) == approx((-0.125, -0.5))
    assert answer["clauses"] == [
        {"weight": 2, "text": "age >= 30"},
        {"weight": -1.5, "text": 'job is "student"'},
    ]
    assert answer["local_strength"][0] == {"feature": "job", "plain": 1, "negated": 0}


def test_the_first_of_two_classes_is_explained_with_the_signs_turned():
    why = explain(MODEL, find_row(ROWS, MODEL, 4).codes, output=0)
    assert (why.score, why.contributions[0].shapley, why.clauses[0].weight) == approx((0.5, 1.625, -2))


def test_a_row_with_a_missing_value_has_one_score_in_every_view():
    answer = RUN_KINDS["tsetlin"].explanation(ROWS, SNAPSHOT.model, 5)
    assert answer["values"]["age"] is None
    assert (
        [answer["score"]]
        == what_if(ROWS, MODEL, 5, {}).scores
        == what_if(ROWS, MODEL, 3, {"age": ""}).scores
        == [-1]
    )
    assert with_predictions(ROWS, MODEL, np.array([5]))["probability"].item() == approx(expit(1))


@pytest.mark.parametrize(
    ("edits", "score", "remark"),
    [
        ({"job": "clerk"}, 2, ""),
        ({"age": "-500"}, -2.5, "Outside the data, which runs from 20 to 60."),
        ({"job": "pilot"}, 1, "unseen level"),
        ({"age": "old"}, -0.5, "Expected a number, found 'old'."),
    ],
)
def test_what_if_follows_an_edit_and_flags_a_strange_one(edits, score, remark):
    after = what_if(ROWS, MODEL, 4, edits)
    assert after.scores == [score]
    assert [remark in found for found in after.remarks.values()] == [True] * bool(remark)


def test_the_smallest_change_respects_locks():
    assert smallest_change(ROWS, MODEL, 4, "yes", ()).changes == {"job": ("student", "clerk")}
    assert smallest_change(ROWS, MODEL, 4, "yes", ("job",)) is None


def test_similar_rows_are_training_rows_other_than_the_row_itself():
    assert neighbours(ROWS, MODEL, find_row(ROWS, MODEL, 7), 1) == [(2, 1.0)]
    assert {number for number, _ in neighbours(ROWS, MODEL, find_row(ROWS, MODEL, 2))} == {0, 1, 3}


def test_clauses_are_counted_on_held_out_rows():
    found = [(c.text, c.weight, c.coverage, c.precision) for c in clause_list(ROWS, MODEL, 1)]
    assert found == [
        ("age >= 30", 2, 0.75, approx(2 / 3)),
        ('job is "student"', -1.5, 0.25, 0),
        ('age >= 45 AND job is "clerk"', 1, 0.25, 1),
    ]


def test_the_threshold_moves_rows_between_the_cells_of_the_confusion_matrix():
    seen = outcomes(ROWS, MODEL, judged(ROWS))
    assert evaluate.confusion(seen).tolist() == [[1, 1], [1, 1]]
    strict = seen.at_cutoff(0.8)
    assert evaluate.confusion(strict).tolist() == [[2, 0], [1, 1]]
    assert evaluate.rates(strict) == evaluate.Rates(0.25, 1, 0.5, 0, base_rate=0.5)
    assert evaluate.cutoff_curves(seen, 1).average_precision == approx((1 + 2 / 3) / 2)


def test_calibration_sets_the_observed_share_against_the_stated_one():
    stated, observed = evaluate.cutoff_curves(outcomes(ROWS, MODEL, judged(ROWS)), 1).calibration
    assert stated == approx([expit(-1), expit(-0.5), expit([1, 2]).mean()])
    assert observed.tolist() == [0, 1, 0.5]


def test_the_worst_error_is_the_most_confident_or_the_furthest_off():
    for rows, model in ((ROWS, MODEL), (AMOUNTS, REGRESSION)):
        seen = outcomes(rows, model, judged(rows))
        assert seen.worst(5).tolist() == [6, 4]


def test_metrics_by_a_column_that_was_left_out():
    seen = outcomes(ROWS, MODEL, judged(ROWS))
    found = errors.slices(ROWS, seen, "region", 1)
    assert [(s.name, s.rows, s.metrics["accuracy"]) for s in found] == [("north", 2, 0), ("south", 2, 1)]


def test_a_slices_bias_is_predicted_less_true():
    seen = outcomes(AMOUNTS, REGRESSION, judged(AMOUNTS))
    found = errors.slices(AMOUNTS, seen, "region", 0)
    assert [(s.name, s.bias) for s in found] == [("north", 0.5), ("south", 0)]


@pytest.mark.parametrize(("rows", "model", "gap"), [(ROWS, MODEL, 2 * expit(0.5)), (AMOUNTS, REGRESSION, 1)])
def test_two_models_disagree_on_the_row_that_the_second_mends(rows, model, gap):
    kinder_to_students = replace(model, weight=np.array([2.0, -0.5, 1.0]))
    found = disagreement(rows, model, kinder_to_students)
    assert found.table["gap"].to_dict() == approx({4: gap})
    assert (found.compared, found.first_better, found.second_better) == (4, 0, 1)


def test_models_of_different_scales_have_the_same_shares_of_importance():
    totals = importance(ROWS, MODEL).totals
    shares = importance_shares(importance(ROWS, replace(MODEL, weight=10 * MODEL.weight)).totals)
    assert shares == approx({name: size / sum(totals.values()) for name, size in totals.items()})


def test_many_numbers_are_sliced_into_fifths():
    rows = replace(ROWS, table=ROWS.table.loc[[0] * 21].assign(age=[*range(20), None]).reset_index(drop=True))
    members, names = errors.column_levels(rows, "age")
    assert names == ["0 to 3", "4 to 7", "8 to 11", "12 to 15", "16 to 19", "(missing)"]
    assert np.bincount(members).tolist() == [4, 4, 4, 4, 4, 1]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("rows:1.3.4", [1, 4, 8]),
        ("clause:2.7", [2, 7]),
        ("cell:1:0", [4]),
        ("cell:0:0:1:0.8", [5, 6]),
        ("level:1:region", [2, 3, 5, 7]),
        ("centroid:job", [0, 4]),
    ],
)
def test_a_groups_name_finds_its_rows(name, numbers):
    assert find_group(ROWS, MODEL, name).positions.tolist() == numbers


def test_a_clusters_name_finds_its_points():
    found = cloud(ROWS, MODEL, layout="contributions")
    assert len(found.groups) > 1
    for slot, name in enumerate(found.groups):
        assert (
            find_group(ROWS, MODEL, name).positions.tolist() == np.flatnonzero(found.slots == slot).tolist()
        )


@pytest.mark.parametrize(
    "name", ["", "rows:!", "rows:zz", f"rows:{'z' * 40}", "clause:99", "cell:7:0", "level:0:nope"]
)
def test_a_name_that_finds_no_rows_is_refused(name):
    with pytest.raises(DataError, match="Clear it"):
        find_group(ROWS, MODEL, name)


def test_importance_ranges_and_errors_describe_the_group():
    group = find_group(ROWS, MODEL, "rows:4")
    assert importance(ROWS, MODEL, group=group).totals == approx({"job": 1.625, "age": 1.25})
    assert group_metrics(ROWS, MODEL, group)[0]["accuracy"] == 0
    (age,) = range_bars(ROWS, MODEL, ["age"], 1, group=group)
    assert age.effects == approx({1: -2, 2: 0, 3: 0, 0: -2})


def test_the_importance_of_three_classes_is_their_mean():
    target = Target("pays", ("maybe", "no", "yes"))
    model = replace(MODEL, target=target, output=np.arange(3), bias=np.zeros(3), mirrored=False)
    found = importance(ROWS, model, group=find_group(ROWS, model, "rows:4"))
    assert (found.features, found.parts) == (["job", "age"], ["maybe", "no", "yes"])
    assert found.values == approx(np.array([[0, 1.125, 0.5], [1, 0, 0.25]]) / 3)


def test_a_feature_comes_with_its_effects_and_its_histogram():
    ((bar, spread),) = feature_effects(ROWS, MODEL, "age", 1)
    assert bar.effects == approx({1: -1.25, 2: 0.75, 3: 1.5, 0: -1.25})
    assert bar.published == (30, 60)
    assert [band.observed.rows for band in bar.bands] == [2, 1, 1, 0]
    assert (spread.counts.sum(), bar.counted) == (4, "training rows")


@pytest.mark.parametrize(
    ("listing", "numbers"),
    [
        (Listing(search="STUD"), [0, 4]),
        (Listing(search="45"), [7]),
        (Listing(search="#3"), [3]),
        (Listing(group="level:1:region", order_by=6, descending=True), [2, 7, 3, 5]),
        (Listing(search="north", order_by=4, descending=True), [6, 4, 1, 0]),
    ],
)
def test_rows_are_searched_and_sorted(listing, numbers):
    assert listed(ROWS, MODEL, listing).tolist() == numbers


@pytest.mark.parametrize(
    "layout", ["contributions", "smooth", "published", "pca", "contrastive", "tsne", "shapley"]
)
def test_rows_with_equal_codes_stand_together_in_every_layout(layout):
    points = cloud(ROWS, MODEL, 2, layout).points
    assert np.linalg.norm(points[2] - points[7]) < np.linalg.norm(points[2] - points[0])


def test_a_model_that_has_not_learnt_gives_a_frame_without_nan():
    blank = replace(MODEL, include=np.zeros_like(MODEL.include))
    frame = json.loads(json.dumps(RUN_KINDS["tsetlin"].frame(ROWS, blank), allow_nan=False))
    assert (frame["ranges"], set(frame["clusters"]["x"]), set(frame["clusters"]["centroid"])) == (
        [],
        {0.5},
        {-1},
    )


def test_a_frame_holds_the_published_strength_and_ranges():
    frame = RUN_KINDS["tsetlin"].frame(ROWS, SNAPSHOT.model)
    assert {"output": "yes", "feature": "age", "plain": approx(2 / 3), "negated": 0} in frame["strength"]
    assert frame["ranges"] == [{"output": "yes", "feature": "age", "low": 30, "high": 60, "inverted": False}]
    assert frame["clusters"]["row"] == list(range(9))


@pytest.mark.parametrize(
    "names", [["1", "2", "10"], ["-3", "-1.5", "0.25"], ["g2", "G3", "g10"], ["<=50K", ">50K"]]
)
def test_classes_are_in_natural_order(names):
    shuffled = sorted(names, reverse=True)
    assert [shuffled[position] for position in natural_order(shuffled)] == names


def test_rows_with_the_same_reasons_do_not_hide_one_another():
    points = cloud(ROWS, MODEL, layout="contributions").points
    assert len(np.unique(points, axis=0)) == len(points)
