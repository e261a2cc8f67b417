"""A model as one query, in the SQL that SQLite, DuckDB and PostgreSQL have in common."""

import re
from collections.abc import Sequence

from clauselens.encoding import Encoder, Field, Levels
from clauselens.errors import DataError, SettingError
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
from clauselens.model.checklist_rule import Rule
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label

_TERMS_IN_A_BRACKET = 50  # databases refuse an expression that is nested 1,000 deep, as a long sum is

# Each step is MATERIALIZED, or a planner would paste its expressions into every use of them.
_QUERY = """\
-- A ClauseLens model. It returns the table's rows, numbered, with a prediction for each.
WITH clauselens_rows AS MATERIALIZED (
  SELECT ROW_NUMBER() OVER () AS clauselens_row, t.* FROM {table} AS t
), clauselens_inputs AS MATERIALIZED (
  SELECT t.clauselens_row,
    {inputs}
  FROM clauselens_rows AS t
), clauselens_scores AS MATERIALIZED (
  SELECT clauselens_row,
    {scores}
  FROM clauselens_inputs
)
SELECT {columns}
FROM clauselens_rows AS t JOIN clauselens_scores AS s ON s.clauselens_row = t.clauselens_row
ORDER BY t.clauselens_row
"""


def to_sql(model: Exportable, table: str | Sequence[str]) -> str:
    """`table` is one name, taken as typed, or the parts of one, such as `("sales", "loans")`."""
    parts = [table] if isinstance(table, str) else list(table)
    if not parts or not all(parts):
        raise SettingError(f"table: expected the name of a table, found {table!r}.")
    encoder = model.encoder
    scores, results = _checklist(model) if isinstance(model, Checklist) else _votes(model)
    clash = "prediction" in map(str.lower, encoder.features)
    query = _QUERY.format(
        table=".".join(map(_name, parts)),
        inputs=",\n    ".join(
            f"{_read(f)} AS {x}" for f, x in zip(encoder.fields, variables(encoder), strict=True)
        ),
        scores=",\n    ".join(scores),
        columns=",\n  ".join(["t.clauselens_row" if clash else "t.*", *results]),
    )
    if "\0" in query:
        raise DataError("SQL cannot spell a name, level or class that holds a NUL character.")
    return query


def _votes(model: ClauseSet) -> tuple[list[str], list[str]]:
    """The columns of the step that scores, and those of the result."""
    names, labels = variables(model.encoder), [_label(label) for label in model.target.classes]
    scores = (
        [f"clauselens_score_{i}" for i in range(len(labels))] if len(labels) > 2 else ["clauselens_score"]
    )
    sums = []
    for i, score in enumerate(scores):
        terms = [_number(model.score_bias[i])]
        for weight, conditions in voting_clauses(model, i):
            holds = " AND ".join(_holds(names[f], test) for f, test in conditions)
            terms.append(f"CASE WHEN {holds} THEN {_number(weight)} ELSE 0 END")
        sums.append(f"CAST({_sum(terms)} AS DOUBLE PRECISION) AS {score}")
    scores = [f"s.{score}" for score in scores]
    if not labels:
        return sums, [f"{scores[0]} AS prediction"]
    if len(labels) == 2:
        leads = [f"{scores[0]} <= 0"]
    else:
        leads = [" AND ".join(f"{a} >= {b}" for b in scores[i + 1 :]) for i, a in enumerate(scores[:-1])]
    return sums, [*scores, f"{_first_of(leads, labels)} AS prediction"]


def _checklist(model: Checklist) -> tuple[list[str], list[str]]:
    rules = [_rule(model.encoder, branch.rule) for branch in model.card.branches]
    labels = [_label(model.target.classes[output]) for output in model.card.outputs]
    return [f"{_first_of(rules, labels)} AS prediction"], ["s.prediction"]


def _rule(encoder: Encoder, rule: Rule) -> str:
    names, clauses = variables(encoder), []
    for clause in rule.clauses:
        conditions = [literal_condition(encoder, literal) for literal in clause.literals]
        clauses.append(_at_least(clause.threshold, [_holds(names[f], c) for f, c in conditions]))
    return clauses[0] if len(clauses) == 1 else _at_least(rule.threshold, clauses)


