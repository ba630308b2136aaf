"""What one case becomes for a program, given the abilities that it has announced."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast, get_args

import numpy as np

from qvalidate.numerics.arrays import Array, same_bits
from qvalidate.numerics.dtypes import F32, U8
from qvalidate.numerics.packing import pack_bits, unpack_bits
from qvalidate.records.case import Case
from qvalidate.records.errors import Unsupported
from qvalidate.records.params import without_defaults
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.arguments import packed_inputs
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.external.protocol import FIRST_TYPES, TYPES, Role, Sent
from qvalidate.targets.strides import Strides, strided

# Parameters that operators have gained since the first header. Its programs would ignore them.
_LATER_PARAMETERS = {
    **dict.fromkeys(("add", "sub", "mul", "pool2d"), ("activation",)),
    **dict.fromkeys(("cast", "quantize"), ("saturate",)),
    "attention": ("mask", "window", "softcap", "align", "empty_rows"),
}


class Abilities(NamedTuple):
    """What a program can read besides all that release 0.1.0 sent."""

    placement: bool = False
    low_bit: bool = False
    strides: Strides = "none"

    @classmethod
    def parse(cls, words: str) -> "Abilities":
        said = words.split()
        strides = next((kind for kind in get_args(Strides) if f"strides={kind}" in said), "none")
        return cls("placement" in said, "low-bit" in said, cast(Strides, strides))


class Parcel:
    """The parameters and tensors of a request. The reply is read into its outputs' values."""

    def __init__(
        self, case: Case, inputs: Mapping[str, Array], buffers: Buffers, abilities: Abilities
    ) -> None:
        _check_readable(case, abilities)
        self._case, self._poison = case, buffers.arrays()
        arrays = {**inputs, **self._poison}
        kind = abilities.strides if buffers.second_placement else "none"
        self._strided = strided(arrays, kind, case.in_place)
        arrays |= {name: tensor.span for name, tensor in self._strided.items()}

        self.parameters: dict[str, Any] = dict(case.params)
        if abilities.placement:
            self.parameters |= case.contract.terms | {"second_placement": buffers.second_placement}
        self.parameters |= {f"{n}.strides": tensor.strides for n, tensor in self._strided.items()}
        self.parameters |= {f"{n}.block": t.block for n, t in case.tensors.items() if t.has_blocks}

        roles = dict.fromkeys(inputs, Role.INPUT) | dict.fromkeys(self._poison, Role.OUTPUT)
        if case.in_place:
            roles[case.op.outputs[0]] = Role.OUTPUT_OVER_INPUT
        tensors = {n: Sent(role, case.tensors[n], arrays[n]) for n, role in roles.items()}
        tensors |= {name: _sent(Role.INPUT, values) for name, values in _companions(case).items()}
        # A kernel may write a narrow output in either form.
        self._packed_poison = {
            name: ~np.frombuffer(pack_bits(poison, bits), np.uint8)
            for name, poison in self._poison.items()
            if (bits := case.tensors[name].type.bits) < 8
        }
        for name, poison in self._packed_poison.items():
            tensors[f"{name}.packed"] = _sent(Role.OUTPUT, poison.copy())
        self.tensors = dict(sorted(tensors.items(), key=lambda item: item[1].role != Role.INPUT))

    def outputs(self) -> dict[str, Array]:
        outputs = {}
        for name in self._poison:
            values, tensor = self.tensors[name].values, self._case.tensors[name]
            if name in self._strided:
                values = self._strided[name].gather(name, values)
            packed = self.tensors.get(f"{name}.packed")
            if packed and not same_bits(packed.values, self._packed_poison[name]):
                values = unpack_bits(packed.values, tensor.type, tensor.shape)
            outputs[name] = values
        return outputs


def _companions(case: Case) -> dict[str, Array]:
    """Block scales and packed bytes travel as tensors, so that they are guarded like any other."""
    arrays = {f"{name}.packed": values for name, values in packed_inputs(case).items()}
    for name, tensor in case.tensors.items():
        if tensor.has_blocks:
            arrays[f"{name}.scales"] = tensor.scale.astype(np.float32)
            arrays[f"{name}.offsets"] = tensor.offset.astype(np.float32)
    return arrays


def _sent(role: Role, values: Array) -> Sent:
    return Sent(role, TensorInfo(values.shape, U8 if values.itemsize == 1 else F32), values)


def _check_readable(case: Case, abilities: Abilities) -> None:
    advice = "build it on the present qvalidate.h"
    if abilities == Abilities() and case.op.name in _LATER_PARAMETERS:
        for name in filter(without_defaults(case.op).__contains__, _LATER_PARAMETERS[case.op.name]):
            raise Unsupported(f"the program does not know of {case.op.name}'s `{name}`; {advice}")
    for tensor in case.tensors.values():
        if tensor.type.name not in TYPES:
            raise Unsupported(f"the exec protocol has no type {tensor.type}")
        if not abilities.low_bit and tensor.type.name not in FIRST_TYPES:
            raise Unsupported(f"the program cannot read the type {tensor.type}; {advice}")
        if not abilities.low_bit and tensor.has_blocks:
            raise Unsupported(f"the program cannot read block scales; {advice}")
