"""Sets of small numbers, 64 to a word.

Words are int64: Numba turns a mix of signed and unsigned integers into floats.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from freewidth.kernels.compiled import intrinsic, step


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@intrinsic
def highest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = builder.ctlz(args[0], context.get_constant(types.boolean, False))
        return builder.sub(context.get_constant(types.int64, 63), zeros)

    return types.int64(types.int64), generate


@intrinsic
def exceeding(typing_context: Any, entries: Any, limit: Any) -> Any:
    """Bits for which of the first 64 float32 entries exceed the limit, by one vector comparison."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), 64)
        address = context.make_array(signature.args[0])(context, builder, args[0]).data
        values = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
        limits = builder.insert_element(vector(ir.Undefined), args[1], ir.IntType(32)(0))
        limits = builder.shuffle_vector(limits, limits, ir.VectorType(ir.IntType(32), 64)([0] * 64))
        return builder.bitcast(builder.fcmp_ordered(">", values, limits), ir.IntType(64))

    return types.int64(entries, types.float32), generate


@intrinsic
def at(typing_context: Any, index: Any) -> Any:
    """An index that is known not to be negative, which spares Numba's test for one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.cast(builder, args[0], signature.args[0], types.uint64)

    return types.uint64(index), generate


@step
def has(bits: np.ndarray, item: int) -> bool:
    return (bits[at(item >> 6)] >> (item & 63)) & 1 != 0


@step
def add(bits: np.ndarray, item: int) -> None:
    bits[at(item >> 6)] |= 1 << (item & 63)


@step
def discard(bits: np.ndarray, item: int) -> None:
    bits[at(item >> 6)] &= ~(1 << (item & 63))


@step
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for word in range(len(target)):
        target[word] = source[word]


@step
def intersect_into(target: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    for word in range(len(target)):
        target[word] = first[word] & second[word]


@step
def keep_others(bits: np.ndarray, unwanted: np.ndarray, item: int) -> None:
    """Remove the unwanted items, and this one."""
    for word in range(len(bits)):
        bits[word] &= ~unwanted[word]
    discard(bits, item)


@step
def count_common(first: np.ndarray, second: np.ndarray) -> int:
    total = 0
    for word in range(len(first)):
        total += popcount(first[word] & second[word])
    return total


@step
def first_from(bits: np.ndarray, start: int) -> int:
    """The smallest item in word `start` or later, or −1."""
    for word in range(start, len(bits)):
        if bits[at(word)]:
            return word * 64 + lowest_bit(bits[at(word)])
    return -1


@step
def last(bits: np.ndarray) -> int:
    """The largest item, or −1."""
    for word in range(len(bits) - 1, -1, -1):
        if bits[at(word)]:
            return word * 64 + highest_bit(bits[at(word)])
    return -1


def words_for(size: int) -> int:
    return max(1, (size + 63) // 64)


def full(size: int) -> np.ndarray:
    bits = np.full(words_for(size), -1)
    if size & 63 or not size:
        bits[-1] = (1 << (size & 63)) - 1
    return bits


def pack(flags: np.ndarray) -> np.ndarray:
    """Booleans to words, along the last axis."""
    packed = np.zeros((*flags.shape[:-1], words_for(flags.shape[-1]) * 8), np.uint8)
    packed[..., : (flags.shape[-1] + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.int64)


def unpack(bits: np.ndarray, size: int) -> np.ndarray:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=size, bitorder="little").view(np.bool_)


def items(bits: np.ndarray) -> np.ndarray:
    return unpack(bits, len(bits) * 64).nonzero()[0]
