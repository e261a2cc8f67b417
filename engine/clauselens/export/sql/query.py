"""One query in steps: a table's rows, their cells, the model's variables, and its scores."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from clauselens.databases.driver import identifier
from clauselens.encoding.conditions import HasWords, sql_constant, words_of
from clauselens.errors import DataError, SettingError
from clauselens.export.source import Addends, Exportable, Variables, addends, interval_of, second_class_if
from clauselens.export.sql import cells, scores
from clauselens.export.sql.dialects import SqlDialect
from clauselens.export.sql.words import splitting, words_step
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label

ROW = "clauselens_row"
FOUND = "clauselens_found_"  # before the names of the columns that an audit adds

MOST_CONDITIONS = 100_000  # DuckDB takes half a minute and a gigabyte to plan 44,000
_WRITTEN_OUT_WORDS = 300  # more go into a table, which a database joins far more cheaply than it plans a sum
_COMPARED_AT_ONCE = 6  # scores; to find the greatest, each is compared with each

Columns = dict[str, str]
"""Expressions by name."""

_IGNORES_CASE = '(SELECT q."A" FROM (SELECT 1 AS "a", 2 AS "A") AS q) = 1'


class _SqlDecision(NamedTuple):
    """Each gives the result's columns. A class comes with the scores that it rests on."""

    model: ClauseSet
    names: list[str]  # of the scores
    add_greatest: Callable[[list[str]], str]

    def score(self) -> Columns:
        return {"prediction": f"s.{self.names[0]}"}

    def exponential(self) -> Columns:
        return {"prediction": f"EXP(s.{self.names[0]})"}

    def either_class(self) -> Columns:
        score = f"s.{self.names[0]}"
        tests = [second_class_if(self.model).sql(score), f"{score} IS NOT NULL"]
        return self._first_of(tests, self.model.target.classes[::-1])

    def likeliest_class(self) -> Columns:
        best = self.add_greatest(self.names)
        return self._first_of([f"s.{name} = s.{best}" for name in self.names], self.model.target.classes)

    def _first_of(self, tests: list[str], labels: tuple[Label, ...]) -> Columns:
        prediction = scores.first_of(tests, [*map(sql_constant, labels), "NULL"])
        return {name: f"s.{name}" for name in self.names} | {"prediction": prediction}


