"""A model as a Python module that needs only the standard library."""

import unicodedata
from importlib.resources import files
from typing import NamedTuple

from clauselens.encoding.conditions import words_of
from clauselens.export.checks import check_rows
from clauselens.export.protocol import Export, ExportOptions
from clauselens.export.source import (
    Conjunction,
    Exportable,
    Interval,
    Lookup,
    Variables,
    addends,
    interval_of,
    second_class_if,
)
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.tables.values import clocks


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
    variables = Variables(model.encoder)
    functions = [_checklist(model, variables)] if isinstance(model, Checklist) else _votes(model, variables)
    if coverage is not None:
        functions.append(_interval(interval_of(model, variables, coverage), variables, coverage))
    readers = files(__package__).joinpath("readers.py.txt").read_text(encoding="utf-8")
    bodies = ["\n    ".join(lines) + "\n" for lines in functions]
    checks = "".join(f"    {check!a},\n" for check in check_rows(model))
    return "\n\n".join([readers, *bodies, f"_TIME = {clocks.PATTERN!a}\nCHECKS = [\n{checks}]\n"])


def _votes(model: ClauseSet, variables: Variables) -> list[list[str]]:
    lines = ["def scores(row):", *_reading(variables), f"total = {[0.0] * model.target.n_scores}"]
    for score, (curves, rules, bias) in enumerate(addends(model, variables)):
        for curve in curves:
            lines += _looked_up(curve, f"total[{score}] +=")
        lines += [f"if {_holds(rule)}: total[{score}] += {weight!r}" for rule, weight in rules]
        lines.append(f"total[{score}] += {bias!r}  # the bias")
    total = "scores(row)"
    if limits := model.score_limits:
        total = f"[min(max(score, {limits[0]!r}), {limits[1]!r}) for score in {total}]"
    return [
        [*lines, "return total"],
        [
            "def predict(row):",
            f"total = {total}",
            f"return {model.target.task.decision(_PythonDecision(model))}",
        ],
    ]


class _PythonDecision(NamedTuple):
    model: ClauseSet

    def score(self) -> str:
        return "total[0]"

    def exponential(self) -> str:
        return "exp(total[0])"

    def either_class(self) -> str:
        cutoff, test = self.model.cutoff, second_class_if(self.model).python("total[0]")
        remark = f"  # a probability of {float(cutoff.probability)!r}" if cutoff else ""
        return f"{self.model.target.classes!a}[{test}]{remark}"

    def likeliest_class(self) -> str:
        return f"{self.model.target.classes!a}[total.index(max(total))]"


def _interval(interval: Interval, variables: Variables, coverage: float) -> list[str]:
    about = f'"""Low and high, between which {100 * coverage:g}% of true values fall."""'
    lines = ["def interval(row):", about, "prediction = predict(row)", *_reading(variables), "size = 1.0"]
    for factor in interval.factors:
        lines += _looked_up(factor, "size *=")
    lines += [
        f"step = sum(prediction > edge for edge in {interval.edges})",
        f"low = prediction + size * {interval.down}[step]",
        f"high = prediction + size * {interval.up}[step]",
    ]
    if interval.never_negative:
        lines.append("low = max(low, min(prediction, 0.0))")
    return [*lines, "return low, high"]


def _checklist(model: Checklist, variables: Variables) -> list[str]:
    classes = model.target.classes
    lines = ["def predict(row):", *_reading(variables)]
    for branch in model.card.branches:
        lines.append("groups = 0")
        for clause in branch.rule.clauses:
            ticks = [f"    {_holds(variables.literal(literal))}," for literal in clause.literals]
            lines += ["groups += sum([", *ticks, f"]) >= {clause.threshold}"]
        lines += [f"if groups >= {branch.rule.threshold}:", f"    return {classes[branch.output]!a}"]
    return [*lines, f"return {classes[model.card.otherwise]!a}"]


def _reading(variables: Variables) -> list[str]:
    lines = ["row = {str(column): value for column, value in row.items()}"]
    for given in variables.inputs:
        value = given.variable
        lines.append(f"{value} = _{given.kind}(row, {given.column!a})")
        lines += [
            f"{name} = _part({value}, {part!a}, {given.levels!a})" for name, part in given.parts.items()
        ]
        if given.splitter is not None:
            lines.append(f"{words_of(value)} = _words({value}, {given.splitter.spelling!a})")
    return lines


def _looked_up(lookup: Lookup, action: str) -> list[str]:
    if not lookup.cases:
        return [f"{action} {lookup.otherwise!r}"]
    lines = [f"elif {_holds(case)}: {action} {value!r}" for case, value in lookup.cases]
    lines[0] = lines[0].removeprefix("el")
    return [*lines, f"else: {action} {lookup.otherwise!r}"]


def _holds(conjunction: Conjunction) -> str:
    return " and ".join(condition.python(variable) for variable, condition in conjunction)
