"""The phrases in which a task is spoken of, in Python, on the page and in the report."""

from typing import NamedTuple

import numpy as np


class Wording(NamedTuple):
    """A task holds them with blanks, such as {name} and {label}. `target.wording(output)` fills those in."""

    subject: str  # "churn is yes"
    prediction: str  # "the chance that churn is yes"
    row_prediction: str  # "its chance of yes"
    for_output: str  # " for “yes”", to follow a heading
    score: str  # "the log-odds that churn is yes"
    score_unit: str  # "log-odds of yes"
    score_title: str  # "score for yes"
    raises: str  # "toward yes"
    lowers: str  # "away from yes"
    reason_unit: str  # "percentage points"
    starting_point: str  # what to know of the prediction at the mean score
    outcome: str  # "share of yes"
    their_outcome: str  # "the share of them where churn is yes"
    observed: tuple[str, str]  # before and after an outcome: "44%", " are yes"
    effects: str  # what the figure beside a weight says, if there is one
    precision: str  # the heading over a clause's outcome
    precision_hint: str
    by_truth: str  # "By class"
    contrast: str  # the rows that a contrastive projection sets aside
    loss: str  # "log loss"
    holds: str  # "holds classes"
    highest_first: str  # "Likeliest first"
    voted_for: str  # the rows on which a machine's votes should be high: "true class"
    voted_against: str
    predicted: str = "Predicted"  # the heading over the rows' predictions

    def filled(self, **blanks: str) -> "Wording":
        phrases = {
            name: text.format(**blanks) for name, text in self._asdict().items() if isinstance(text, str)
        }
        before, after = (part.format(**blanks) for part in self.observed)
        return Wording(**phrases, observed=(before, after))


def digits(value: float, count: int = 4, sign: bool = False) -> str:
    """To so many significant digits, and with no exponent."""
    return np.format_float_positional(value, precision=count, fractional=False, trim="-", sign=sign)