def _at_least(count: int, tests: list[str]) -> str:
    return f"{_sum([f'CASE WHEN {test} THEN 1 ELSE 0 END' for test in tests])} >= {count}"


def _first_of(tests: list[str], labels: list[str]) -> str:
    """The label of the first test that passes, or else the last label."""
    whens = "".join(f"\n    WHEN {test} THEN {label}" for test, label in zip(tests, labels[:-1], strict=True))
    return f"CASE{whens}\n    ELSE {labels[-1]} END" if tests else labels[-1]


def _sum(terms: list[str]) -> str:
    if len(terms) <= _TERMS_IN_A_BRACKET:
        return "(" + "\n      + ".join(terms) + ")"
    return _sum([_sum(terms[i : i + _TERMS_IN_A_BRACKET]) for i in range(0, len(terms), _TERMS_IN_A_BRACKET)])


def _holds(name: str, condition: Condition) -> str:
    """A comparison with NULL is not true, just as a missing value satisfies no literal but its own."""
    match condition:
        case Absent(negated):
            return f"{name} IS NOT NULL" if negated else f"{name} IS NULL"
        case Among(levels, negated):
            return f"{name} {'NOT IN' if negated else 'IN'} ({', '.join(map(_text, levels))})"
        case Between(low, high):
            return " AND ".join(
                f"{name} {op} {_number(cut)}" for op, cut in ((">=", low), ("<", high)) if cut is not None
            )


def _read(field: Field) -> str:
    """A field's value. Going through text is the one way to read dates and booleans that all three share."""
    column = f"t.{_name(field.feature)}"  # without "t.", SQLite would take an unknown name for a string
    text = f"CAST({column} AS TEXT)"
    if isinstance(field, Levels):
        aliases = "".join(f" WHEN {_text(alias)} THEN {_text(level)}" for alias, level in _aliases(field))
        return f"CASE {text}{aliases} ELSE {text} END" if aliases else text
    if field.part == "boolean":
        return (
            f"CASE WHEN LOWER({text}) IN ('true', 't', 'yes', 'y', '1', '1.0') THEN 1"
            f" WHEN LOWER({text}) IN ('false', 'f', 'no', 'n', '0', '0.0') THEN 0 END"
        )
    value = f"CAST({column} AS DOUBLE PRECISION)" if field.part == "value" else _date_part(text, field.part)
    return f"CASE WHEN LOWER({text}) NOT IN ('', 'nan') THEN {value} END"


def _aliases(field: Levels) -> list[tuple[str, str]]:
    """How a database prints a level that it holds as a float or a boolean."""
    pairs = [(f"{level}.0", level) for level in field.levels if re.fullmatch(r"-?[0-9]+", level)]
    if set(field.levels) <= {"False", "True"}:
        pairs += [("false", "False"), ("0", "False"), ("true", "True"), ("1", "True")]
    return [(alias, level) for alias, level in pairs if alias not in field.levels]


def _date_part(text: str, part: str) -> str:
    """From ISO text. Time is the number YYYYMMDDhhmmss, and Monday is weekday 0."""
    spans = ((1, 4), (6, 2), (9, 2), (12, 2), (15, 2), (18, 2))
    pieces = [f"CAST('0' || SUBSTR({text}, {at}, {length}) AS BIGINT)" for at, length in spans]
    year, month, day, hour = pieces[:4]
    if part == "time":
        return " + ".join(f"{piece} * {100 ** (5 - i)}" for i, piece in enumerate(pieces))
    if part != "weekday":
        return month if part == "month" else hour
    # A year counted from March moves the weekday on by one, and by one more after each leap day.
    y = f"({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"
    by4, by100, by400 = (f"CAST(({y} - {y} % {n}) / {n} AS BIGINT)" for n in (4, 100, 400))
    start = f"CAST(SUBSTR('621462403513', CAST({month} AS INTEGER), 1) AS BIGINT)"
    return f"({y} + {by4} - {by100} + {by400} + {start} + {day}) % 7"


def _number(value: float) -> str:
    """With an exponent, or DuckDB reads a fraction as a decimal and rounds it twice."""
    spelt = repr(float(value)).removesuffix(".0")
    return f"{spelt}e0" if "." in spelt and "e" not in spelt else spelt


def _label(label: Label) -> str:
    if isinstance(label, str):
        return _text(label)
    return _number(label) if isinstance(label, float) else str(label).upper()


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
