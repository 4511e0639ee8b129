"""Values that span lanes: an LLVM vector on the CPU, and a scalar in each thread of a GPU's warp.

A kernel that keeps one running sum for each resample reads the same on both devices, and the
sums stay in registers on both. Operators promote types as NumPy does, and so does CuPy's
compiler. The GPU's side of the public functions is in `cuda.py`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.np.numpy_support import as_dtype, from_dtype

# Four AVX-512 registers of int32, or eight of AVX2: enough to hide the latency of an addition.
WIDTH = 64

_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


def _convert(context: Any, builder: Any, value: Any, source: Any, dtype: Any) -> Any:
    """Emit `value`, a scalar or a vector, as a vector of `dtype`."""
    target = context.get_value_type(Vector(dtype))
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, dtype)
        first = builder.insert_element(target(ir.Undefined), scalar, _INT32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))
    if value.type == target:
        return value
    signed = getattr(source.dtype, "signed", False)
    if isinstance(dtype, types.Float) and not isinstance(source.dtype, types.Float):
        return (builder.sitofp if signed else builder.uitofp)(value, target)
    if isinstance(source.dtype, types.Float):
        is_wider = dtype.bitwidth > source.dtype.bitwidth
        return (builder.fpext if is_wider else builder.fptrunc)(value, target)
    if value.type.element.width > target.element.width:
        return builder.trunc(value, target)
    return (builder.sext if signed else builder.zext)(value, target)


def _promote(*operands: Any) -> Any:
    dtypes = (as_dtype(types.unliteral(getattr(each, "dtype", each))) for each in operands)
    return from_dtype(np.result_type(*dtypes))


def _define(operators: list[Any], emit: Callable[..., Any], result: Any = None) -> None:
    """Give vectors the `operators`. `emit(builder, dtype, a, b)` sees promoted operands."""

    @intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        dtype = _promote(left, right)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return emit(builder, dtype, *(_convert(context, builder, *x, dtype) for x in pairs))

        return Vector(result or dtype)(left, right), generate

    def implement(left, right):  # type: ignore[no-untyped-def]  # numba compares signatures
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: apply(left, right)

    for python_operator in operators:
        overload(python_operator, jit_options={"forceinline": True})(implement)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, "f" + name)(a, b, flags=["contract"])
        return getattr(builder, name)(a, b)

    return emit


def _shift_right(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    return (builder.ashr if dtype.signed else builder.lshr)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, a, b)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, a, b)

    return emit


_define([operator.add, operator.iadd], _arithmetic("add"))
_define([operator.sub, operator.isub], _arithmetic("sub"))
_define([operator.mul], _arithmetic("mul"))
_define([operator.and_], _arithmetic("and_"))
_define([operator.or_], _arithmetic("or_"))
_define([operator.xor], _arithmetic("xor"))
_define([operator.lshift], _arithmetic("shl"))
_define([operator.rshift], _shift_right)
_define([operator.truediv], _arithmetic("div"))  # for floats only
_define([operator.eq], _comparison("=="), types.boolean)
_define([operator.lt], _comparison("<"), types.boolean)
_define([operator.le], _comparison("<="), types.boolean)
_define([operator.gt], _comparison(">"), types.boolean)
_define([operator.ge], _comparison(">="), types.boolean)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2)]
    index.append(context.get_constant(types.intp, 0))
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, context.get_value_type(Vector(array_type.dtype)).as_pointer())


@intrinsic
def load(typing_context: Any, array: Any, i: Any, j: Any) -> Any:
    """`array[i, j]`, which has an element for each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1)

    return Vector(array.dtype)(array, i, j), generate


@intrinsic
def store(typing_context: Any, array: Any, i: Any, j: Any, value: Any) -> Any:
    """`array[i, j] = value`, with an element for each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        widened = _convert(context, builder, values[3], value, array.dtype)
        builder.store(widened, _address(context, builder, signature, values), align=1)

    return types.void(array, i, j, value), generate


@intrinsic
def spread(typing_context: Any, scalar: Any) -> Any:
    """The same value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _convert(context, builder, values[0], scalar, scalar)

    return Vector(scalar)(scalar), generate


@intrinsic
def numbered(typing_context: Any, first: Any) -> Any:
    """Each lane's own number, as uint64, counted from `first`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = _convert(context, builder, values[0], first, types.uint64)
        return builder.add(start, start.type([ir.IntType(64)(i) for i in range(WIDTH)]))

    return Vector(types.uint64)(first), generate


@intrinsic
def count_true(typing_context: Any, flags: Any) -> Any:
    """How many of the lanes are true."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(builder.bitcast(values[0], ir.IntType(WIDTH)))

    return types.int64(flags), generate


@intrinsic
def any_own(typing_context: Any, flags: Any) -> Any:
    """Whether any lane that this thread holds is true. A GPU's threads may part ways on it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.bitcast(values[0], ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(flags), generate


@intrinsic
def choose(typing_context: Any, flags: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if flags else if_false` in each lane. The two have one dtype."""
    dtype = _promote(if_true, if_false)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = (_convert(context, builder, values[i], signature.args[i], dtype) for i in (1, 2))
        return builder.select(values[0], *sides)

    return Vector(dtype)(flags, if_true, if_false), generate


@intrinsic
def take(typing_context: Any, array: Any, index: Any) -> Any:
    """`array[index]`, with an int64 index for each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        taken = context.get_value_type(Vector(array.dtype))(ir.Undefined)
        for lane in map(_INT32, range(WIDTH)):
            place = builder.gep(data, [builder.extract_element(values[1], lane)])
            taken = builder.insert_element(taken, builder.load(place), lane)
        return taken

    return Vector(array.dtype)(array, index), generate


def _cast_to(dtype: Any, keeps_bits: bool = False) -> Any:
    def cast(typing_context: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if keeps_bits:
                return builder.bitcast(values[0], context.get_value_type(Vector(dtype)))
            return _convert(context, builder, values[0], vector, dtype)

        return Vector(dtype)(vector), generate

    return intrinsic(cast)


as_int32, as_uint32, as_int64 = map(_cast_to, (types.int32, types.uint32, types.int64))
as_float32, as_float64 = map(_cast_to, (types.float32, types.float64))
bits_of_float, float_of_bits = _cast_to(types.int32, True), _cast_to(types.float32, True)
