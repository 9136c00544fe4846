"""SIMD vectors for numba kernels: one lane per pixel, or per video.

LLVM does not vectorise a loop that ends when all of its lanes agree, so the kernels spell their vectors
out. These are LLVM's generic vectors, which it maps to whatever registers the machine has.
Integer lanes are unsigned and wrap. Arrays are contiguous, indexed flat, and not bounds-checked.

numba's cache does not see edits to this file: delete `__pycache__` after one.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 32

_INDEX = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.llvm = ir.VectorType(ir.IntType(bits), LANES)
        super().__init__(name=f"Lanes({bits})")


class RealLanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        self.llvm = ir.VectorType(ir.DoubleType(), LANES)
        super().__init__(name="RealLanes")


@register_model(Lanes)
@register_model(RealLanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _pointer(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    """Lanes of `vector` in the order of `picks`; a negative pick gives zero."""
    indices = [pick if pick >= 0 else vector.type.count for pick in picks]
    order = ir.Constant(ir.VectorType(_INDEX, len(picks)), indices)
    return builder.shuffle_vector(vector, ir.Constant(vector.type, None), order)


def _spread(builder: Any, value: Any) -> Any:
    zeros = ir.Constant(ir.VectorType(value.type, LANES), None)
    return _shuffle(builder, builder.insert_element(zeros, value, _INDEX(0)), [0] * LANES)


def _folded(builder: Any, vector: Any, join: Callable[..., Any], count: int) -> Any:
    """Its halves joined, again and again, until `count` lanes are left."""
    while (half := vector.type.count // 2) >= count:
        vector = join(*(_shuffle(builder, vector, list(range(i, i + half))) for i in (0, half)))
    return vector


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", left, right), left, right)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", left, right), right, left)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    lanes = RealLanes() if array.dtype == types.float64 else Lanes(array.dtype.bitwidth)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args, lanes.llvm), align=1)

    return lanes(array, types.intp), build


def _words(pixel: Any) -> Lanes:
    """A pixel is given as a tuple with an item per byte, so that its size is known when compiling."""
    return Lanes(8 * word_size(len(pixel)))


def word_size(pixel_size: int) -> int:
    """The bytes of the lane that holds a pixel."""
    return 1 << (pixel_size - 1).bit_length()


@intrinsic
def load_pixels(typing: Any, address: Any, pixel: Any) -> Any:
    """Packed pixels, each padded to a word."""
    size, word = len(pixel), word_size(len(pixel))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        packed = ir.VectorType(ir.IntType(8), size * LANES)
        pixels = builder.load(builder.inttoptr(args[0], packed.as_pointer()), align=1)
        picks = [size * lane + byte if byte < size else -1 for lane in range(LANES) for byte in range(word)]
        return builder.bitcast(_shuffle(builder, pixels, picks), _words(pixel).llvm)

    return _words(pixel)(types.intp, pixel), build


def _word_pointer(context: Any, builder: Any, signature: Any, args: Any, words: Lanes) -> Any:
    start = builder.mul(args[1], args[1].type(words.llvm.element.width // 8))
    return _pointer(context, builder, signature, [args[0], start], words.llvm)


@intrinsic
def load_words(typing: Any, array: Any, index: Any, pixel: Any) -> Any:
    """From an array of bytes, at an index in words."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_word_pointer(context, builder, signature, args, _words(pixel)), align=1)

    return _words(pixel)(array, types.intp, pixel), build


@intrinsic
def store_words(typing: Any, array: Any, index: Any, words: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _word_pointer(context, builder, signature, args, words), align=1)

    return types.void(array, types.intp, words), build


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, lanes.llvm), align=1)

    return types.void(array, types.intp, Lanes(array.dtype.bitwidth)), build


@intrinsic
def every_lane(typing: Any, value: Any) -> Any:
    """Lanes of the value's own width, which all hold it."""
    return Lanes(value.bitwidth)(value), lambda context, builder, signature, args: _spread(builder, args[0])


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return chosen(mask, chosen, chosen), lambda context, builder, signature, args: builder.select(*args)


