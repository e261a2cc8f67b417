"""From each column's input to the codes of its fields. Numbers and truths are doubles, the rest text."""

import numpy as np
import pandas as pd
from onnx import TensorProto

from clauselens.encoding import MISSING, Field
from clauselens.encoding.conditions import Among, Compared
from clauselens.export.dates import midnight, part_of
from clauselens.export.onnx.graph import OnnxGraph, Tensor
from clauselens.export.source import Input, Variables
from clauselens.export.spellings import decomposed, missing_marks, plain_number
from clauselens.tables.values.clocks import DAY, HOUR, MINUTE

_NO_TIME = "|NaT|nan|NaN|None|<NA>"  # as Python spells what is missing, which is how its runtime passes it on
_CLOCK = r"\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?"
_DATE = rf"\d{{4}}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([T ]{_CLOCK}(Z|[-+]\d\d(:\d\d){{0,2}})?)?"
_TIME = rf"(-?\d+ days?,? ?)?([-+]?{_CLOCK}(?i: ?[ap]\.?m\.?)?)?"
_ABOUT = {
    "number": "A number, or NaN",
    "boolean": "0, 1 or NaN",
    "category": "A level, or an empty text",
    "date": "Such as 2024-01-31 08:30:00+01:00, or an empty text",
    "time": "Such as 08:30 or 2 days 04:00:00, or an empty text",
}


def field_codes(graph: OnnxGraph, variables: Variables) -> list[Tensor]:
    """For each field, (rows,) of integers."""
    values = {}
    for given in variables.inputs:
        is_double = given.kind in ("number", "boolean")
        element = TensorProto.DOUBLE if is_double else TensorProto.STRING
        value = graph.input(given.column, element, _ABOUT[given.kind])
        if given.kind in ("date", "time"):
            value = _parsed(value, given)
        values[given.variable] = value
        values |= {name: part_of(value, part) for name, part in given.parts.items() if given.kind == "date"}
    codes = []
    for position, (name, field) in enumerate(zip(variables.names, variables.encoder.fields, strict=True)):
        if field.schema.kind == "category":
            code = _level_code(values[name], field)
        else:
            code = _number_code(values[name], variables, position)
        codes.append(code.apply("Squeeze", [1]))
    return codes


def _number_code(value: Tensor, variables: Variables, position: int) -> Tensor:
    field = variables.encoder.fields[position]
    cases = variables.lookup(position, np.arange(field.n_codes)).cases
    ends = [float(test.cut) for case, _ in cases for _, test in case if isinstance(test, Compared)]
    passed = value.apply("GreaterOrEqual", np.array([-np.inf, *ends]))
    code = passed.apply("Cast", to=TensorProto.INT64).apply("ReduceSum", [1])  # NaN passes none, and is 0
    for ((_, test), *_), special in cases:
        if isinstance(test, Among):
            for spelling in test.values:
                code = value.apply("Equal", float(spelling)).apply("Where", special, code)
    return code


def _level_code(value: Tensor, field: Field) -> Tensor:
    levels = field.schema.levels
    meant = {f"{level}.0": level for level in levels if plain_number(level) == level and "." not in level}
    meant |= {level.lower(): level for level in levels if level in ("False", "True")}
    meant |= decomposed(levels) | {level: level for level in levels}
    codes = dict.fromkeys([*missing_marks(levels), "None"], MISSING)
    codes |= zip(meant, field.encode(pd.Series(list(meant.values()), dtype=object)).tolist(), strict=True)
    return value.apply(
        "LabelEncoder",
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=field.other or MISSING,
    )


def _parsed(text: Tensor, given: Input) -> Tensor:
    """ONNX cannot raise an error. So a bad cell fails a cast, whose name tells the column."""
    pattern, parse = (_DATE, _seconds) if given.kind == "date" else (_TIME, _microseconds)
    is_missing = _matches(text, _NO_TIME)
    zero_text = _matches(text, f"{_NO_TIME}|{pattern}").apply("Where", "0", "unreadable")
    zero = zero_text.apply(
        "Cast", to=TensorProto.DOUBLE, name=f"Column {given.column!a} needs a {given.kind}"
    )
    return is_missing.apply("Where", np.nan, parse(is_missing.apply("Where", "", text)) + zero)


def _seconds(text: Tensor) -> Tensor:
    year, rest = _partition(text, "-")
    month, rest = _partition(rest, "-")
    rest, after_t = _partition(rest, "T")
    day, after_space = _partition(rest, " ")
    clock, ahead = _partition(after_t.apply("StringConcat", after_space), "+")
    clock, behind = _partition(clock, "-")
    clock, _ = _partition(_partition(clock, "Z")[0], ".")
    offset = _clock(ahead) - _clock(behind)
    return midnight(_number(year), _number(month), _number(day)) + _clock(clock) - offset


def _microseconds(text: Tensor) -> Tensor:
    has_days = _matches(text, ".*day.*")
    days, rest = _partition(text, " day")
    days = has_days.apply("Where", days, "0").as_double()
    clock = has_days.apply("Where", rest, text)
    is_negative = _matches(clock, "[s, ]*-.*")
    for mark in ("s", ",", "+", "-"):
        head, tail = _partition(clock, mark)
        clock = head.apply("StringConcat", tail)
    clock = _matches(clock, " .*").apply("Where", _partition(clock, " ")[1], clock)
    seconds = _clock(clock)
    in_half_a_day = seconds % (DAY // 2) + _matches(clock, "(?i).*p.*").as_double() * (DAY // 2)
    seconds = _matches(clock, "(?i).*m.*").apply("Where", in_half_a_day, seconds)
    signed = is_negative.apply("Where", seconds * -1, seconds)
    return ((days * DAY + signed) * 1e6).apply("Round")


def _clock(text: Tensor) -> Tensor:
    for mark in "aApP ":
        text, _ = _partition(text, mark)
    hours, rest = _partition(text, ":")
    minutes, seconds = _partition(rest, ":")
    return _number(hours) * HOUR + _number(minutes) * MINUTE + _number(seconds)


def _number(digits: Tensor) -> Tensor:
    """0 if there are none."""
    return digits.graph.node("StringConcat", "0", digits).as_double()


def _matches(text: Tensor, pattern: str) -> Tensor:
    return text.apply("RegexFullMatch", pattern=pattern)


def _partition(text: Tensor, mark: str) -> tuple[Tensor, Tensor]:
    """What comes before the first mark, and after it. A split has only as many parts as some row needs."""
    with_spare_row = text.apply("Concat", [[f"a{mark}b"]], axis=0)
    parts = with_spare_row.apply("StringSplit", n_outputs=2, delimiter=mark, maxsplit=1)
    parts = parts.apply("Slice", [0], [-1], [0])
    return parts.apply("Gather", 0, axis=2), parts.apply("Gather", 1, axis=2)
