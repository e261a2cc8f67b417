"""A model as one query, in the SQL that SQLite, DuckDB and PostgreSQL have in common."""

from collections.abc import Sequence

from clauselens.encoding import Encoder, Text
from clauselens.encoding.conditions import sql_constant
from clauselens.encoding.sql_cells import sql_is_filled
from clauselens.errors import DataError, SettingError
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
from clauselens.export.sql_words import splitting
from clauselens.model.checklist import Checklist
from clauselens.model.checklist_rule import Rule
from clauselens.model.clause_set import ClauseSet

_TERMS_IN_A_BRACKET = 50  # databases refuse an expression that is nested 1,000 deep, as a long sum is
_VALUE = {"regression": "s.clauselens_score", "log_regression": "EXP(s.clauselens_score)"}

# Each step is MATERIALIZED, or a planner would paste its expressions into every use of them.
_QUERY = """\
-- A ClauseLens model. It returns the table's rows, numbered, with a prediction for each.
-- That is NULL where a cell cannot be read, such as a word among numbers.
WITH {recursive}clauselens_rows AS MATERIALIZED (
  SELECT ROW_NUMBER() OVER () AS clauselens_row, t.* FROM {table} AS t
), clauselens_inputs AS MATERIALIZED (
  SELECT t.clauselens_row,
    {inputs}
  FROM {cells} AS t
{splitting}), clauselens_scores AS MATERIALIZED (
  SELECT clauselens_row,
    {scores}
  FROM clauselens_inputs{joins}{readable}
)
SELECT {columns}
FROM clauselens_rows AS t LEFT JOIN clauselens_scores AS s ON s.clauselens_row = t.clauselens_row
ORDER BY t.clauselens_row
"""


class SqlExport(Export):
    name, title, suffix, media_type = "sql", "SQL", ".sql", "application/sql"
    about = "A query on the table “{table}”, for SQLite, DuckDB or PostgreSQL."
    interval = "prediction_low and prediction_high"

    def write(self, model: Exportable, options: ExportOptions) -> bytes:
        return to_sql(model, options.table, options.coverage).encode()


def to_sql(model: Exportable, table: str | Sequence[str], coverage: float | None = None) -> str:
    """`table` is one name, taken as typed, or the parts of one, such as `("sales", "loans")`.

    A `coverage` adds the columns `prediction_low` and `prediction_high`.
    """
    parts = [table] if isinstance(table, str) else list(table)
    if not parts or not all(parts):
        raise SettingError(f"table: expected the name of a table, found {table!r}.")
    encoder = model.encoder
    scores, results = _checklist(model) if isinstance(model, Checklist) else _votes(model)
    added = {"prediction"}
    if coverage is not None:
        interval = interval_of(model, coverage)
        scores.append(f"{_size(interval)} AS clauselens_size")
        results += _ends(interval, _VALUE[model.target.task.name])
        added |= {"prediction_low", "prediction_high"}
    clash = not added.isdisjoint(map(str.lower, encoder.features))
    texts = [
        splitting(name, field.splitter) for name, field in inputs(encoder).items() if isinstance(field, Text)
    ]
    cells, reads = _inputs(encoder)
    counts, readable = _readable(encoder)
    query = _QUERY.format(
        cells=cells,
        readable=readable,
        recursive="RECURSIVE " if texts else "",
        splitting="".join(steps for steps, _ in texts),
        joins="".join(join for _, join in texts),
        table=".".join(map(_name, parts)),
        inputs=",\n    ".join([*reads, *counts]),
        scores=",\n    ".join(scores),
        columns=",\n  ".join(["t.clauselens_row" if clash else "t.*", *results]),
    )
    if "\0" in query:
        raise DataError("SQL cannot spell a name, level or class that holds a NUL character.")
    return query


def _inputs(encoder: Encoder) -> tuple[str, list[str]]:
    """The rows with the cells that take a step of their own, and the expressions that read the fields."""
    cells: dict[str, str] = {}
    reads = []
    for variable, field in inputs(encoder).items():
        column = _column(field.feature)
        cell = field.sql_cell(column)
        if cell != column:
            column = cells.setdefault(cell, f"clauselens_cell_{len(cells)}")
        reads.append(f"{field.sql_value(column)} AS {variable}")
    if not cells:
        return "clauselens_rows", reads
    added = "".join(f",\n    {cell} AS {name}" for cell, name in cells.items())
    return f"(SELECT t.*{added}\n  FROM clauselens_rows AS t)", reads


