"""Other data for a case: like its own, or made to tell hypotheses apart."""

from collections.abc import Callable

import numpy as np

from qvalidate.data.draw import draw
from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Spec
from qvalidate.records.tensor import TensorInfo

# From a case and a seed to that case on other data.
Recipe = Callable[[Frozen, int], Spec]
_Change = Callable[[Array, TensorInfo, np.random.Generator], Array]

_RANDOM_FILLS = ("uniform", "normal", "boundary", "special", "exhaustive")


def like(spec: Spec) -> list[Recipe]:
    """Of which some should fail as the case does."""
    fills = {name: fill for name, fill in spec.fills.items() if fill.kind in _RANDOM_FILLS}

    def stated(case: Frozen, _: int) -> Spec:
        # A fill is in stored values, which mean something else in another type.
        same = (
            n
            for n in fills
            if n in case.arrays and case.spec.tensors[n].type is spec.tensors[n].type
        )
        return case.spec._replace(arrays={}, fills={name: fills[name] for name in same})

    is_given = spec.arrays or spec.data or len(fills) < len(spec.fills)
    return [perturbed, stated] if is_given else [stated]


def unlike(spec: Spec) -> list[Recipe]:
    """On which hypotheses part that agree on the case's own data."""
    is_given = bool(spec.fills or spec.arrays or spec.data)
    scaled = map(_times, (1 / 3.3, 1 / 13, 5))
    return [*[automatic, neighbouring] * is_given, *scaled, negative, shuffled]


def is_quantity(name: str, tensor: TensorInfo) -> bool:
    """Masks and indices are not."""
    is_number = tensor.quantization or tensor.type.is_float or name in ("input", "other")
    return bool(is_number) and tensor.type.name != "bool"


def _changed(spec: Spec, seed: int, change: _Change, only: str = "") -> Spec:
    random, arrays = np.random.default_rng(seed), {}
    for name, operand in draw(spec, seed).items():
        tensor, arrays[name] = operand
        if is_quantity(name, tensor) and only in ("", name):
            real = change(operand.real, tensor, random)
            if tensor.type.is_float:
                reach = tensor.type.highest * np.abs(tensor.step)
                real = np.where(np.isinf(real), real, real.clip(-reach, reach))
            arrays[name] = tensor.encode(real)
    return spec._replace(arrays=arrays)


def unchanged(case: Frozen, _: int) -> Spec:
    return case.spec


def automatic(case: Frozen, _: int) -> Spec:
    return case.spec._replace(arrays={})


def perturbed(case: Frozen, seed: int) -> Spec:
    """The case's own values, of which about half are somewhat larger or smaller."""

    def change(real: Array, tensor: TensorInfo, random: np.random.Generator) -> Array:
        # Some failures need values very near these, and others show only over a range.
        reach = 2 ** -random.choice([0.0, 0, 2, 5], real.shape if real.size > 1 else None)
        moved = real * 2 ** (reach * random.uniform(-2, 1.5, real.shape))
        if not tensor.type.is_float:
            moved += np.maximum(4 * reach, 1.5) * random.uniform(-1, 1, real.shape) * tensor.step
        # A positive value may be the only kind that the operator takes.
        moved = np.where(random.random(real.shape) < 0.25, np.abs(moved), moved)
        return np.where(random.random(real.shape) < 0.4 * (real.size > 1), real, moved)

    return _changed(case.spec, seed, change)


def neighbouring(case: Frozen, seed: int) -> Spec:
    """Values at every small distance from the case's own, which show where a failure begins."""

    def change(real: Array, tensor: TensorInfo, random: np.random.Generator) -> Array:
        if not tensor.type.is_float:
            return real + random.integers(-2, 3, real.shape) * tensor.step
        signs = random.choice([-1, 1], real.shape)
        return real * (1 + signs * 2 ** random.uniform(-11, -6, real.shape))

    return _changed(case.spec, seed, change, "input")


def shuffled(case: Frozen, seed: int) -> Spec:
    return _changed(case.spec, seed, lambda real, _, random: random.permuted(real))


def _times(factor: float) -> Recipe:
    return lambda case, seed: _changed(case.spec, seed, lambda real, *_: real * factor, "input")


def negative(case: Frozen, seed: int) -> Spec:
    return _changed(automatic(case, seed), seed, lambda real, *_: -np.abs(real), "input")


def coarse(case: Frozen, seed: int) -> Spec:
    """−1, 0 and 1, whose products and sums are exact in any format and any order."""

    def change(real: Array, tensor: TensorInfo, random: np.random.Generator) -> Array:
        return random.integers(-1, 2, real.shape) * tensor.step

    return _changed(case.spec, seed, change)
