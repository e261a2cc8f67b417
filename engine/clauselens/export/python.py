"""A model as a Python module that needs only the standard library."""

import unicodedata

from clauselens.encoding import Encoder, Text
from clauselens.encoding.conditions import words_of
from clauselens.export.protocol import Export, ExportOptions
from clauselens.export.source import (
    Conjunction,
    Exportable,
    Interval,
    checklist_items,
    inputs,
    interval_of,
    voting_clauses,
)
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet

_PREAMBLE = '''\
"""A ClauseLens model. Call predict(row) with a dict of column names and values; None or NaN is missing."""

from datetime import datetime, timezone
from math import exp, isnan

MISSING = float("nan")  # it fails every comparison


def _cell(row, column):
    if column not in row:
        raise ValueError(f"The model needs the column {column!r}; the row lacks it.")
    value = row[column]
    try:
        return value if value is not None and value == value else MISSING
    except TypeError:  # pandas.NA is neither equal nor unequal to itself
        return MISSING
'''

_PREDICTION = {
    "binary": "{classes!a}[total[0] > 0]",
    "multiclass": "{classes!a}[total.index(max(total))]",
    "regression": "total[0]",
    "log_regression": "exp(total[0])",
}


class PythonExport(Export):
    name, title, suffix, media_type = "python", "Python", ".py", "text/x-python"
    about = "A module with predict(row) that needs nothing installed."
    interval = "interval(row)"

    def write(self, model: Exportable, options: ExportOptions) -> bytes:
        return to_python(model, options.coverage).encode()

    def file_name(self, stem: str) -> str:
        """One that `import` takes."""
        stem = unicodedata.normalize("NFKC", stem)  # as Python does with the names in its source
        words = "".join(letter if f"_{letter}".isidentifier() else " " for letter in stem).split()
        name = "_".join([*words, "model"])
        return super().file_name(name if name.isidentifier() else f"_{name}")


def to_python(model: Exportable, coverage: float | None = None) -> str:
    """A module with `predict(row)`, a Tsetlin Machine's `scores(row)`, and for a coverage `interval(row)`."""
    functions = _checklist(model) if isinstance(model, Checklist) else _votes(model)
    if coverage is not None:
        functions.append(_interval(model.encoder, interval_of(model, coverage), coverage))
    readers = dict.fromkeys(field.python_reader for field in model.encoder.fields)
    bodies = ["\n    ".join(lines) + "\n" for lines in functions]
    return "\n\n".join([_PREAMBLE, *readers, *bodies])


def _votes(model: ClauseSet) -> list[list[str]]:
    scores = ["def scores(row):", *_reading(model.encoder), f"total = {[0.0] * model.target.n_scores}"]
    for score in range(model.target.n_scores):
        for weight, conjunction in voting_clauses(model, score):
            scores += [f"if {_holds(conjunction)}:", f"    total[{score}] += {weight!r}"]
        scores.append(f"total[{score}] += {float(model.score_bias[score])!r}  # the bias")
    result = _PREDICTION[model.target.task.name].format(classes=model.target.classes)
    if model.cutoff is not None:
        remark = f"a probability of {float(model.cutoff.probability)!r}"
        result = f"{model.target.classes!a}[total[0] >= {model.cutoff_score!r}]  # {remark}"
    return [[*scores, "return total"], ["def predict(row):", "total = scores(row)", f"return {result}"]]


def _interval(encoder: Encoder, interval: Interval, coverage: float) -> list[str]:
    about = f'"""Low and high, between which {100 * coverage:g}% of true values fall."""'
    lines = ["def interval(row):", about, "prediction = predict(row)", *_reading(encoder), "size = 1.0"]
    for cases in interval.factors:
        for factor, conjunction in cases:
            lines += [f"if {_holds(conjunction)}:", f"    size *= {factor!r}"]
    lines += [
        f"step = sum(prediction > edge for edge in {interval.edges})",
        f"low = prediction + size * {interval.down}[step]",
        f"high = prediction + size * {interval.up}[step]",
    ]
    if interval.never_negative:
        lines.append("low = max(low, min(prediction, 0.0))")
    return [*lines, "return low, high"]


def _checklist(model: Checklist) -> list[list[str]]:
    encoder, classes = model.encoder, model.target.classes
    lines = ["def predict(row):", *_reading(encoder)]
    for branch in model.card.branches:
        lines.append("groups = 0")
        for clause in branch.rule.clauses:
            ticks = [f"    {_holds(item)}," for item in checklist_items(encoder, clause.literals)]
            lines += ["groups += sum([", *ticks, f"]) >= {clause.threshold}"]
        lines += [f"if groups >= {branch.rule.threshold}:", f"    return {classes[branch.output]!a}"]
    return [[*lines, f"return {classes[model.card.otherwise]!a}"]]


def _reading(encoder: Encoder) -> list[str]:
    reads = []
    for name, field in inputs(encoder).items():
        reads.append(f"{name} = {field.python_value()}")
        if isinstance(field, Text):
            reads.append(f"{words_of(name)} = _words({name}, {field.splitter.spelling!a})")
    return ["row = {str(column): value for column, value in row.items()}", *reads]


def _holds(conjunction: Conjunction) -> str:
    return " and ".join(condition.python(variable) for variable, condition in conjunction)