def _readable(encoder: Encoder) -> tuple[list[str], str]:
    """A count of each row's filled cells, and a filter for the rows in which as many could be read."""
    strict = {field.feature: name for name, field in inputs(encoder).items() if field.refuses_strays}
    if not strict:
        return [], ""
    filled = _count([sql_is_filled(_column(feature)) for feature in strict])
    read = _count([f"{variable} IS NOT NULL" for variable in strict.values()])
    return [f"{filled} AS clauselens_filled"], f"\n  WHERE {read} = clauselens_filled"


def _column(feature: str) -> str:
    return f"t.{_name(feature)}"  # without "t.", SQLite would take an unknown name for a string


def _votes(model: ClauseSet) -> tuple[list[str], list[str]]:
    """The columns of the step that scores, and those of the result."""
    n_scores = model.target.n_scores
    names = [f"clauselens_score_{i}" for i in range(n_scores)] if n_scores > 1 else ["clauselens_score"]
    sums = [f"CAST({_score(model, i)} AS DOUBLE PRECISION) AS {name}" for i, name in enumerate(names)]
    scores = [f"s.{name}" for name in names]
    labels = [sql_constant(label) for label in model.target.classes]
    match model.target.task.name:
        case task if task in _VALUE:
            return sums, [f"{_VALUE[task]} AS prediction"]
        case "binary" if model.cutoff_score is not None:
            wins = [f"{scores[0]} < {sql_constant(model.cutoff_score)}"]
        case "binary":
            wins = [f"{scores[0]} <= 0"]
        case _:
            wins = [" AND ".join(f"{a} >= {b}" for b in scores[i + 1 :]) for i, a in enumerate(scores[:-1])]
    prediction = f"CASE WHEN {scores[0]} IS NOT NULL THEN {_first_of(wins, labels)} END"
    return sums, [*scores, f"{prediction} AS prediction"]


def _score(model: ClauseSet, score: int) -> str:
    """The bias comes last, as in the engine: the weights add up exactly, so it is the only rounding."""
    terms = []
    for weight, conjunction in voting_clauses(model, score):
        terms.append(f"CASE WHEN {_holds(conjunction)} THEN {sql_constant(weight)} ELSE 0 END")
    bias = sql_constant(model.score_bias[score])
    return f"{_sum(terms)}\n      + {bias}" if terms else bias


def _size(interval: Interval) -> str:
    factors = ["CAST(1 AS DOUBLE PRECISION)"]
    for cases in interval.factors:
        tests = [_holds(conjunction) for _, conjunction in cases]
        factors.append(_first_of(tests, [*(sql_constant(factor) for factor, _ in cases), "1"]))
    return "\n    * ".join(factors)


def _ends(interval: Interval, value: str) -> list[str]:
    steps = [f"{value} <= {sql_constant(edge)}" for edge in interval.edges]
    low, high = (
        f"{value} + s.clauselens_size * {_first_of(steps, list(map(sql_constant, reaches)))}"
        for reaches in (interval.down, interval.up)
    )
    if interval.never_negative:  # the databases have no GREATEST in common
        low = _first_of([f"{value} < 0", f"{low} < 0"], [value, "0", low])
    return [f"{low} AS prediction_low", f"{high} AS prediction_high"]


def _checklist(model: Checklist) -> tuple[list[str], list[str]]:
    rules = [_rule(model.encoder, branch.rule) for branch in model.card.branches]
    labels = [sql_constant(model.target.classes[output]) for output in model.card.outputs]
    return [f"{_first_of(rules, labels)} AS prediction"], ["s.prediction"]


def _rule(encoder: Encoder, rule: Rule) -> str:
    clauses = []
    for clause in rule.clauses:
        ticks = [_holds(item) for item in checklist_items(encoder, clause.literals)]
        clauses.append(_at_least(clause.threshold, ticks))
    return clauses[0] if len(clauses) == 1 else _at_least(rule.threshold, clauses)


def _at_least(count: int, tests: list[str]) -> str:
    return f"{_count(tests)} >= {count}"


def _count(tests: list[str]) -> str:
    return _sum([f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in tests])


def _first_of(tests: list[str], labels: list[str]) -> str:
    """The label of the first test that passes, or else the last label."""
    whens = "".join(f"\n    WHEN {test} THEN {label}" for test, label in zip(tests, labels[:-1], strict=True))
    return f"CASE{whens}\n    ELSE {labels[-1]} END" if tests else labels[-1]


def _sum(terms: list[str]) -> str:
    if len(terms) <= _TERMS_IN_A_BRACKET:
        return "(" + "\n      + ".join(terms) + ")"
    return _sum([_sum(terms[i : i + _TERMS_IN_A_BRACKET]) for i in range(0, len(terms), _TERMS_IN_A_BRACKET)])


def _holds(conjunction: Conjunction) -> str:
    return " AND ".join(condition.sql(variable) for variable, condition in conjunction)


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
