"""Short vectors of a fixed length, for kernels whose loops are too short to be vectorised.

Lanes live in the processor's registers, on any processor. They have NumPy's operators, also with a
number on the right. They exist only inside kernels, and nothing checks that they fit their array.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic(
    prefer_literal=True
)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, lanes: _Lanes) -> None:
        element = models.lookup(lanes.dtype).get_value_type()
        super().__init__(models, lanes, ir.VectorType(element, lanes.count))


extending.register_model(_Lanes)(_Model)


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: _Lanes) -> Any:
    """Lanes as they are, or a number in each of them."""
    if isinstance(given, _Lanes):
        return value
    blank = context.get_value_type(lanes)(None)
    number = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(blank, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, lanes.count)(None))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of `array.flat[at]`, which are the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(
        array.data, [context.cast(builder, values[1], signature.args[1], types.intp)]
    )


@_intrinsic
def full(_: Any, count: Any, number: Any) -> Any:
    """Like `np.full`. A count of lanes must be a constant."""
    lanes = _Lanes(types.unliteral(number), count.literal_value)
    return lanes(count, number), lambda c, b, _, values: _spread(c, b, values[1], number, lanes)


@_intrinsic
def load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """`array.flat[at : at + count]`, of an array in C order."""
    lanes = _Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.get_value_type(lanes).as_pointer()
        address = builder.bitcast(_address(context, builder, signature, values), pointer)
        return builder.load(address, align=1)

    return lanes(array, at, count), emit


@_intrinsic
def gather(_: Any, array: Any, at: Any, step: Any, count: Any) -> Any:
    """`array.flat[at::step][:count]`."""
    lanes = _Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        found = context.get_value_type(lanes)(None)
        for lane in range(lanes.count):
            found = builder.insert_element(found, builder.load(address), cgutils.int32_t(lane))
            address = builder.gep(address, [values[2]])
        return found

    return lanes(array, at, types.intp, count), emit


@_intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)

    return (types.none(array, at, lanes), emit) if lanes.dtype == array.dtype else None


@_intrinsic
def where(_: Any, mask: Any, lanes: Any, otherwise: Any) -> Any:
    """Like `np.where`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(*values[:2], _spread(context, builder, values[2], otherwise, lanes))

    return lanes(mask, lanes, otherwise), emit


@_intrinsic
def bits(_: Any, lanes: Any) -> Any:
    """`lanes.view(np.int32)`."""
    result = _Lanes(types.int32, lanes.count)
    return result(lanes), lambda c, b, _, values: b.bitcast(values[0], c.get_value_type(result))


@_intrinsic
def signed_bytes(_: Any, word: Any) -> Any:
    """The eight bytes of an integer, from the lowest on, as floats from -128 to 127."""
    result = _Lanes(types.float32, 8)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        lanes = builder.bitcast(values[0], ir.VectorType(cgutils.int8_t, 8))
        return builder.sitofp(lanes, context.get_value_type(result))

    return result(types.int64), emit


@_intrinsic
def part(_: Any, lanes: Any, start: Any, stop: Any) -> Any:
    """`lanes[start:stop]`, for constants."""
    chosen = [*range(start.literal_value, stop.literal_value)]
    mask = ir.VectorType(cgutils.int32_t, len(chosen))(chosen)
    signature = _Lanes(lanes.dtype, len(chosen))(lanes, start, stop)
    return signature, lambda _, builder, __, values: builder.shuffle_vector(*values[:1] * 2, mask)


def _reduce(builder: Any, name: str, *values: Any, **options: Any) -> Any:
    lanes = values[-1].type
    kind = ir.FunctionType(lanes.element, [value.type for value in values])
    name = f"llvm.vector.reduce.{name}.v{lanes.count}{lanes.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values, **options)


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of floats, in any order."""

    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = values[0].type.element(-0.0)
        return _reduce(builder, "fadd", start, values[0], fastmath=["reassoc"])

    return lanes.dtype(lanes), emit


@_intrinsic
def least(_: Any, lanes: Any) -> Any:
    """The minimum of signed integers."""
    return lanes.dtype(lanes), lambda _, builder, __, values: _reduce(builder, "smin", values[0])


def _define(operation: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    def result(left: Any, right: Any) -> _Lanes | None:
        if isinstance(left, _Lanes) and (right == left or isinstance(right, types.Number)):
            return _Lanes(types.boolean, left.count) if compares else left
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        return emit(builder, values[0], _spread(context, builder, values[1], right, left))

    extending.type_callable(operation)(lambda _: result)
    for right in _Lanes, types.Number:
        extending.lower_builtin(operation, _Lanes, right)(lower)


def _less(builder: Any, left: Any, right: Any) -> Any:
    is_whole = isinstance(left.type.element, ir.IntType)
    return (builder.icmp_signed if is_whole else builder.fcmp_ordered)("<", left, right)


# A product and its sum may become one instruction.
_add, _multiply = (partial(it, flags=["contract"]) for it in (ir.IRBuilder.fadd, ir.IRBuilder.fmul))

# Arithmetic is for floats, and the bitwise operators are for integers and masks.
_define(operator.add, _add)
_define(operator.iadd, _add)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, _multiply)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.lt, _less, compares=True)
_define(operator.gt, lambda builder, left, right: _less(builder, right, left), compares=True)