@intrinsic
def count_where(typing: Any, mask: Any, counts: Any) -> Any:
    """`counts`, plus one in the mask's lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.add(args[1], builder.zext(args[0], counts.llvm))

    return counts(mask, counts), build


def _any_of(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(mask.type.count))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _define_any(symbol: str, join: Callable[..., Any], against_zero: str) -> Any:
    @intrinsic
    def in_any_lane(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            features = context.codegen().magic_tuple()[2].split(",")
            if "+avx512f" in features:
                return _any_of(builder, builder.icmp_unsigned(symbol, *args))
            # Without mask registers, gathering every lane's bit costs more than the comparison does.
            excess = builder.sub(_larger(builder, *args), args[1])
            folded = _folded(builder, excess, partial(join, builder), 8 if "+avx2" in features else 4)
            return _any_of(
                builder, builder.icmp_unsigned(against_zero, folded, ir.Constant(folded.type, None))
            )

        return types.boolean(left, left), build

    return in_any_lane


any_above, any_at_most = _define_any(">", _larger, "!="), _define_any("<=", _smaller, "==")


@intrinsic
def running_total(typing: Any, lanes: Any) -> Any:
    """Each lane plus all the lanes before it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = args[0]
        for step in range(LANES.bit_length() - 1):
            total = builder.add(total, _shuffle(builder, total, [i - (1 << step) for i in range(LANES)]))
        return total

    return lanes(lanes), build


@intrinsic
def last_lane(typing: Any, lanes: Any) -> Any:
    """The last lane's value in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], [LANES - 1] * LANES)

    return lanes(lanes), build


@intrinsic
def widened(typing: Any, lanes: Any) -> Any:
    """To 32 bits."""
    return Lanes(32)(lanes), lambda context, builder, signature, args: builder.zext(args[0], Lanes(32).llvm)


@intrinsic
def difference(typing: Any, left: Any, right: Any) -> Any:
    """In twice the bits, which also hold its running total."""
    wide = Lanes(2 * left.llvm.element.width)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(*(builder.zext(lanes, wide.llvm) for lanes in args))

    return wide(left, left), build


@intrinsic
def signed_like(typing: Any, lanes: Any, model: Any) -> Any:
    """Widened to the model's bits, with the top bit as a sign."""
    return model(lanes, model), lambda context, builder, signature, args: builder.sext(args[0], model.llvm)


@intrinsic
def lanes_from(typing: Any, first: Any) -> Any:
    """The mask of this lane and those after it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = ir.Constant(Lanes(32).llvm, list(range(LANES)))
        return builder.icmp_signed(">=", places, _spread(builder, args[0]))

    return Lanes(1)(types.int32), build


@intrinsic
def to_real(typing: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.uitofp(args[0], RealLanes().llvm)

    return RealLanes()(lanes), build


@intrinsic
def sum_of_lanes(typing: Any, lanes: Any) -> Any:
    """Of real lanes, in an order that is the same on every machine."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_folded(builder, args[0], builder.fadd, 1), _INDEX(0))

    return types.float64(lanes), build


def _define(
    symbol: Callable[..., Any], kind: type, emit: Callable[..., Any], result: Lanes | None = None
) -> None:
    # An overload would be shorter, but is compiled by itself for each width.
    @templates.infer_global(symbol)
    class OnLanes(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: Any, keywords: Any) -> Any:
            return (
                templates.signature(result or args[0], args[0], args[0])
                if args and type(args[0]) is kind
                else None
            )

    lower_builtin(symbol, kind, kind)(lambda context, builder, _, args: emit(builder, *args))


_define(operator.add, Lanes, ir.IRBuilder.add)
_define(operator.sub, Lanes, ir.IRBuilder.sub)
_define(operator.mul, Lanes, ir.IRBuilder.mul)
_define(operator.rshift, Lanes, ir.IRBuilder.lshr)
_define(operator.and_, Lanes, ir.IRBuilder.and_)
_define(operator.lshift, Lanes, ir.IRBuilder.shl)
_define(operator.le, Lanes, lambda builder, left, right: builder.icmp_unsigned("<=", left, right), Lanes(1))
_define(operator.lt, Lanes, lambda builder, left, right: builder.icmp_unsigned("<", left, right), Lanes(1))
_define(operator.eq, Lanes, lambda builder, left, right: builder.icmp_unsigned("==", left, right), Lanes(1))
_define(min, Lanes, _smaller)
_define(max, Lanes, _larger)
_define(operator.add, RealLanes, ir.IRBuilder.fadd)
_define(operator.mul, RealLanes, ir.IRBuilder.fmul)
_define(operator.truediv, RealLanes, ir.IRBuilder.fdiv)
