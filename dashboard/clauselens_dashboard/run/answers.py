"""The sentence with which each tab opens: the short answer to its question."""

from collections.abc import Sequence
from statistics import median

from clauselens.evaluate import Metrics
from clauselens.model.clause_set import ClauseSet
from clauselens.tables.notes import joined
from clauselens_dashboard import text
from clauselens_dashboard.run.tabs import cutoff
from clauselens_dashboard.run.viewer import Viewer
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.rows import Role
from clauselens_server.records.runs import Moment
from clauselens_server.views.drift import drift
from clauselens_server.views.learning import headline
from clauselens_server.views.outcomes import clause_set
from clauselens_server.views.weak_spots import weak_spots

NAMED_FEATURES = 3  # more would not be read as a sentence
_FAINT = 0.05  # of the largest importance: the model does not lean on a feature with less


def what_it_learnt(viewer: Viewer) -> str:
    model = clause_set(viewer.model)
    strongest = leant_on(viewer.scene.moment)[:NAMED_FEATURES]
    if not strongest:
        return f"The model has found nothing that tells about {viewer.run.target}."
    adds_up = f"The model adds up {_parts(model)}, and leans most on {_listed(strongest)}."
    return " ".join(filter(None, [_how_faithful(viewer), adds_up, _strongest_words(model, viewer.output)]))


def leant_on(moment: Moment) -> list[str]:
    """The features that matter, the most important first."""
    importance = moment.importance
    faint = _FAINT * max(importance.values(), default=0.0)
    used = [name for name in importance if importance[name] > faint]
    return sorted(used, key=importance.__getitem__, reverse=True)


def _parts(model: ClauseSet) -> str:
    """Such as "4 curves, 310 words and 2 rules"."""
    return joined(
        [text.count(amount, noun) for noun, amount in model.parts().items() if amount] or ["nothing"]
    )


def _strongest_words(model: ClauseSet, output: int) -> str:
    """Empty unless a scorecard has words on both sides."""
    scored = model.target.task.scored_outputs
    output = output if output in scored else scored[0]
    weights = model.word_weights(scored.index(output))
    lowest_first = sorted(weights, key=weights.__getitem__)
    lowering = [word for word in lowest_first[:NAMED_FEATURES] if weights[word] < 0]
    raising = [word for word in lowest_first[::-1][:NAMED_FEATURES] if weights[word] > 0]
    if not (lowering and raising):
        return ""
    subject = model.target.wording(output).prediction
    return f"The words {joined(raising)} raise {subject} most; {joined(lowering)} lower it most."


def _how_faithful(viewer: Viewer) -> str:
    """Empty unless the run imitates another model."""
    imitated, r2 = viewer.run.imitates, viewer.scene.moment.metrics.get("r2")
    if imitated is None or r2 is None:
        return ""
    words = f"It imitates {_listed([imitated])} with an R² of {text.metric('r2', r2)} on held-out rows"
    if spots := weak_spots(viewer.rows, viewer.model):
        return f"{words}, and is least faithful where {spots[0].text}."
    return f"{words}, and is about as faithful everywhere."


def which_rows(viewer: Viewer) -> str:
    run, rows = viewer.run, viewer.rows
    trained, held_out = viewer.scene.trained_rows, len(rows.positions(Role.HELD_OUT))
    words = f"Of {text.count(run.table_rows, 'row')}, {trained:,} were trained on and {held_out:,} held out"
    if n_fed := viewer.scene.moment.learnt_rows:
        return f"{words}; {n_fed:,} more were fed."
    return f"{words}."


def how_wrong(viewer: Viewer) -> str:
    metrics = viewer.scene.moment.metrics
    if faithful := _how_faithful(viewer):
        return faithful
    if metrics.get("actual_to_expected") is not None:
        return _experience(metrics)
    if (miss := metrics.get("mae")) is not None:
        words = f"On held-out rows it is off by {text.number(miss)} on average"
        baseline_miss = text.number(metrics.get("baseline_mae"))
        return f"{words}; always saying the mean is off by {baseline_miss}."
    accuracy, baseline = metrics.get("accuracy"), metrics.get("baseline_accuracy")
    if accuracy is None or baseline is None:
        return "No rows are held out, so the model is judged on rows that it has learnt."
    words = f"It is wrong on {text.percent(1 - accuracy, 1)} of the held-out rows"
    words += f"; always saying the commonest class is wrong on {text.percent(1 - baseline, 1)}."
    if chosen := cutoff.moved_cutoff(viewer):
        return f"{words} That is at your cut-off of {chosen}, which trades misses against false alarms."
    return words


