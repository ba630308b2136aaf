"""From a spec and a seed to inputs, exact results and settled quantization."""

import threading
from collections.abc import Mapping
from hashlib import blake2b

import numpy as np
from numpy.random import PCG64, Generator

from qvalidate.data import fit
from qvalidate.data.automatic import automatic_values, input_quantization
from qvalidate.data.files import as_input, read_archive
from qvalidate.data.fills import filled
from qvalidate.numerics.arrays import Array, quietly
from qvalidate.numerics.quantization import Quantization
from qvalidate.records.case import Spec
from qvalidate.records.exact import Blockwise, in_blocks
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors

_START = PCG64(0).state


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.generator = Generator(PCG64(0))


_OWN = _PerThread()


def _identity(spec: Spec) -> str:
    """What defines the data.

    Defaults are left out, so that a new parameter changes no case, and so is quantization, so that
    pinning it keeps the values.
    """
    tensors = [(name, tensor.shape, tensor.type) for name, tensor in spec.tensors.items()]
    return f"{spec.op.name} {sorted(spec.stated_parameters.items())} {tensors}"


def _generator(*key: object) -> Generator:
    """Valid until this thread's next call, since setting a state is far quicker than seeding."""
    state = int.from_bytes(blake2b(repr(key).encode(), digest_size=16).digest())
    _OWN.generator.bit_generator.state = {**_START, "state": {**_START["state"], "state": state}}
    return _OWN.generator


@quietly
def draw(spec: Spec, seed: int | str) -> dict[str, Operand]:
    """The inputs. They depend on no target, tolerance, layout or other case."""
    op, tensors, identity = spec.op, dict(spec.tensors), _identity(spec)
    saved = read_archive(spec.data) if spec.data else {}
    drawn: dict[str, Operand] = {}
    for name in spec.inputs:
        tensor, random = tensors[name], _generator(seed, name, identity)
        domain = op.domain(name, tensors, drawn)
        if tensor.type.quantized or tensor.blocking:
            # Drawn even when it is not needed, so that the values stay the same when it is pinned.
            taken = [x.tensor.offset for x in drawn.values() if not x.tensor.has_blocks]
            automatic = input_quantization(tensor, domain, random, taken)
            if not tensor.quantization:
                tensor = tensor.quantized(op.implied_quantization(name, tensors) or automatic)
        elif implied := op.implied_quantization(name, tensors):
            tensor = tensor.quantized(implied)
        if name in spec.arrays:
            values = spec.arrays[name]
        elif name in saved:
            values = as_input(saved[name], tensor, f"{name} in {spec.data}", "data")
        elif name in spec.fills:
            values = filled(spec.fills[name], tensor, random)
        else:
            values = automatic_values(tensor, domain, random)
        tensors[name], drawn[name] = tensor, Operand(tensor, values)
    return drawn


@quietly
def solve(spec: Spec, seed: int, inputs: Operands) -> tuple[Tensors, Mapping[str, Blockwise]]:
    """Every tensor with its quantization settled, and each output's exact result."""
    op = spec.op
    tensors = {**spec.tensors, **{name: operand.tensor for name, operand in inputs.items()}}
    for name in op.outputs:
        if _is_open(tensors[name]) and (
            usual := op.implied_quantization(name, tensors)
            or usual_quantization(op, tensors[name], tensors["input"])
        ):
            tensors[name] = tensors[name].quantized(usual)
    results = _exact(op, inputs, tensors)
    settled = dict(tensors)
    for name, result in results.items():
        if _is_open(tensors[name]):
            values = fit.sample(result, tensors[name])
            if not fit.is_enough(values):
                values = _widened(values, name, spec._replace(tensors=tensors), seed)
            if tensors[name].blocking:
                random = _generator(seed, name, _identity(spec))
                fitted = fit.fitted_blocks(values, tensors[name], random)
            else:
                fitted = fit.fitted(values, tensors[name])
            settled[name] = tensors[name].quantized(fitted)
    if any(tensors[name].blocking and _is_open(tensors[name]) for name in op.outputs):
        results = _exact(op, inputs, settled)  # a float saturates where its scale says
    return settled, results


def _is_open(tensor: TensorInfo) -> bool:
    return bool(tensor.type.quantized or tensor.blocking) and tensor.quantization is None


def usual_quantization(op: Operator, output: TensorInfo, input: TensorInfo) -> Quantization | None:
    """What an output gets without being fitted to its values, if anything."""
    if op.keeps_quantization and output.type is input.type and input.quantization:
        return input.quantization
    return op.conventional_quantization(output.type)


def _exact(op: Operator, inputs: Operands, tensors: Tensors) -> dict[str, Blockwise]:
    results = op.exact(inputs, tensors)
    if isinstance(results, Mapping):
        return {name: in_blocks(results[name]) for name in op.outputs}
    return {op.outputs[0]: in_blocks(results)}


def _widened(values: Array, output: str, spec: Spec, seed: int) -> Array:
    """Add results of other inputs in the same encoding, where the case's own show no range."""
    automatic = spec._replace(fills={}, data=None, arrays={})
    for attempt in range(fit.FEWEST_SAMPLES):
        results = _exact(spec.op, draw(automatic, f"{seed}/{attempt}"), spec.tensors)
        values = np.sort(np.append(values, fit.sample(results[output], spec.tensors[output])))
        if fit.is_enough(values):
            break
    return values
