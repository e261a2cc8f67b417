import numpy as np
import pandas as pd


def people(n_rows=600, seed=0):
    """Every kind of column, a number that depends on them, and its sign as a class."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": np.where(random.random(n_rows) < 0.1, np.nan, random.integers(18, 80, n_rows)),
            "job": random.choice(["student", "clerk", "cook", "nurse"], n_rows),
            "member": random.random(n_rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, n_rows), "D"),
            "noise": random.normal(size=n_rows),
        }
    )
    value = (X.age.fillna(50) - 50) / 15 + 1.5 * (X.job == "cook") - X.member + random.normal(0, 0.2, n_rows)
    return X, value.rename("value"), pd.Series(np.where(value > 0, "yes", "no"), name="answer")
