"""From a spec and a seed to inputs, exact results and settled quantization."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.random import PCG64, Generator

from qvalidate.data import fit
from qvalidate.data.automatic import automatic_values, input_quantization
from qvalidate.data.files import as_input, read_archive
from qvalidate.data.fills import filled
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Spec
from qvalidate.records.exact import Blockwise, in_blocks
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import Operand, Operands, Quantization, TensorInfo, Tensors

_RANDOM = Generator(PCG64(0))
_START = _RANDOM.bit_generator.state


class Trial(NamedTuple):
    spec: Spec
    seed: int
    tensors: Tensors  # every quantization settled
    inputs: Operands
    results: Mapping[str, Blockwise]


def prepare(spec: Spec, seed: int) -> Trial:
    return solve(spec, seed, draw(spec, seed))


def _identity(spec: Spec) -> str:
    """What defines the data. Quantization is left out, so that pinning it keeps the values."""
    tensors = [(name, tensor.shape, tensor.type) for name, tensor in spec.tensors.items()]
    return f"{spec.op.name} {vars(spec.op)} {tensors}"


def _generator(*key: object) -> Generator:
    """Valid until the next call: setting a generator's state is far quicker than making one."""
    state = int.from_bytes(blake2b(repr(key).encode(), digest_size=16).digest())
    _RANDOM.bit_generator.state = {**_START, "state": {**_START["state"], "state": state}}
    return _RANDOM


def draw(spec: Spec, seed: int | str) -> dict[str, Operand]:
    """The inputs. They depend on no target, tolerance, layout or other case."""
    op, tensors, identity = spec.op, dict(spec.tensors), _identity(spec)
    saved = read_archive(spec.data) if spec.data else {}
    drawn: dict[str, Operand] = {}
    for name in spec.inputs:
        tensor, random = tensors[name], _generator(seed, name, identity)
        domain = op.domain(name, tensors, drawn)
        if tensor.type.quantized:
            # Drawn even when it is not needed, so that the values stay the same when it is pinned.
            taken = [operand.tensor.offset for operand in drawn.values()]
            automatic = input_quantization(tensor, domain, random, taken)
            tensor = tensor if tensor.scale else tensor.quantized(automatic)
        elif implied := op.implied_quantization(name, tensors):
            tensor = tensor.quantized(implied)
        if name in saved:
            values = as_input(saved[name], tensor, f"{name} in {spec.data}", "data")
        elif name in spec.fills:
            values = filled(spec.fills[name], tensor, random)
        else:
            values = automatic_values(tensor, domain, random)
        tensors[name], drawn[name] = tensor, Operand(tensor, values)
    return drawn


def solve(spec: Spec, seed: int, inputs: Operands) -> Trial:
    op = spec.op
    tensors = {**spec.tensors, **{name: operand.tensor for name, operand in inputs.items()}}
    for name in op.outputs:
        if _is_open(tensors[name]) and (usual := _usual(op, tensors[name], tensors["input"])):
            tensors[name] = tensors[name].quantized(usual)
    results = _exact(op, inputs, tensors)
    settled = dict(tensors)
    for name, result in results.items():
        if _is_open(tensors[name]):
            values = fit.sample(result, tensors[name])
            if not fit.is_enough(values):
                values = _widened(values, name, spec._replace(tensors=tensors), seed)
            settled[name] = tensors[name].quantized(fit.fitted(values, tensors[name]))
    return Trial(spec, seed, settled, inputs, results)


def _is_open(tensor: TensorInfo) -> bool:
    return tensor.type.quantized and tensor.scale is None


def _usual(op: Operator, output: TensorInfo, input: TensorInfo) -> Quantization | None:
    if op.keeps_quantization and output.type is input.type and input.scale:
        return Quantization(input.scale, input.offset)
    return op.conventional_quantization(output.type)


def _exact(op: Operator, inputs: Operands, tensors: Tensors) -> dict[str, Blockwise]:
    results = op.exact(inputs, tensors)
    if isinstance(results, Mapping):
        return {name: in_blocks(results[name]) for name in op.outputs}
    return {op.outputs[0]: in_blocks(results)}


def _widened(values: Array, output: str, spec: Spec, seed: int) -> Array:
    """Add results of other inputs in the same encoding, where the case's own show no range."""
    automatic = spec._replace(fills={}, data=None)
    for attempt in range(fit.FEWEST_SAMPLES):
        results = _exact(spec.op, draw(automatic, f"{seed}/{attempt}"), spec.tensors)
        values = np.sort(np.append(values, fit.sample(results[output], spec.tensors[output])))
        if fit.is_enough(values):
            break
    return values
