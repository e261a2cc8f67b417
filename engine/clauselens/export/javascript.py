"""A model as an ES module that imports nothing, for browsers and for Node.js."""

from importlib.resources import files
from json import dumps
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


class JavaScriptExport(Export):
    name, title, suffix, media_type = "javascript", "JavaScript", ".mjs", "text/javascript"
    about = "A module with predict(row), for a browser or Node.js."
    interval = "interval(row)"

    def write(self, model: Exportable, options: ExportOptions) -> bytes:
        variables = Variables(model.encoder)
        bodies = _checklist(model, variables) if isinstance(model, Checklist) else _votes(model, variables)
        if options.coverage is not None:
            bodies["interval"] = _interval(interval_of(model, variables, options.coverage), variables)
        readers = files(__package__).joinpath("readers.js.txt").read_text(encoding="utf-8")
        time = clocks.PATTERN.replace("(?P<", "(?<")
        spellings = [
            f"const {given.variable}_spelling = {dumps(given.splitter.spelling)};\n"
            for given in variables.inputs
            if given.splitter is not None
        ]
        functions = [
            "\n  ".join([f"export function {name}(row) {{", *lines]) + "\n}\n"
            for name, lines in bodies.items()
        ]
        checks = "".join(f"  {dumps(check)},\n" for check in check_rows(model))
        parts = [readers, f"const TIME = /^{time}$/;\n", *spellings, *functions]
        source = "\n".join([*parts, f"export const CHECKS = [\n{checks}];\n"])
        return source.replace("<script", "\\u003cscript").replace("</", "\\u003c/").encode()  # safe in a page


def _votes(model: ClauseSet, variables: Variables) -> dict[str, list[str]]:
    lines = [*_reading(variables), f"const total = Array({model.target.n_scores}).fill(0);"]
    for score, (curves, rules, bias) in enumerate(addends(model, variables)):
        for curve in curves:
            lines += _looked_up(curve, f"total[{score}] +=")
        lines += [f"if ({_holds(rule)}) total[{score}] += {dumps(weight)};" for rule, weight in rules]
        lines.append(f"total[{score}] += {dumps(bias)}; // the bias")
    total = "scores(row)"
    if limits := model.score_limits:
        total += f".map((score) => Math.min(Math.max(score, {dumps(limits[0])}), {dumps(limits[1])}))"
    predict = [f"const total = {total};", f"return {model.target.task.decision(_JavaScriptDecision(model))};"]
    return {"scores": [*lines, "return total;"], "predict": predict}


class _JavaScriptDecision(NamedTuple):
    model: ClauseSet

    def score(self) -> str:
        return "total[0]"

    def exponential(self) -> str:
        return "Math.exp(total[0])"

    def either_class(self) -> str:
        first, second = map(dumps, self.model.target.classes)
        return f"{second_class_if(self.model).javascript('total[0]')} ? {second} : {first}"

    def likeliest_class(self) -> str:
        return f"{dumps(self.model.target.classes)}[total.indexOf(Math.max(...total))]"


def _interval(interval: Interval, variables: Variables) -> list[str]:
    lines = ["const prediction = predict(row);", *_reading(variables), "let size = 1;"]
    for factor in interval.factors:
        lines += _looked_up(factor, "size *=")
    lines += [
        f"const step = {dumps(interval.edges)}.filter((edge) => prediction > edge).length;",
        f"const low = prediction + size * {dumps(interval.down)}[step];",
        f"const high = prediction + size * {dumps(interval.up)}[step];",
    ]
    low = "Math.max(low, Math.min(prediction, 0))" if interval.never_negative else "low"
    return [*lines, f"return [{low}, high];"]


def _checklist(model: Checklist, variables: Variables) -> dict[str, list[str]]:
    classes = model.target.classes
    lines = [*_reading(variables), "let groups;"]
    for branch in model.card.branches:
        lines.append("groups = 0;")
        for clause in branch.rule.clauses:
            ticks = [f"  {_holds(variables.literal(literal))}," for literal in clause.literals]
            lines += ["groups += [", *ticks, f"].filter(Boolean).length >= {clause.threshold};"]
        lines.append(f"if (groups >= {branch.rule.threshold}) return {dumps(classes[branch.output])};")
    return {"predict": [*lines, f"return {dumps(classes[model.card.otherwise])};"]}


def _reading(variables: Variables) -> list[str]:
    lines = []
    for given in variables.inputs:
        value = given.variable
        lines.append(f"let {value} = read{given.kind.title()}(row, {dumps(given.column)});")
        for name, part in given.parts.items():
            declared = name if name == value else f"const {name}"
            lines.append(f"{declared} = part({value}, {dumps(part)}, {dumps(given.levels)});")
        if given.splitter is not None:
            lines.append(f"const {words_of(value)} = words({value}, {value}_spelling);")
    return lines


def _looked_up(lookup: Lookup, action: str) -> list[str]:
    lines = [f"else if ({_holds(case)}) {action} {dumps(value)};" for case, value in lookup.cases]
    lines.append(f"else {action} {dumps(lookup.otherwise)};")
    lines[0] = lines[0].removeprefix("else ")
    return lines


def _holds(conjunction: Conjunction) -> str:
    return " && ".join(condition.javascript(variable) for variable, condition in conjunction)