class ScoringQuery:
    """`results` are expressions on `s`, the scores of a row. A row that cannot be read has no scores."""

    def __init__(self, model: Exportable, source: str, dialect: SqlDialect, coverage: float | None) -> None:
        self.variables, self._dialect = Variables(model.encoder), dialect
        self._target = model.target.name
        numbered = f"SELECT ROW_NUMBER() OVER () AS {ROW}, t.* FROM {source} AS t"
        self._steps = [f"clauselens_rows AS MATERIALIZED (\n  {numbered}\n)"]
        self._joins: list[str] = []  # that bring in a text's words
        self._last = "clauselens_rows"
        self._add_inputs()
        self.results: Columns = {}
        if coverage is None:
            self._add_answers(model, {})
            return
        interval = interval_of(model, self.variables, coverage)
        self._add_answers(model, {"clauselens_size": scores.size(interval)})
        low, high = scores.ends(interval, self.results["prediction"], "s.clauselens_size")
        self.results |= {"prediction_low": low, "prediction_high": high}

    def selecting(self, own: str, columns: Columns, joins: str = "") -> str:
        """The whole query, for the rows' `own` columns and these."""
        has_loops = bool(self._joins) and not self._dialect.has_patterns
        selected = ",\n  ".join([own, *(f"{value} AS {name}" for name, value in columns.items())])
        query = (
            f"WITH {'RECURSIVE ' if has_loops else ''}{', '.join(self._steps)}\nSELECT {selected}\n"
            f"FROM clauselens_rows AS t LEFT JOIN {self._last} AS s ON s.{ROW} = t.{ROW}{joins}\n"
            f"ORDER BY t.{ROW}\n"
        )
        if "\0" in query:
            raise DataError("SQL cannot spell a name, level or class that holds a NUL character.")
        return query

    def auditing(self) -> str:
        """With the results, the query's code for each field but a term, and whether a cell went unread."""
        encoder, found, codes = self.variables.encoder, dict(self.results), []
        for position in encoder.cell_fields.tolist():
            lookup = self.variables.lookup(position, np.arange(encoder.fields[position].n_codes))
            code = f"code_{position}"
            codes.append(f"{scores.looked_up(lookup)} AS {code}")
            found[code] = f"c.{code}"
            if is_filled := self._is_filled.get(self.variables.names[position]):
                found[f"unread_{position}"] = scores.count([f"{is_filled} AND c.{code} = 0"])
        join = f" JOIN (SELECT {ROW}, {', '.join(codes)} FROM clauselens_inputs) AS c ON c.{ROW} = t.{ROW}"
        return self.selecting("t.*", {FOUND + name: value for name, value in found.items()}, join)

    def _add_step(self, name: str, columns: Mapping[str, str], ending: str = "") -> None:
        """It reads the step before. Unless it is MATERIALIZED, a planner pastes it into every use."""
        lines = [name if value == name else f"{value} AS {name}" for name, value in columns.items()]
        selected = ",\n    ".join([f"t.{ROW}", *lines])
        query = f"SELECT {selected}\n  FROM {self._last} AS t{ending}"
        self._last = f"clauselens_{name}"
        self._steps.append(f"{self._last} AS MATERIALIZED (\n  {query}\n)")

    def _add_scores(self, columns: Columns) -> None:
        self._add_step("scores", columns, "".join(self._joins) + "\n  WHERE clauselens_is_readable")

    def _add_answers(self, model: Exportable, further: Columns) -> None:
        if isinstance(model, Checklist):
            self._add_scores({"prediction": scores.checklist(model, self.variables)})
            self.results["prediction"] = "s.prediction"
            return
        sums = self._sums(model)
        self._add_scores(sums | further)
        if model.score_limits is not None:
            self._add_clipped(list(sums), *model.score_limits)
        self.results |= model.target.task.decision(_SqlDecision(model, list(sums), self._add_greatest))

    def _add_inputs(self) -> None:
        inputs, dialect = self.variables.inputs, self._dialect
        # Without "t.", SQLite would take an unknown name for a string.
        readers = {i.variable: cells.cell_reader(dialect, i, f"t.{identifier(i.column)}") for i in inputs}
        is_filled = {name: reader.is_filled for name, reader in readers.items() if reader.is_filled}
        self._is_filled = is_filled
        read = {name: reader.cell for name, reader in readers.items()}
        self._add_step("cells", read | {"clauselens_filled": scores.count(list(is_filled.values()))})
        if any(reader.value for reader in readers.values()):
            values = {name: reader.value(name) if reader.value else name for name, reader in readers.items()}
            self._add_step("values", values | {"clauselens_filled": "clauselens_filled"})
        is_readable = f"{scores.count([f't.{name} IS NOT NULL' for name in is_filled])} = clauselens_filled"
        if self._has_names_alike():
            is_readable += f" AND NOT {_IGNORES_CASE}"
        for column in self.variables.encoder.features:
            if column != self._target and dialect.name_key(column) == dialect.name_key(self._target):
                is_readable += f" AND {_lacks(f'{column}_1')}"  # as an importer renames the later of the two
        columns = {name: name for name in readers}
        columns |= {name: cells.part(given, part) for given in inputs for name, part in given.parts.items()}
        columns |= {scores.ZERO: "CAST(0 AS DOUBLE PRECISION)", "clauselens_is_readable": is_readable}
        self._add_step("inputs", columns)
        for given in inputs:
            if given.splitter is not None:
                self._steps += splitting(dialect, given.variable, given.splitter)
                self._joins.append(f"\n  JOIN {words_step(given.variable)} USING ({ROW})")

    def _has_names_alike(self) -> bool:
        """Such as x and X. A dialect that confuses them refuses; without one, the query finds out."""
        features, seen = self.variables.encoder.features, dict[str, str]()
        for name in features:
            key = self._dialect.name_key(name)
            if key == ROW:
                raise SettingError(
                    f"The query numbers its rows in a column {ROW}. Rename the column {name!r}."
                )
            if seen.setdefault(key, name) != name and self._dialect.name:
                raise SettingError(
                    f"{self._dialect.title} cannot tell the columns {seen[key]!r} and {name!r} apart. "
                    "Rename one of them, and train again."
                )
        return len(seen) < len(features)

    def _sums(self, model: ClauseSet) -> Columns:
        by_score = addends(model, self.variables)
        names = [f"clauselens_score_{i}" for i in range(len(by_score))]
        if len(by_score) == 1:
            names = ["clauselens_score"]
        from_tables = self._add_word_tables(by_score)
        written = [case for each in by_score for curve in each.curves for case, _ in curve.cases]
        written += [rule for each in by_score for rule, _ in each.rules]
        if (n_conditions := sum(map(len, written))) > MOST_CONDITIONS:
            raise SettingError(
                f"The model has {n_conditions:,} conditions, and the limit for SQL is {MOST_CONDITIONS:,}: "
                "a database would take minutes to plan it. Use another export, or train a smaller model."
            )
        return {name: scores.score(by_score[i], from_tables[i]) for i, name in enumerate(names)}

    def _add_word_tables(self, by_score: list[Addends]) -> list[list[str]]:
        """Moves the rules that ask for one word into tables. Gives each score's sums from those."""
        weights: dict[str, dict[str, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
        others = []
        for score, each in enumerate(by_score):
            others.append(each.rules[:0])
            for rule, weight in each.rules:
                match rule:
                    case ((variable, HasWords(term, negated=False)),):
                        weights[variable][term].append((score, weight))
                    case _:
                        others[score].append((rule, weight))
        sums: list[list[str]] = [[] for _ in by_score]
        n_moved = sum(len(each.rules) - len(rest) for each, rest in zip(by_score, others, strict=True))
        if n_moved <= _WRITTEN_OUT_WORDS:
            return sums
        for variable, by_term in weights.items():
            self._steps += _word_tables(variable, by_term, len(by_score))
            self._joins.append(f"\n  LEFT JOIN clauselens_{variable}_sums USING ({ROW})")
            for score, own in enumerate(sums):
                own.append(f"COALESCE({variable}_sum_{score}, 0)")
        for each, rest in zip(by_score, others, strict=True):
            each.rules[:] = rest
        return sums

    def _add_clipped(self, names: list[str], low: float, high: float) -> None:
        least, most = sql_constant(low), sql_constant(high)
        tests = {name: [f"t.{name} < {least}", f"t.{name} > {most}"] for name in names}
        clipped = {name: scores.first_of(tests[name], [least, most, f"t.{name}"]) for name in names}
        self._add_step("clipped", clipped)

    def _add_greatest(self, names: list[str]) -> str:
        """In rounds, as in a tournament. Gives the name of the column with the greatest score."""
        contenders, n_rounds = names, 0
        while len(contenders) > 1:
            n_rounds += 1
            starts = range(0, len(contenders), _COMPARED_AT_ONCE)
            groups = [contenders[start : start + _COMPARED_AT_ONCE] for start in starts]
            winners = {f"best_{n_rounds}_{i}": scores.greatest(group) for i, group in enumerate(groups)}
            self._add_step(f"round_{n_rounds}", {name: name for name in names} | winners)
            contenders = list(winners)
        return contenders[0]


def _lacks(column: str) -> str:
    """Whether the table has no such column. A name that it lacks is looked for in the query around."""
    name = identifier(column)
    cell = f"(SELECT CAST({name} AS TEXT) FROM clauselens_rows LIMIT 1)"
    return f"(SELECT {cell} FROM (SELECT 'absent' AS {name}) AS q) = 'absent'"


def _word_tables(variable: str, by_term: Mapping[str, list[tuple[int, float]]], n_scores: int) -> list[str]:
    name = f"clauselens_{variable}"
    terms = ",\n    ".join(f"({i}, {sql_constant(f'% {term} %')})" for i, term in enumerate(by_term))
    weights = ",\n    ".join(
        ", ".join(f"({i}, {score}, {sql_constant(weight)})" for score, weight in pairs)
        for i, pairs in enumerate(by_term.values())
    )
    sums = ",\n    ".join(
        f"SUM(CASE WHEN score = {score} THEN total END) AS {variable}_sum_{score}"
        for score in range(n_scores)
    )
    found = (
        f"SELECT {ROW}, term FROM {words_step(variable)} JOIN {name}_terms ON {words_of(variable)} LIKE words"
    )
    return [
        f"{name}_terms(term, words) AS MATERIALIZED (\n  VALUES {terms}\n)",
        f"{name}_weights(term, score, weight) AS MATERIALIZED (\n  VALUES {weights}\n)",
        f"{name}_found AS MATERIALIZED (\n  {found}\n)",
        f"{name}_totals AS MATERIALIZED (\n"
        f"  SELECT {ROW}, score, SUM(CAST(weight AS DOUBLE PRECISION)) AS total\n"
        f"  FROM {name}_found JOIN {name}_weights USING (term) GROUP BY {ROW}, score\n)",
        f"{name}_sums AS MATERIALIZED (\n  SELECT {ROW},\n    {sums}\n  FROM {name}_totals GROUP BY {ROW}\n)",
    ]
