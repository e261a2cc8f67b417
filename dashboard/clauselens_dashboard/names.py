"""What runs, recipes and settings are called, on every page as in Set-up."""

from clauselens.tables.checks.target import TARGET_COLUMNS
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run

RECIPE_NAMES = {
    "scorecard": "Readable",
    "ensemble": "Most accurate",
    "cascade": "Clauses alone",
    "paper": "As published",
}
TASK_NAMES: dict[str, str] = {task: column.noun.capitalize() for task, column in TARGET_COLUMNS.items()}
_LOSS_NAMES = {"poisson": "(Poisson)", "gamma": "(Gamma)", "tweedie": "(Tweedie)"}
SETTING_NAMES = {
    "max_rules": "Rules at most",
    "n_clauses": "Clauses",
    "max_literals": "Literals a clause",
    "threshold": "Threshold T",
    "specificity": "Specificity s",
    "n_bins": "Bins",
    "max_terms": "Terms of text",
    "epochs": "Epochs",
    "random_state": "Seed",
}


def goal_name(run: Run) -> str:
    """Such as "Predict classes", or "Forecast"."""
    if run.event is not None:
        return "Predict the time to an event"
    goal = kind_of(run).goal or f"Predict {TASK_NAMES.get(run.task or '', str(run.task)).lower()}"
    details = [
        f"per {run.exposure}" if run.exposure else None,
        _LOSS_NAMES.get(str(run.settings.get("loss"))),
    ]
    return " ".join(filter(None, [goal, *details]))


def model_name(run: Run) -> str:
    """Such as "Readable", or "Checklist"."""
    kind = kind_of(run)
    return kind.name if kind.goal else RECIPE_NAMES.get(run.recipe or "", kind.name)


def run_name(run: Run) -> str:
    """Such as "Predict classes · Readable". Its `title` names the table and the target."""
    return " · ".join(dict.fromkeys([goal_name(run), model_name(run)]))


def setting_name(setting: str) -> str:
    return SETTING_NAMES.get(setting, setting.replace("_", " ").capitalize())
