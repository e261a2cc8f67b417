"""How the pages speak of each kind of model. Its first screen is in `contents.LIVE_VIEWS`."""

from dataclasses import dataclass

from clauselens_server.records.runs import RunKind


@dataclass(frozen=True)
class Kind:
    name: str
    hint: str
    """What it is, on the Set-up page."""
    importance: str
    """What its importance measures."""
    is_searched: bool
    """It is found by a search, where others learn row by row, in epochs."""
    has_clauses: bool
    """It is a `ClauseSet`, which the tabs of explanations need."""
    numbers: dict[str, str]
    """The settings that take a number, with their labels."""
    menus: dict[str, tuple[str, dict[str, str]]]
    """The settings that take a choice, with their labels and options. The empty one is the default."""
    predicts: bool = True
    """Set-up offers it to predict a column. Other kinds are goals of their own there."""


KINDS: dict[RunKind, Kind] = {
    "tsetlin": Kind(
        name="Tsetlin Machine",
        hint="A weighted sum of conditions, explained exactly.",
        importance="mean |Shapley value|",
        is_searched=False,
        has_clauses=True,
        numbers={
            "max_rules": "Rules at most",
            "n_clauses": "Clauses",
            "max_literals": "Literals a clause",
            "threshold": "Threshold T",
            "specificity": "Specificity s",
            "n_bins": "Bins",
            "max_terms": "Terms of text",
            "epochs": "Epochs",
            "random_state": "Seed",
        },
        menus={
            "binning": ("Binning", {"": "Automatic", "quantile": "Quantiles", "uniform": "Even steps"}),
            "class_weight": ("Class weights", {"": "As they come", "balanced": "Balanced"}),
        },
    ),
    "forecast": Kind(
        name="Forecast",
        hint="A scorecard of a series' past and the calendar.",
        importance="mean |Shapley value|",
        is_searched=False,
        has_clauses=True,
        numbers={},
        menus={},
        predicts=False,
    ),
    "outliers": Kind(
        name="Odd rows",
        hint="A scorecard for each column, from the others.",
        importance="odd rows whose main reason it is",
        is_searched=True,
        has_clauses=False,
        numbers={},
        menus={},
        predicts=False,
    ),
    "checklist": Kind(
        name="Checklist",
        hint="One short rule, to apply by hand.",
        importance="share of predictions that change when it is shuffled",
        is_searched=True,
        has_clauses=False,
        numbers={
            "n_clauses": "Groups",
            "penalty": "Penalty an item",
            "time_limit": "Seconds at most",
            "n_bins": "Bins",
            "max_terms": "Terms of text",
            "random_state": "Seed",
        },
        menus={
            "solver": ("Solver", {"": "Annealing", "ilp": "Integer program", "incremental": "Incremental"})
        },
    ),
}
