"""Vector operations for kernels, written as LLVM's portable vector instructions.

The loops that matter run over a handful of words, too few for the automatic vectoriser to pay. `Lanes`
is four 64-bit words in one value. Positions are flat offsets into contiguous arrays and are not checked.
After editing this file, delete the `__pycache__` folders: numba does not notice.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 4
Lanes = Any

_I1, _I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
_LANES = ir.VectorType(_I64, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LANES)


_lanes = _LanesType()


def _operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable from kernels. None stands for an array, passed as a pointer."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data if parameter is None else value
                for parameter, kind, value in zip(parameters, signature.args, values, strict=True)
            ]
            return emit(builder, *values) or context.get_dummy_value()

        def typed(*given: Any) -> Any:
            kinds = (
                kind if wanted is None else wanted for wanted, kind in zip(parameters, given, strict=True)
            )
            return result(*kinds), generate

        by_arity: list[Callable[..., Any]] = [
            lambda _, a: typed(a),
            lambda _, a, b: typed(a, b),
            lambda _, a, b, c: typed(a, b, c),
            lambda _, a, b, c, d: typed(a, b, c, d),
        ]
        return intrinsic(by_arity[len(parameters) - 1])

    return define


def _pointer(builder: Any, data: Any, at: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _load(builder: Any, data: Any, at: Any, element: Any, count: int) -> Any:
    vector = ir.VectorType(element, count)
    return builder.load(_pointer(builder, data, at, vector), align=1, typ=vector)


def _splat(builder: Any, value: Any, count: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, count)(None))


def _where(builder: Any, word: Any, vector: Any) -> Any:
    return builder.select(builder.bitcast(word, ir.VectorType(_I1, 64)), vector, vector.type(None))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


@_operation(_lanes, None, types.int64)
def load(builder: Any, words: Any, at: Any) -> Any:
    return _load(builder, words, at, _I64, LANES)


@_operation(types.void, None, types.int64, _lanes)
def store(builder: Any, words: Any, at: Any, value: Any) -> None:
    builder.store(value, _pointer(builder, words, at, _LANES), align=1)


@_operation(_lanes, types.uint64)
def splat(builder: Any, word: Any) -> Any:
    return _splat(builder, word, LANES)


@_operation(types.uint64, _lanes, types.int64)
def lane(builder: Any, value: Any, position: Any) -> Any:
    return builder.extract_element(value, position)


@_operation(types.uint64, _lanes)
def busy_lanes(builder: Any, value: Any) -> Any:
    """Bit i says that lane i is not zero."""
    busy = builder.icmp_unsigned("!=", value, _LANES(None))
    return builder.zext(builder.bitcast(busy, ir.IntType(LANES)), _I64)


@_operation(types.int64, types.uint64)
def lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, _I1(1))


@_operation(types.uint64, types.uint64)
def without_lowest_bit(builder: Any, word: Any) -> Any:
    return builder.and_(word, builder.sub(word, _I64(1)))


@_operation(types.int64, types.uint64)
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(types.uint64, None, types.int64, types.int16)
def below(builder: Any, numbers: Any, at: Any, limit: Any) -> Any:
    """Bit i says that the int16 numbers[at + i] < limit."""
    less = builder.icmp_signed("<", _load(builder, numbers, at, _I16, 64), _splat(builder, limit, 64))
    return builder.bitcast(less, _I64)


@_operation(types.uint64, None, types.int64, types.uint8, types.uint8)
def between(builder: Any, codes: Any, at: Any, low: Any, high: Any) -> Any:
    """Bit i says that low <= the uint8 codes[at + i] <= high."""
    shifted = builder.sub(_load(builder, codes, at, _I8, 64), _splat(builder, low, 64))
    inside = builder.icmp_unsigned("<=", shifted, _splat(builder, builder.sub(high, low), 64))
    return builder.bitcast(inside, _I64)


@_operation(types.int32, None, types.int64, types.uint64)
def sum_where(builder: Any, numbers: Any, at: Any, word: Any) -> Any:
    """The sum of the int32 numbers[at + i] over the word's set bits i."""
    chosen = _where(builder, word, _load(builder, numbers, at, _I32, 64))
    return _call(builder, "llvm.vector.reduce.add.v64i32", _I32, chosen)


@_operation(types.void, None, types.int64, types.uint64, types.uint8)
def mark_where(builder: Any, marks: Any, at: Any, word: Any, mark: Any) -> None:
    """OR `mark` into the uint8 marks[at + i] for the word's set bits i."""
    marked = builder.or_(_load(builder, marks, at, _I8, 64), _where(builder, word, _splat(builder, mark, 64)))
    builder.store(marked, _pointer(builder, marks, at, marked.type), align=1)


def _overload_binary(symbol: Any, instruction: str) -> None:
    combine = _operation(_lanes, _lanes, _lanes)(lambda builder, a, b: getattr(builder, instruction)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: combine(a, b)) if a == b == _lanes else None)


_invert = _operation(_lanes, _lanes)(lambda builder, a: builder.not_(a))
overload(operator.invert)(lambda a: (lambda a: _invert(a)) if a == _lanes else None)
_overload_binary(operator.and_, "and_")
_overload_binary(operator.or_, "or_")
_overload_binary(operator.xor, "xor")