def _experience(metrics: Metrics) -> str:
    ratio = text.percent(metrics["actual_to_expected"])
    words = f"On held-out rows, the actual total is {ratio} of the expected one."
    if (concordance := metrics.get("concordance")) is not None:
        return f"{words} Of two rows, it picks the earlier event {text.percent(concordance)} of the time."
    deviance, flat = metrics.get("deviance"), metrics.get("baseline_deviance")
    if deviance is None or not flat:
        return words
    if deviance >= flat:
        return f"{words} It does no better than a flat rate, so do not price by it."
    lift = f"the top tenth runs at {text.number(metrics['lift'])} times the average"
    return f"{words} Its deviance is {1 - deviance / flat:.1%} below a flat rate’s, and {lift}."


def what_to_do(viewer: Viewer) -> str:
    if cutoff.has_cutoff(viewer.run):
        return cutoff.answer(viewer)
    rating = " as a rating table," if viewer.model.target.task.loss.multiplies else ""
    return f"Take the model away as a report to sign,{rating} or as code that gives the same predictions."


def what_changed(viewer: Viewer) -> str:
    run, history = viewer.run, viewer.workspace.history
    shown = viewer.scene.moment
    moments = history.moments(run.id, until=shown)
    if not shown.learnt_rows:
        n_kept = len(history.moments(run.id))
        kept = f"The model has learnt from one table, and is kept at {text.count(n_kept, 'moment')}."
        first, last = moments[0], moments[-1]
        name = headline(run, last.metrics)
        if last.metrics.get(name) is None or first.learnt_at == last.learnt_at:
            return kept
        if kind_of(run).is_searched:
            start, end = (text.metric(name, moment.metrics.get(name)) for moment in (first, last))
            return (
                f"{text.METRIC_NAMES[name]} on held-out rows went from {start} to {end} in the search. {kept}"
            )
        start, end = (f"{text.metric(name, m.metrics.get(name))} at {m.rows_seen:,}" for m in (first, last))
        start += f" {kind_of(run).counted}s learnt"
        return f"{text.METRIC_NAMES[name]} on held-out rows went from {start} to {end}. {kept}"
    changes = drift(run, moments, history.stream_record(run.id, until=shown)).changes
    fed = text.count(shown.learnt_rows, "fed row")
    found = f"No change has been found in {fed}."
    if changes:
        found = f"{text.count(len(changes), 'change')} showed in {fed}. The newest: {changes[-1].words}"
    return (
        f"{found} {_rolling_score(moments, 'now' if viewer.earlier is None else 'at this moment')}".rstrip()
    )


def _rolling_score(moments: Sequence[Moment], when: str) -> str:
    """A slow decline marks no change, so the score now is set beside its usual level."""
    for name in ("rolling_accuracy", "rolling_rmse"):
        scores = [score for moment in moments if (score := moment.metrics.get(name)) is not None]
        if len(scores) > 1:
            now, usual = text.metric(name, scores[-1]), text.metric(name, median(scores[:-1]))
            return f"{text.METRIC_NAMES[name]} is {now} {when}, against a median of {usual} before."
    return ""


def how_good(viewer: Viewer) -> str:
    metrics = viewer.scene.moment.metrics
    for name in ("auc", "accuracy", viewer.run.predicts.task.headline):
        if metrics.get(name) is not None:
            score = f"{text.METRIC_NAMES[name]} is {text.metric(name, metrics[name])} on held-out rows"
            return f"{score}. Other settings or other columns may do better, and this run stays as it is."
    return "Try other settings or other columns. This run stays as it is."


def _listed(names: list[str]) -> str:
    return joined([f"“{text.shorten(name, 40)}”" for name in names])
