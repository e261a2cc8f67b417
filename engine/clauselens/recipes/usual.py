"""What a recipe would choose by itself, which a diagnosis measures a machine's settings against."""

from collections.abc import Mapping
from statistics import median

from clauselens.evaluate.diagnosis import KeySettings
from clauselens.model.snapshot import Snapshot
from clauselens.recipes import RECIPES
from clauselens.recipes.epochs import EpochRecipe
from clauselens.recipes.protocol import Shape

# For another library's machine. Its T depends on whether it has weights, so it is judged by its votes alone.
_ELSEWHERE = KeySettings(n_clauses=200, specificity=5.0)


def usual_settings(recipe: str | None, snapshot: Snapshot, given: Mapping[str, object]) -> KeySettings:
    """For a table like the one that the snapshot has learnt. T is the one for its own number of clauses."""
    if recipe is None or snapshot.machine is None:
        return _ELSEWHERE
    model, progress = snapshot.model, snapshot.progress
    fitted_rows = progress.rows_seen - progress.rows_streamed
    counts_epochs = issubclass(RECIPES[recipe], EpochRecipe)  # the others count each row once
    epochs_done = progress.epochs * progress.fraction if counts_epochs else bool(fitted_rows)
    n_rows = max(1, round(fitted_rows / epochs_done)) if epochs_done else None
    shape = Shape(n_rows, len(model.encoder.features), len(model.target.classes))
    plan = RECIPES[recipe].make_plan({}, shape, seed=0)
    sized = RECIPES[recipe].make_plan({"n_clauses": snapshot.machine.facts.n_clauses}, shape, seed=0)
    n_clauses, threshold, facts = plan.n_clauses, sized.threshold, snapshot.machine.facts
    # A staged recipe sizes its clauses and T by the number of rows, which is only estimated here.
    # So where the user gave neither, the machine's own values are the usual ones.
    if facts.staged:
        n_clauses = n_clauses if given.get("n_clauses") else facts.n_clauses
        threshold = threshold if given.get("threshold") else facts.threshold
    epochs = plan.epochs if n_rows else None  # a stream has none
    has_rules = "max_rules" in RECIPES[recipe].settings
    return KeySettings(n_clauses, threshold, median(plan.specificity), epochs, has_rules)
