"""What every operator defines. Its fields are its parameters."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import FLOATS, QUANTIZED, DType, DTypes, family
from qvalidate.numerics.quantization import Quantization
from qvalidate.numerics.requantize import RULES, TFLITE, Rounding
from qvalidate.records.contract import Contract
from qvalidate.records.emulation import EMULATIONS, Emulation
from qvalidate.records.exact import Draft, Result
from qvalidate.records.params import MAX_RANK, Follows, Record
from qvalidate.records.registry import Registry
from qvalidate.records.tensor import Operands, Tensors

Shapes = Mapping[str, Shape]
Sampler = Callable[[np.random.Generator, Shape], Array]


class Domain(NamedTuple):
    """Where automatic data for one input should lie, in real values."""

    # Floats are drawn from this range. A quantized type gets a scale that about spans it, and then
    # uses all its codes, unless `low` is not negative: then no value lies below `low`.
    low: float = -1.0
    high: float = 1.0
    integers: tuple[int, int] | None = None  # for plain integers; the whole type by default
    extremes: tuple[float, float] | None = None  # what float rows end in, if not the range's ends
    balanced: bool = False  # use only codes whose real values average 0
    sampler: Sampler | None = None  # draws positions from 0 to 1 in the range; uniform by default
    in_parts: bool = False  # the sampler may be asked for a part of the tensor, to save memory
    centre: Array | None = None  # added to every draw, for a tensor whose scale is implied
    # The axes along which its values enter a sum. Some long float rows then rest on a few terms.
    summed: Shape = ()
    # A part of the tensor, and a mask: it gets the top of the range where that holds, and else the
    # bottom. That lines a filter up with a row of the input, for a long sum of one sign.
    aligned: tuple[tuple[Any, ...], Array] | None = None
    sections: int = 1  # that lie side by side in a row, and each get extremes as a row does


OPERATORS = Registry[str, type["Operator"]]("qvalidate.ops", 'name = "{}"'.format, in_order=True)


class Operator(Record):
    """A subclass that sets `name` is registered under it."""

    name: ClassVar[str]
    input_types: ClassVar[DTypes] = QUANTIZED + FLOATS
    ranks: ClassVar[range] = range(1, MAX_RANK + 1)  # of `input`
    optional_inputs: ClassVar[tuple[str, ...]] = ()
    broadcasts: ClassVar[bool] = False
    keeps_quantization: ClassVar[bool] = False  # outputs default to the input's
    takes_rounding: ClassVar[bool] = False  # quantized results are one integer accumulator

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "name" in vars(cls):
            # A later release may ship an operator under the name that a plug-in has always had.
            holder = (OPERATORS.loaded if cls.is_shipped() else OPERATORS).get(cls.name)
            if holder and (cls.is_shipped() or not holder.is_shipped()):
                raise ValueError(f"there is already an operator named {cls.name!r}")
            OPERATORS[cls.name] = cls

    @classmethod
    def is_shipped(cls) -> bool:
        return cls.__module__.startswith("qvalidate.")

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        """What follows from the shapes of arrays that a caller holds, perhaps outputs too."""
        return {}

    @classmethod
    def implied_by_types(cls, storages: Mapping[str, str]) -> dict[str, Any]:
        """What follows from NumPy's names for the types of those arrays."""
        return {}

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("output",)

    def shapes(self, given: Shapes) -> Shapes:
        """The shape of every tensor, inputs first. Raises CaseError if there can be none."""
        return {"input": given["input"], "output": given["input"]}

    def exact(self, inputs: Operands, tensors: Tensors) -> Result | Mapping[str, Result]:
        """The unrounded result. An output's scale may not have been chosen yet."""
        raise NotImplementedError

    def draft(self, inputs: Operands, tensors: Tensors) -> Draft | None:
        """A quicker stand-in for the one output of a large float case, if there is any."""
        return None

    def exact_as_chosen(
        self, inputs: Operands, tensors: Tensors, outputs: Mapping[str, Array]
    ) -> Mapping[str, Result]:
        """The results that depend on a free choice of the kernel's, which its outputs show.

        Each follows the choice where it is a valid one, and replaces the result of `exact`.
        """
        return {}

    def resolved(self, shapes: Shapes) -> Self:
        """This operator with any parameter that depends on the shapes made explicit."""
        return self

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        """The types that a tensor other than `input` may have, the default first."""
        return family(input_type)

    def default_type(self, name: str, stated: Mapping[str, DType]) -> DType:
        """Of a tensor other than `input`, given the types that a case states."""
        return self.type_choices(name, stated["input"])[0]

    def check_tensors(self, tensors: Tensors) -> None:
        """Raises CaseError if types or blocks that are each allowed do not go together."""

    def channel_axis(self, name: str) -> int:
        return -1

    def block_axes(self, name: str, rank: int) -> Shape:
        """The axes along which a tensor is summed, if its scales may vary by block."""
        return ()

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        """Where to draw an input from, given the inputs before it."""
        return Domain()

    def conventional_quantization(self, output_type: DType) -> Quantization | None:
        """The output quantization that runtimes insist on, if any."""
        return None

    def implied_quantization(self, name: str, tensors: Tensors) -> Quantization | None:
        """The quantization that follows from other tensors', as a bias's does, unless stated."""
        return None

    def follows_rounding(self, tensors: Tensors) -> bool:
        """Whether a `rounding` rule defines this case's result."""
        return self.takes_rounding and tensors[self.outputs[0]].type.quantized

    def emulation(self, tensors: Tensors, rounding: Rounding | None) -> Emulation | None:
        """TFLite's arithmetic for this case, if `rounding` asks for it and TFLite has any."""
        if rounding not in TFLITE or not (kind := EMULATIONS.get(type(self))):
            return None
        emulation = kind(self, tensors, micro=rounding == "tflite_micro")
        return emulation if emulation.exists() else None

    def roundings(self, tensors: Tensors) -> tuple[Rounding, ...]:
        """The values of `rounding` that define this case's result."""
        rules = RULES if self.follows_rounding(tensors) else ()
        return (*rules, *(name for name in TFLITE if self.emulation(tensors, name)))

    def relevant(self, contract: Contract, tensors: Tensors) -> Contract:
        """`contract` without what cannot change this case's result."""
        if contract.rounding and contract.rounding not in self.roundings(tensors):
            contract = contract._replace(rounding=None)
        if contract.accumulator not in ("f16", "bf16") or not tensors["input"].type.is_float:
            contract = contract._replace(accumulator=None)
        return contract._replace(operands=None, dynamic=None, algorithm=None)

    def work(self, tensors: Tensors) -> float:
        """An estimate of the running time, in passes over one element."""
        return sum(tensor.size for tensor in tensors.values())

    def scratch(self, tensors: Tensors) -> int:
        """The bytes of any intermediate that can be far larger than the tensors."""
        return 0

    def has_layout(self, tensors: Tensors) -> bool:
        """Whether this case still means something with its rank-4 tensors held as NCHW."""
        # Transposed, an operand of rank 4 would no longer meet one of a higher rank.
        return not self.broadcasts or len(tensors[self.outputs[0]].shape) <= 4

    def reordered(self, order: tuple[int, ...]) -> Self:
        """The same operation on an input that is transposed by `order`."""
        changes: dict[str, Any] = {}
        for name, info in type(self).model_fields.items():
            if (value := getattr(self, name)) is None:
                continue
            if Follows.EACH_AXIS in info.metadata:
                changes[name] = tuple(value[axis] for axis in order)
            elif Follows.AXIS in info.metadata:
                moved = [order.index(axis % len(order)) for axis in np.atleast_1d(value)]
                changes[name] = tuple(moved) if isinstance(value, tuple) else moved[0]
        return self.model_copy(update=changes)
