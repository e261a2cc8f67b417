"""How a run's learning went: each moment's own baseline and events, and whether more rows would help."""

from collections.abc import Sequence
from dataclasses import asdict

from clauselens.encoding import level_text
from clauselens.evaluate import Metrics, measure
from clauselens.evaluate.metrics import baseline_of
from clauselens.evaluate.outlook import Outlook, more_rows
from clauselens.explain.events import events
from clauselens.model.clause_set import ClauseSet
from clauselens.model.task.protocol import LOWER_IS_BETTER
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import EventRecord, Moment, Run
from clauselens_server.views.machine import repeats_rows
from clauselens_server.views.samples import judged

_NEGLIGIBLE_SHARE = 0.005  # of accuracy or AUC


def headline(run: Run, metrics: Metrics) -> str:
    """The metric by which a run's learning is followed."""
    task = run.predicts.task
    ranks_rows = run.recipe is not None and not run.fed_rows and metrics.get("auc") is not None
    return "accuracy" if task.headline == "auc" and not ranks_rows else task.headline


def baseline_so_far(rows: RunRows, model: ClauseSet) -> Metrics:
    """The baseline that knows only the rows that a scorecard has seen. Empty for any other model."""
    totals = model.outcome_totals()
    if totals is None or not len(rows.positions(Role.HELD_OUT)):
        return {}
    values, weights = model.target.task.rows_with_totals(*totals)
    held_out = judged(rows)
    y, row_weights = rows.targets(model.target).iloc[held_out.positions], rows.weights(held_out.positions)
    found = measure(baseline_of(model.target, y, row_weights, values, weights))
    return {f"baseline_{name}": value for name, value in found.items()}


def news(run: Run, before: ClauseSet | None, after: ClauseSet, earlier: Metrics) -> list[EventRecord]:
    """The events of the run's newest moment. `before` and `earlier` are of the moment before it."""
    name = headline(run, run.metrics)
    if name not in run.metrics:  # no rows are held out
        name = f"rolling_{name}"
    old, new = earlier.get(name), run.metrics.get(name)
    change = None if old is None or new is None else new - old
    found = [asdict(event) for event in events(before, after)]
    for label in after.target.classes:
        if before is not None and label not in before.target.classes:
            words = f"new class: {level_text(label)}"
            found.insert(0, {"kind": "new_class", "text": words, "features": (), "clause": None})
    return [
        EventRecord(**event, moment=run.seq, rows_seen=run.rows_seen, metric=name, change=change)
        for event in found
    ]


def outlook(run: Run, rows: RunRows, moments: Sequence[Moment]) -> Outlook | None:
    """None until the fit is over, for a stream, and if rows were learnt more than once."""
    if run.fed_rows or not moments or moments[-1].fraction < 1 or repeats_rows(run, rows):
        return None
    name, total = headline(run, moments[-1].metrics), len(rows.positions(Role.TRAINED))
    is_share = name not in LOWER_IS_BETTER
    counts, losses, final = [], [], None
    for moment in moments:
        value = moment.metrics.get(name)
        if value is None:
            continue
        loss = 1 - value if is_share else value
        # The final model also had a longer search, so it is kept off the curve of loss against rows.
        if moment.fraction == 1:
            final = loss if final is None else final
        elif moment.rows_seen <= total:
            counts.append(moment.rows_seen)
            losses.append(loss)
    return more_rows(counts, losses, total, final, negligible=_NEGLIGIBLE_SHARE * is_share)
