"""A model's sums, answers and intervals as expressions on its variables."""

from collections.abc import Sequence

from clauselens.encoding.conditions import sql_constant
from clauselens.export.source import Addends, Conjunction, Interval, Lookup, Variables
from clauselens.model.checklist import Checklist
from clauselens.model.checklist_rule import Rule

ZERO = "clauselens_zero"
"""A column that holds 0 as a double. Beside it, PostgreSQL takes weights as doubles and not as decimals."""

_TERMS_IN_A_BRACKET = 4  # a flat sum is nested as deep as it is long: slow to plan, and refused from 1,000


def score(addends: Addends, further: Sequence[str]) -> str:
    curves = [f"({ZERO} + {looked_up(curve)})" for curve in addends.curves]
    rules = [f"CASE WHEN {_holds(rule)} THEN {sql_constant(w)} ELSE {ZERO} END" for rule, w in addends.rules]
    return f"{_sum([*curves, *rules, *further] or [ZERO])}\n      + {sql_constant(addends.bias)}"


def looked_up(lookup: Lookup) -> str:
    values = [*(value for _, value in lookup.cases), lookup.otherwise]
    return first_of([_holds(case) for case, _ in lookup.cases], list(map(sql_constant, values)))


def greatest(values: Sequence[str]) -> str:
    """The databases have no GREATEST in common."""
    tests = [" AND ".join(f"{a} >= {b}" for b in values[i + 1 :]) for i, a in enumerate(values[:-1])]
    return first_of(tests, values)


def size(interval: Interval) -> str:
    return "\n    * ".join([f"({ZERO} + 1)", *map(looked_up, interval.factors)])


def ends(interval: Interval, value: str, size: str) -> tuple[str, str]:
    steps = [f"{value} <= {sql_constant(edge)}" for edge in interval.edges]
    low, high = (
        f"{value} + {size} * {first_of(steps, list(map(sql_constant, reaches)))}"
        for reaches in (interval.down, interval.up)
    )
    if interval.never_negative:
        low = first_of([f"{value} < 0", f"{low} < 0"], [value, "0", low])
    return low, high


def checklist(model: Checklist, variables: Variables) -> str:
    rules = [_rule(variables, branch.rule) for branch in model.card.branches]
    return first_of(rules, [sql_constant(model.target.classes[output]) for output in model.card.outputs])


def _rule(variables: Variables, rule: Rule) -> str:
    clauses = []
    for clause in rule.clauses:
        ticks = [_holds(variables.literal(literal)) for literal in clause.literals]
        clauses.append(f"{count(ticks)} >= {clause.threshold}")
    return clauses[0] if len(clauses) == 1 else f"{count(clauses)} >= {rule.threshold}"


def count(tests: Sequence[str]) -> str:
    return _sum([f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in tests] or ["0"])


def first_of(tests: Sequence[str], values: Sequence[str]) -> str:
    """The value of the first test that passes, or else the last value."""
    pairs = zip(tests, values[:-1], strict=True)
    whens = "".join(f"\n        WHEN {test} THEN {value}" for test, value in pairs)
    return f"CASE{whens}\n        ELSE {values[-1]} END" if tests else values[-1]


def _sum(terms: list[str]) -> str:
    if len(terms) <= _TERMS_IN_A_BRACKET:
        return "(" + "\n      + ".join(terms) + ")"
    return _sum([_sum(terms[i : i + _TERMS_IN_A_BRACKET]) for i in range(0, len(terms), _TERMS_IN_A_BRACKET)])


def _holds(conjunction: Conjunction) -> str:
    return " AND ".join(condition.sql(variable) for variable, condition in conjunction)
