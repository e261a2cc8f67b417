"""A model as a Python module that needs only the standard library."""

from clauselens.encoding import Encoder, Field, Levels
from clauselens.export.source import (
    Absent,
    Among,
    Between,
    Condition,
    Exportable,
    literal_condition,
    variables,
    voting_clauses,
)
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet

_PREAMBLE = '''\
"""A ClauseLens model. Call predict(row) with a dict of column names and values; None or NaN is missing."""

from datetime import datetime, timezone
from math import isnan, nan


def _cell(row, column):
    if column not in row:
        raise ValueError(f"The model needs the column {column!r}; the row lacks it.")
    value = row[column]
    try:
        return value if value == value else None
    except TypeError:  # pandas.NA is neither equal nor unequal to itself
        return None


def _number(row, column):
    value = _cell(row, column)
    if isinstance(value, str):
        value = {"": None, "true": 1, "yes": 1, "false": 0, "no": 0}.get(value.strip().lower(), value)
    try:
        return nan if value is None else float(value)
    except (TypeError, ValueError):
        raise ValueError(f"Column {column!r}: expected a number, found {value!r}.") from None


def _level(row, column):
    value = _cell(row, column)
    if value is None:
        return None
    return str(int(value) if hasattr(value, "is_integer") and str(value).endswith(".0") else value)


def _date(row, column, part):
    """Time is the number YYYYMMDDhhmmss, in UTC if the value has a zone. Monday is weekday 0."""
    value = _cell(row, column)
    if value is None or str(value) == "":
        return nan
    try:
        at = datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"Column {column!r}: expected a date such as 2024-01-31, found {value!r}.") from None
    at = at.astimezone(timezone.utc) if at.tzinfo else at
    time = int(f"{at:%Y%m%d%H%M%S}")
    return {"time": time, "month": at.month, "weekday": at.weekday(), "hour": at.hour}[part]
'''


def to_python(model: Exportable) -> str:
    """The text of a module with `predict(row)`, and for a Tsetlin Machine also `scores(row)`."""
    functions = _checklist(model) if isinstance(model, Checklist) else _votes(model)
    return "\n\n".join([_PREAMBLE, *("\n    ".join(lines) + "\n" for lines in functions)])


def _votes(model: ClauseSet) -> list[list[str]]:
    names, fields, classes = variables(model.encoder), model.encoder.fields, model.target.classes
    scores = ["def scores(row):", *_reading(model.encoder), f"total = {model.score_bias.tolist()!r}"]
    for score in range(model.target.n_scores):
        for weight, conditions in voting_clauses(model, score):
            holds = " and ".join(_holds(fields[f], names[f], condition) for f, condition in conditions)
            scores += [f"if {holds}:", f"    total[{score}] += {float(weight)!r}"]
    choice = "total.index(max(total))" if len(classes) > 2 else "total[0] > 0"
    result = f"{classes!a}[{choice}]" if classes else "total[0]"
    return [[*scores, "return total"], ["def predict(row):", "total = scores(row)", f"return {result}"]]


def _checklist(model: Checklist) -> list[list[str]]:
    encoder, names, classes = model.encoder, variables(model.encoder), model.target.classes
    lines = ["def predict(row):", *_reading(encoder)]
    for branch in model.card.branches:
        lines.append("groups = 0")
        for clause in branch.rule.clauses:
            conditions = [literal_condition(encoder, literal) for literal in clause.literals]
            ticks = [f"    {_holds(encoder.fields[f], names[f], condition)}," for f, condition in conditions]
            lines += ["groups += sum([", *ticks, f"]) >= {clause.threshold}"]
        lines += [f"if groups >= {branch.rule.threshold}:", f"    return {classes[branch.output]!a}"]
    return [[*lines, f"return {classes[model.card.otherwise]!a}"]]


def _reading(encoder: Encoder) -> list[str]:
    reads = (
        f"{name} = {_read(field)}" for name, field in zip(variables(encoder), encoder.fields, strict=True)
    )
    return ["row = {str(column): value for column, value in row.items()}", *reads]


def _read(field: Field) -> str:
    if isinstance(field, Levels):
        return f"_level(row, {field.feature!a})"
    if field.part in ("value", "boolean"):
        return f"_number(row, {field.feature!a})"
    return f"_date(row, {field.feature!a}, {field.part!a})"


def _holds(field: Field, name: str, condition: Condition) -> str:
    """A missing number is NaN, which fails every comparison, and a missing level is None."""
    match condition:
        case Absent(negated) if isinstance(field, Levels):
            return f"{name} is not None" if negated else f"{name} is None"
        case Absent(negated):
            return f"not isnan({name})" if negated else f"isnan({name})"
        case Among(levels, negated):
            return f"{name} not in {(None, *levels)!a}" if negated else f"{name} in {levels!a}"
        case Between(low, high):
            above, below = "" if low is None else f"{low!r} <= ", "" if high is None else f" < {high!r}"
            return above + name + below
