"""The ways in which an index goes wrong, for inputs, outputs and intermediate values alike."""

import math
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.hypothesis import TILES, lanes_left_over
from qvalidate.diagnose.wording import subscript
from qvalidate.numerics.arrays import Array, Shape

_MOST_PERMUTED = 4
_MOST_DIVISORS = 6


class Rearrangement(NamedTuple):
    text: str  # such as "bias[i mod 16] in place of bias[i]"
    bits: float
    apply: Callable[[Array], Array]
    reads_beyond: bool = False


def _maps(size: int) -> Iterator[tuple[str, float, Array]]:
    """What is used in place of index i. It may fall outside the axis."""
    i = np.arange(size)
    yield "0", 1, 0 * i
    yield f"{size - 1} − i", 2, size - 1 - i
    yield "i + 1", 3, i + 1
    yield "i − 1", 3, i - 1
    yield f"{size - 1}", 3, 0 * i + size - 1
    yield "i xor 1", 4, np.minimum(i ^ 1, size - 1)
    yield "2 × i", 5, 2 * i
    divisors = [d for d in range(2, min(size, 65)) if size % d == 0][:_MOST_DIVISORS]
    tiles = [tile for tile in TILES if tile < size]
    for rank, part in enumerate(dict.fromkeys([*tiles, *divisors, *(size // d for d in divisors)])):
        yield f"i mod {part}", 3 + rank / 8, i % part
        yield f"i // {part}", 5, i // part
        if part in tiles:
            yield f"i − i mod {part}", 5, i - i % part
            yield f"i − {part}", 5, i - part
            yield f"i + {part}", 6, i + part
        if size % part == 0:
            rows = size // part
            yield f"(i mod {rows}) × {part} + i // {rows}", 6, i % rows * part + i // rows
    for parts in (parts for parts in (3, 4) if size % parts == 0):  # such as an LSTM's gates
        for order in permutations(range(parts)):
            text = f"i, with the {parts} parts in the order {' '.join(map(str, order))}"
            yield text, 8, i.reshape(parts, -1)[list(order)].ravel()
    for tile in (tile for tile in tiles if size % tile):
        yield f"i − {-size % tile}", 6.5, i - -size % tile
    for tile in (tile for tile in tiles + [size] * (size in TILES) if 4 <= tile <= 64):
        start, lane, half = i - i % tile, i % tile, tile // 2
        whole = start + tile <= size
        yield f"i xor {half}", 6, np.where(whole, i ^ half, i)
        yield f"i xor {tile - 1}", 7, np.where(whole, i ^ (tile - 1), i)
        for text, moved in (
            ("interleaved", lane // 2 + lane % 2 * half),
            ("de-interleaved", lane % half * 2 + lane // half),
        ):
            yield f"i, {text} in each {tile}", 7, np.where(whole, start + moved, i)


def along_axes(
    name: str, shape: Shape, most_bits: float = math.inf, repeats: bool = False
) -> Iterator[Rearrangement]:
    for axis, size in reversed(list(enumerate(shape))):
        seen, right = {np.arange(size).tobytes()}, subscript(name, len(shape), axis, "i")
        for text, bits, indices in _maps(size) if size > 1 else ():
            if bits > most_bits or (indices.tobytes() in seen and not repeats):
                continue
            seen.add(indices.tobytes())
            text = f"{subscript(name, len(shape), axis, text)} in place of {right}"
            leaves = bool(indices.min() < 0 or indices.max() >= size)
            yield Rearrangement(text, bits, partial(_taken, indices, axis, "wrap"), leaves)
            if leaves and bits <= 3:
                yield Rearrangement(text, bits, partial(_taken, indices, axis, "clip"), True)


def _taken(indices: Array, axis: int, mode: str, values: Array) -> Array:
    return values.take(indices, axis, mode=mode)  # type: ignore[call-overload]


def _within_tiles(flat: Array) -> Iterator[tuple[str, Array]]:
    """Square tiles of the last two axes, transposed by the element or by the quarter."""
    *outer, rows, columns = flat.shape
    for tile in (tile for tile in TILES if 2 < tile <= 64 and not rows % tile + columns % tile):
        half, which = tile // 2, f"each {tile} × {tile} tile of {{}}"
        tiles = flat.reshape(*outer, rows // tile, 2, half, columns // tile, 2, half)
        quarters = tiles.swapaxes(-5, -2)
        yield f"{which} transposed", quarters.swapaxes(-4, -1).reshape(flat.shape)
        yield f"the off-diagonal quarters of {which} exchanged", quarters.reshape(flat.shape)


def in_memory(
    name: str, shape: Shape, others: Collection[Shape], repeats: bool = False
) -> Iterator[Rearrangement]:
    """Right indices with wrong strides. A stride may be mistaken for one of the `others`."""
    flat = np.arange(math.prod(shape)).reshape(shape)
    seen = {flat.tobytes()}

    def unless_seen(text: str, bits: float, places: Array) -> Iterator[Rearrangement]:
        if (key := np.ascontiguousarray(places).tobytes()) not in seen or repeats:
            seen.add(key)
            leaves = bool(places.min() < 0 or places.max() >= flat.size)
            yield Rearrangement(text, bits, lambda x: x.take(places, mode="wrap"), leaves)

    for order in permutations(range(len(shape))) if len(shape) <= _MOST_PERMUTED else ():
        sizes, bits = [shape[axis] for axis in order], len(shape)
        text = f"the memory of {name} taken to have its axes in the order {list(order)}"
        yield from unless_seen(text, bits, flat.reshape(sizes).transpose(np.argsort(order)))
        text = f"{name} transposed to the order {list(order)}, and then read in its old shape"
        yield from unless_seen(text, bits + 1, flat.transpose(order).reshape(shape))
    for pair in combinations(range(len(shape)), 2):
        text = f"{name} mirrored along axes {pair[0]} and {pair[1]}"
        yield from unless_seen(text, 4, np.flip(flat, pair))
    for text, places in _within_tiles(flat) if len(shape) > 1 else ():
        yield from unless_seen(text.format(name), 6, places)
    for tile in (tile for tile in TILES if shape[-1] < tile < flat.size):
        text = f"the flattened {name.removeprefix('the ')} starting over at every {tile:,} elements"
        yield from unless_seen(text, 5, flat % tile)
    for tile in (tile for tile in TILES if 2 < tile < flat.size // shape[-1] > max(shape[:-1])):
        text = f"the flattened rows of {name} starting over at every {tile:,}"
        yield from unless_seen(text, 5, flat % (tile * shape[-1]))
    if sum(size > 1 for size in shape) > 1:
        yield from unless_seen(f"the first element of {name} in place of every other", 3, 0 * flat)
    for shift in (1, -1) if len(shape) > 1 else ():
        text = f"all of {name} taken one element too {'late' if shift > 0 else 'early'}"
        yield from unless_seen(text, 5, flat + shift)
    for axis in (axis for axis in range(len(shape) - 1) if shape[axis] > 1):
        size, inner = shape[axis + 1], math.prod(shape[axis + 2 :])
        rounded = {size - size % tile for tile in (4, 8, 16, 32)}
        rounded.update(size + extra for extra in lanes_left_over(size))
        lengths = {size - 1, size + 1, *rounded, *(n for other in others for n in other[-3:])}
        strides = {math.prod(other[axis + 1 :]) for other in others if len(other) == len(shape)}
        for stride in sorted(({n * inner for n in lengths} | strides) - {0, size * inner}):
            moved = flat // (size * inner) % shape[axis] * (stride - size * inner)
            text = f"the stride of axis {axis} of {name} taken as {stride:,}"
            yield from unless_seen(f"{text}, not {size * inner:,}", 6, flat + moved)
