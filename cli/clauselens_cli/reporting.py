"""`clauselens report`, `summary` and `diagnose`, and what a change to a model does to a file's rows."""

from pathlib import Path

import pandas as pd

from clauselens import evaluate
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.estimators.loading import load, load_for_rows
from clauselens.model.target import Target
from clauselens.schema import ColumnSchema
from clauselens.tables import ReadOptions, read_by_schema
from clauselens.tables.notes import counted
from clauselens_cli.files import as_in_training, offering_lenience, read_and_warn, sha256_of, source_of, warn
from clauselens_cli.options import Overrides
from clauselens_cli.terminal import check_writable, show, show_table, tell, write
from clauselens_dashboard import text
from clauselens_dashboard.reporting import report_of_table, rows_of_table
from clauselens_server.records.rows import Role
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged


@offering_lenience()
def run(model: Path, file: Path, overrides: Overrides, lenient: bool, with_rows: bool, out: Path) -> None:
    check_writable(out, model, file)
    estimator = load_for_rows(model)
    sha256 = sha256_of(file)
    table = _read_for(estimator, file, sha256, overrides, lenient)
    write([report_of_table(estimator, table, file.name, sha256 or None, with_rows)], out)
    tell(f"Wrote {out}." + " It contains rows of the table; --no-rows leaves them out." * with_rows)


def show_effect(before: Estimator, after: Estimator, file: Path) -> None:
    sha256 = sha256_of(file)
    _, rows = rows_of_table(before, _read_for(before, file, sha256, Overrides(), False), file.name, sha256)
    effect = evaluate.effect(*(outcomes(rows, each.model_, judged(rows)) for each in (before, after)))
    lines = [
        (title, text.metric(name, effect.before[name]), text.metric(name, effect.after[name]))
        for name, title in text.METRIC_NAMES.items()
        if name in effect.before
    ]
    among = judged(rows).words if Role.TRAINED in rows.roles else "rows"
    if lines:
        show_table([f"On {effect.rows:,} {among}", "Before", "After"], lines)
    if effect.changed_class is None:
        show(f"The prediction changes for {counted(effect.moved, 'row')}.")
    else:
        show(f"The class changes for {counted(effect.changed_class, 'row')}.")


def diagnose(model: Path, file: Path, overrides: Overrides) -> None:
    """Of the file that the model was trained on, only the held-out rows are judged."""
    estimator, sha256 = load_for_rows(model), sha256_of(file)
    if not hasattr(estimator, "diagnose"):
        raise SettingError(f"A model of the kind {estimator.model_.kind!r} has no machine to diagnose.")
    _, rows = rows_of_table(
        estimator, _read_for(estimator, file, sha256, overrides, False), file.name, sha256
    )
    chosen = judged(rows).positions
    findings = estimator.diagnose(rows.X.iloc[chosen], rows.y.iloc[chosen])
    for words, setting, value in findings.itertuples(index=False):
        show(words if setting is None else f"{words} Try --set {setting}={value:g}.")
    if findings.empty:
        show("The machine looks healthy.")


def _read_for(
    estimator: Estimator, file: Path, sha256: str, overrides: Overrides, lenient: bool
) -> pd.DataFrame:
    target, origin = estimator.model_.target, estimator.origin_
    schema = dict(estimator.schema_)
    if MODEL_KINDS[estimator.model_.kind].has_target:
        schema = {origin.get("imitates", target.name): _schema_of(target), **schema}
    if target.exposure is not None:
        schema[target.exposure] = ColumnSchema("number")
    if target.event is not None:
        schema[target.event] = ColumnSchema("boolean")
    if "weight" in origin:
        schema[origin["weight"]] = ColumnSchema("number")
    if sha256 and sha256 == estimator.origin_.get("sha256"):
        # Read exactly as for training, with every column typed, so that the split can be made again.
        stored = estimator.origin_.get("options", estimator.origin_.get("reading", {}))
        kinds = {name: column.kind for name, column in schema.items()}
        options = ReadOptions().updated({"kinds": kinds}).updated(stored).updated(overrides.changes())
        return read_and_warn(file, options)
    options = as_in_training(estimator.origin_, overrides, lenient)
    return read_by_schema(source_of(file), schema, schema.keys() - estimator.schema_.keys(), options, warn)


def summary(model: Path, out: Path | None) -> None:
    check_writable(out, model)
    estimator = load(model)
    if hasattr(estimator, "summary"):
        words = estimator.summary()
    else:
        words = MODEL_KINDS[estimator.model_.kind].in_words(estimator.model_)
    if words is None:
        raise SettingError(f"A model of the kind {estimator.model_.kind!r} has no summary.")
    write([words.rstrip("\n") + "\n"], out)


def _schema_of(target: Target) -> ColumnSchema:
    if any(isinstance(label, str) for label in target.classes):
        return ColumnSchema("category", tuple(map(str, target.classes)))
    return ColumnSchema("boolean" if any(isinstance(label, bool) for label in target.classes) else "number")
