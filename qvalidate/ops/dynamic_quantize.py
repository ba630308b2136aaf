"""Quantization that chooses its scales from the values, and outputs them."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from qvalidate.numerics import dtypes
from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import DTYPES, F32, FLOATS, DType, DTypes
from qvalidate.numerics.quantization import Quantization, block_shape, grid_of, over_elements
from qvalidate.ops.block_scales import Blocks, Choice
from qvalidate.ops.conversion import division_error
from qvalidate.ops.sampling import drawn_by
from qvalidate.records.errors import require
from qvalidate.records.exact import HONEST_STEPS, Blockwise, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import ANY_CASE, Count, Dimensions
from qvalidate.records.tensor import Operands, TensorInfo, Tensors

_TARGETS = tuple(t.name for t in (*dtypes.QUANTIZED, *dtypes.LOW_BIT) if not t.per_channel)
_CARRIERS = (*dtypes.INTEGERS, *dtypes.SMALL_FLOATS)


class DynamicQuantize(Operator):
    """Chooses a scale for each block, and gives the codes of the type `to` under those scales."""

    name = "dynamic_quantize"
    input_types = FLOATS

    to: Annotated[Literal[_TARGETS], ANY_CASE]  # type: ignore[valid-type]
    block: Count | Dimensions | Literal["row", "tensor"] | None = Field(
        None, description="the scheme's, or row", examples=["tensor", 32]
    )

    @property
    def target(self) -> DType:
        return DTYPES[self.to]

    @property
    def outputs(self) -> tuple[str, ...]:
        target = self.target
        shift = "addend" if target.scheme else "offset"
        return ("output", "scale", *[shift] * target.takes_offsets)

    def block_of(self, shape: Shape) -> Shape:
        scheme = self.target.scheme
        return block_shape(self.block or (scheme.block if scheme else "row"), shape, (-1,))

    def shapes(self, given: Shapes) -> Shapes:
        block = self.block_of(shape := given["input"])
        message = f"input has {len(shape)} axes, but the block has {len(block)} sizes"
        require(len(block) == len(shape), message, "block")
        if scheme := self.target.scheme:
            own, whole = block_shape(scheme.block, shape, (-1,)), scheme.packed_block or 1
            require(block == own, f"the block of {self.to} is {scheme.block}", "block")
            message = f"{self.to} needs rows of a multiple of {whole}, not {shape[-1]}"
            require(shape[-1] % whole == 0, message)
        by_block = dict.fromkeys(self.outputs[1:], grid_of(shape, block))
        return {"input": shape, "output": shape, **by_block}

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"block": self.block_of(shapes["input"])})

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        """Codes come in the plain type that holds them, since no scale is known beforehand."""
        target, scheme = self.target, self.target.scheme
        if name in ("output", "offset"):
            carrier = next(t for t in _CARRIERS if t.storage_name == target.storage_name)
            return (carrier,) if name == "output" else (carrier, dtypes.S32)
        if not scheme:
            return dtypes.SCALE_TYPES[: -1 if target.takes_offsets else None]
        # A K-quant's scale is the product of an f16 and a small integer.
        return (F32,) if scheme.multiple_type else tuple(dict.fromkeys((scheme.scale_type, F32)))

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        return self.exact_as_chosen(inputs, tensors, {})

    def exact_as_chosen(
        self, inputs: Operands, tensors: Tensors, outputs: Mapping[str, Array]
    ) -> Mapping[str, Result]:
        """An honest scale or offset is expected as it is. The codes follow even a wrong one."""
        x, target = inputs["input"], self.target
        block = self.block_of(x.tensor.shape)
        blocks = Blocks(x.centred, block, target, x.tensor.type, tensors["scale"].type)
        results: dict[str, Result] = {}

        def settled(name: str, choice: Choice, signed: bool = False) -> Array:
            chosen = outputs.get(name, choice.usual).astype(np.float64)
            honest = choice.admits(abs(chosen) if signed else chosen)
            results[name] = Exact(np.where(honest, chosen, choice.usual), valid=blocks.finite)
            return np.where(np.isfinite(chosen), chosen, choice.usual)

        scale = settled("scale", blocks.scales(), not (target.takes_offsets or target.is_float))
        # Under a scale that float32 may flush to 0, every code means the same.
        vanishes = abs(scale) < F32.smallest_normal
        telling, scale = blocks.finite & ~vanishes, np.where(vanishes, 1, scale)
        offset: Array | int = target.scheme.offset if target.scheme else 0
        if "offset" in tensors:
            offset = settled("offset", blocks.offsets(scale))
        elif "addend" in tensors:
            offset = -settled("addend", blocks.addends()) / scale
        if target.is_float:  # but NaN is no code, and comes of dividing 0 by 0
            telling |= (blocks.least == 0) & (blocks.most == 0)
        encoding = TensorInfo(x.tensor.shape, target, Quantization(scale, offset, block))
        valid = np.broadcast_to(over_elements(telling, encoding.shape, block), encoding.shape)

        def codes(at: Index) -> Exact:
            real, part = x.part(at).real, encoding.part(at)
            unrounded = part.unrounded(real)

            def error(_: DType) -> Array:
                size = abs(real) + abs(part.step * part.zero_point) * ("addend" in tensors)

                def steps(slip: Array) -> Array:
                    return np.maximum(
                        *(abs(part.unrounded(real + s) - unrounded) for s in (slip, -slip))
                    )

                dividing = steps(division_error(size, x.tensor.type))
                if not target.is_float:
                    dividing = np.minimum(dividing, HONEST_STEPS - 0.5)
                return dividing + steps(size * 2 * blocks.rounding_of(part.step))

            return Exact(
                unrounded, error=error, steps=0.5, valid=None if telling.all() else valid[at]
            )

        return {"output": Blockwise(codes, len(encoding.shape)), **results}

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return drawn_by(self._values)._replace(in_parts=False)

    def _values(self, random: Generator, shape: Shape) -> Array:
        """Blocks differ in size and in sign, and some have their peak first or last, or hold 0."""
        block = self.block_of(shape)
        grid = grid_of(shape, block)
        kinds = random.permutation(np.prod(grid)).reshape(grid)
        sizes = 2 ** random.uniform(-2, 4, grid) * (kinds % 16 != 7)
        centres = np.choose(kinds % 4, [-0.3, 0.3, 1.2, -1.2])
        values = random.uniform(-1, 1, shape) + over_elements(centres, shape, block)
        place = np.arange(shape[-1]) % block[-1]
        last = (place == block[-1] - 1) | (np.arange(shape[-1]) == shape[-1] - 1)
        peaks = np.choose(over_elements(kinds % 3, shape, block), [last, place == 0, False])
        values = np.where(peaks, np.sign(values) * 2 + values, values)
        if (target := self.target).is_float:  # some come down to its subnormals
            binades = np.log2(target.highest / target.smallest_subnormal)
            is_small = (random.random(shape) < 0.25) & ~peaks.astype(bool)
            values *= np.where(is_small, 2 ** random.uniform(-binades, 0, shape), 1)
        return values * over_elements(sizes, shape, block)

    def has_layout(self, tensors: Tensors) -> bool:
        return False

    def work(self, tensors: Tensors) -> float:
        return 4 * super().work(tensors)
