"""Cards for pricing, survival and credit, beside a GLM, a Cox model and optbinning's scorecard."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance, roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.datasets import load, splits
from benchmarks.measure import options, print_table
from clauselens import TsetlinClassifier, TsetlinRegressor, TsetlinSurvival

Line = list[object]
FOLLOWED = {"rotterdam": "dtime", "flchain": "futime"}


def pricing(folder: Path, seeds: range) -> Iterator[Line]:
    table = pd.read_csv(folder / "car_claims.csv.gz")
    X = table.drop(columns=["exposure", "clm", "numclaims", "claimcst0"])
    design = _design(X.astype({"veh_age": str, "agecat": str}))
    for target, loss, power in (("numclaims", "poisson", 1), ("claimcst0", "tweedie", 1.5)):
        y, years = table[target], table["exposure"]
        for seed in seeds:
            train, test = train_test_split(table.index, test_size=0.2, random_state=seed)
            card = TsetlinRegressor(loss=loss, random_state=seed)
            card.fit(X.loc[train], y[train], exposure=years[train])
            glm = TweedieRegressor(power=power, alpha=1e-4, solver="newton-cholesky", link="log")
            glm.fit(design.loc[train], (y / years)[train], sample_weight=years[train])
            flat = np.full(len(test), y[train].sum() / years[train].sum())
            ours, of_glm, of_flat = (
                mean_tweedie_deviance((y / years)[test], rates, sample_weight=years[test], power=power)
                for rates in (card.predict(X.loc[test]), glm.predict(design.loc[test]), flat)
            )
            steps = max(card.curves().groupby("feature").size(), default=0)
            yield [target, seed, f"{ours / of_flat:.4f}", f"{ours / of_glm:.4f}", steps, len(card.rules())]


def survival(folder: Path, seeds: range) -> Iterator[Line]:
    from lifelines import CoxPHFitter
    from lifelines.utils import concordance_index

    for name, time in FOLLOWED.items():
        table = pd.read_csv(folder / f"{name}.csv.gz")
        X, y = table.drop(columns=[time, "death"]), table[[time, "death"]]
        design = _design(X)
        for seed in seeds:
            train, test = train_test_split(table.index, test_size=0.2, random_state=seed)
            card = TsetlinSurvival(random_state=seed).fit(X.loc[train], y.loc[train])
            cox = CoxPHFitter(penalizer=1e-4).fit(
                design.join(y).loc[train], time, "death", fit_options={"step_size": 0.3}
            )
            risk, seen = card.predict(X.loc[test]), y.loc[test]
            ours, theirs = (
                concordance_index(seen[time], -scores, seen["death"])
                for scores in (risk, cox.predict_log_partial_hazard(design.loc[test]))
            )
            times = seen[time].quantile([0.25, 0.5]).to_numpy()
            of_cox = cox.predict_survival_function(design.loc[test], times).to_numpy().T
            gaps = (
                _worst_gap(curves, seen, times)
                for curves in (card.predict_survival(X.loc[test], times), of_cox)
            )
            yield [name, seed, f"{ours:.4f}", f"{theirs:.4f}", *(f"{100 * gap:.1f}" for gap in gaps)]


def _worst_gap(predicted: np.ndarray, seen: pd.DataFrame, times: np.ndarray) -> float:
    """Between the mean survival and Kaplan and Meier's, in any third of the risk and at either time."""
    from lifelines import KaplanMeierFitter

    gaps = []
    for third in np.array_split(np.argsort(predicted[:, -1]), 3):
        observed = KaplanMeierFitter().fit(*seen.iloc[third].to_numpy().T).predict(times)
        gaps.append(np.abs(predicted[third].mean(axis=0) - observed).max())
    return float(max(gaps))


def credit(folder: Path, seeds: range) -> Iterator[Line]:
    from optbinning import BinningProcess, Scorecard

    X, y = load(folder, "credit_default")
    for seed, split in enumerate(splits(X, y, len(seeds))):
        card = TsetlinClassifier(random_state=seed).fit(split.X_train, split.y_train)
        peer = Scorecard(BinningProcess(list(X.columns)), LogisticRegression())
        peer.fit(split.X_train, split.y_train)
        exact, whole, theirs = (
            roc_auc_score(split.y_test, scores)
            for scores in (
                card.decision_function(split.X_test),
                -card.with_points().points(split.X_test),
                peer.decision_function(split.X_test),
            )
        )
        yield [seed, f"{exact - whole:.5f}", f"{2 * whole - 1:.4f}", f"{2 * theirs - 1:.4f}"]


def _design(X: pd.DataFrame) -> pd.DataFrame:
    """For a linear model: dummies, with the median for a missing number."""
    design = pd.get_dummies(X, drop_first=True, dtype=float)
    return design.fillna(design.median())


PARTS = {
    "pricing": (pricing, ["Target", "Split", "Deviance ÷ flat rate's", "÷ GLM's", "Most steps", "Rules"]),
    "survival": (survival, ["Table", "Split", "Concordance", "Cox's", "Points off Kaplan-Meier", "Cox's"]),
    "credit": (credit, ["Split", "AUC lost to whole points", "Gini", "optbinning's"]),
}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--splits", type=int, default=3)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in [given.only] if given.only else PARTS:
        measure, headings = PARTS[name]
        print_table(headings, measure(given.data, range(given.splits)))


if __name__ == "__main__":
    main()
