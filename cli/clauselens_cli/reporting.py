"""`clauselens report` and `clauselens summary`."""

from pathlib import Path

from clauselens.errors import SettingError
from clauselens.estimators.loading import load, load_for_rows
from clauselens.model.target import Target
from clauselens.schema import ColumnSchema
from clauselens.tables import ReadOptions, read, read_by_schema
from clauselens_cli.files import as_in_training, offering_lenience, sha256_of, source_of, warn
from clauselens_cli.kinds import KINDS
from clauselens_cli.options import Overrides
from clauselens_cli.terminal import check_writable, tell, write
from clauselens_dashboard.report import report_of_table


@offering_lenience()
def run(model: Path, file: Path, overrides: Overrides, lenient: bool, with_rows: bool, out: Path) -> None:
    check_writable(out, model, file)
    estimator = load_for_rows(model)
    sha256, target = sha256_of(file), estimator.model_.target
    origin = estimator.origin_
    schema = {origin.get("imitates", target.name): _schema_of(target), **estimator.schema_}
    if estimator.model_.kind == "outliers":  # its target is no column
        schema = dict(estimator.schema_)
    if "weight" in origin:
        schema[origin["weight"]] = ColumnSchema("number")
    if sha256 and sha256 == estimator.origin_.get("sha256"):
        # Read exactly as for training, with every column typed, so that the split can be made again.
        stored = estimator.origin_.get("options", estimator.origin_.get("reading", {}))
        kinds = {name: column.kind for name, column in schema.items()}
        options = ReadOptions().updated({"kinds": kinds}).updated(stored).updated(overrides.changes())
        table = read(file, options).table
    else:
        options = as_in_training(estimator.origin_, overrides, lenient)
        table = read_by_schema(
            source_of(file), schema, schema.keys() - estimator.schema_.keys(), options, warn
        )
    write([report_of_table(estimator, table, file.name, sha256 or None, with_rows)], out)
    tell(f"Wrote {out}." + " It contains rows of the table; --no-rows leaves them out." * with_rows)


def summary(model: Path, out: Path | None) -> None:
    check_writable(out, model)
    estimator = load(model)
    if hasattr(estimator, "summary"):
        words = estimator.summary()
    else:
        words = KINDS[estimator.model_.kind].in_words(estimator.model_)
    if words is None:
        raise SettingError(f"A model of the kind {estimator.model_.kind!r} has no summary.")
    write([words.rstrip("\n") + "\n"], out)


def _schema_of(target: Target) -> ColumnSchema:
    if any(isinstance(label, str) for label in target.classes):
        return ColumnSchema("category", tuple(map(str, target.classes)))
    return ColumnSchema("boolean" if any(isinstance(label, bool) for label in target.classes) else "number")
