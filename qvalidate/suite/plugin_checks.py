"""Holding a user's operator to what the rest of the program takes for granted.

NumPy would broadcast a result of the wrong shape, and kernels would be judged against nonsense.
"""

import inspect
import math
import traceback
from collections.abc import Callable, Mapping
from functools import partial, wraps
from pathlib import Path
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Index, Shape
from qvalidate.numerics.dtypes import DType
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.movement import Rearrangement
from qvalidate.records.errors import CaseError, InputError
from qvalidate.records.exact import Blockwise, Copied, Exact
from qvalidate.records.operator import Domain, Operator
from qvalidate.records.tensor import Operand, Operands, Tensors
from qvalidate.suite.rows import TEST_KEYS
from qvalidate.suite.selectors import NAME_KEYS
from qvalidate.suite.tolerances import CASE_FIELDS

_ABSTRACT = {
    Operator: ("exact",),
    Elementwise: ("compute",),
    Rearrangement: ("output_shape", "rearranged"),
}


class BrokenPlugin(InputError):
    """A user's operator went wrong. That says nothing about any kernel, so it ends the run."""


class _Breach(Exception):
    """What a method returned in place of what it should."""


def located(error: BaseException, path: Path) -> str:
    """The error, after the last line of the user's file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path.resolve())]
    line = lines[-1] if lines else getattr(error, "lineno", 1)
    return f"{path}:{line}: {type(error).__name__}: {error}"


def definition_problems(kind: type[Operator]) -> list[str]:
    if not (isinstance(kind.name, str) and kind.name.isidentifier()):
        return [f"{kind.__name__}'s name must also suit a Python function, unlike {kind.name!r}"]
    problems = [
        f"{kind.name} cannot have a parameter named `{name}`, which suites use for something else"
        for name in kind.model_fields
        if name in (*CASE_FIELDS, *TEST_KEYS, *NAME_KEYS)
    ]
    base = next(base for base in kind.__mro__ if base in _ABSTRACT)
    if kind.exact is base.exact:
        missing = [name for name in _ABSTRACT[base] if getattr(kind, name) is getattr(base, name)]
        problems += [f"{kind.name} needs the method `{name}`" for name in missing]
    types = kind.input_types
    if not (isinstance(types, tuple | list) and all(isinstance(t, DType) for t in types)):
        problems.append(f"{kind.name}'s input_types must be a tuple such as (DTYPES['f32'],)")
    return problems


def guard(kind: type[Operator], path: Path) -> None:
    """From now on, whatever goes wrong in one of the operator's methods raises BrokenPlugin."""
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        is_hook = any(name in vars(base) for base in _ABSTRACT) and not name.startswith("_")
        if is_hook and not method.__module__.startswith("qvalidate."):
            setattr(kind, name, _guarded(method, _CHECKS.get(name), path))


def _guarded(method: Callable[..., Any], check: Any, path: Path) -> Callable[..., Any]:
    def run(op: Operator, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except _Breach as breach:
            line = inspect.unwrap(method).__code__.co_firstlineno
            raise BrokenPlugin(f"{path}:{line}: {op.name}'s {method.__name__} {breach}") from None
        except Exception as error:
            # Only while shapes are worked out can a case be refused.
            if isinstance(error, BrokenPlugin) or (isinstance(error, CaseError) and may_refuse):
                raise
            raise BrokenPlugin(located(error, path)) from None

    may_refuse = method.__name__ in ("shapes", "output_shape", "type_choices")

    @wraps(method)
    def guarded(op: Operator, *arguments: Any) -> Any:
        result = run(op, method, op, *arguments)
        if check:
            run(op, check, result, op, *arguments)
        # Some of a result is worked out later, when the judge asks for it.
        for part in result.values() if isinstance(result, Mapping) else [result]:
            if isinstance(part, Exact) and part.error:
                part.error = partial(run, op, part.error)
            elif isinstance(part, Blockwise):
                part.evaluate = partial(run, op, part.evaluate)
        return result

    return guarded


def _expect(value: Any, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise _Breach(f"must give {wanted}, not {type(value).__name__}")


def _check_array(values: Any, shape: Shape, what: str) -> None:
    _expect(values, np.ndarray, f"a NumPy array as {what}")
    if values.shape != shape:
        raise _Breach(f"gives {what} of shape {list(values.shape)}, not {list(shape)}")


def _check_exact(exact: Any, shape: Shape) -> None:
    _expect(exact, Exact, "Exact(values)")
    _check_array(exact.value, shape, "a result")
    if exact.valid is not None:
        _check_array(exact.valid, shape, "`valid`")
    if exact.error is not None:
        _expect(exact.error, Callable, "a function of the accumulator's type as `error`")


def _checked_block(evaluate: Callable[[Index], Exact], shape: Shape, at: Index) -> Exact:
    _check_exact(exact := evaluate(at), np.broadcast_to(0, shape)[at].shape)
    return exact


def _check_results(results: Any, op: Operator, inputs: Operands, tensors: Tensors) -> None:
    named = results if isinstance(results, Mapping) else {op.outputs[0]: results}
    for name in op.outputs:
        if name not in named:
            raise _Breach(f"gives no result for `{name}`")
        result, shape = named[name], tensors[name].shape
        if isinstance(result, Copied):
            _check_array(result.stored, shape, "a result")
        elif isinstance(result, Blockwise):
            result.evaluate = partial(_checked_block, result.evaluate, shape)
        else:
            _check_exact(result, shape)


def _check_shape(shape: Any, *_: Any) -> None:
    if not (isinstance(shape, tuple) and all(isinstance(n, int | np.integer) for n in shape)):
        raise _Breach(f"must give each shape as a tuple of integers, not as {shape!r}")


def _check_shapes(shapes: Any, op: Operator, _: Any) -> None:
    _expect(shapes, Mapping, "a shape for each tensor's name")
    for name in ("input", *op.outputs):
        if name not in shapes:
            raise _Breach(f"gives no shape for `{name}`")
    for shape in shapes.values():
        _check_shape(shape)


def _check_rearranged(stored: Any, op: Rearrangement, x: Operand) -> None:
    _expect(stored, np.ndarray, "a NumPy array")
    shape = op.output_shape(x.stored.shape)
    if (stored.size, stored.dtype) != (math.prod(shape), x.stored.dtype):
        raise _Breach(f"must give {x.stored.dtype} values that fill the shape {list(shape)}")


# By method. Each takes its result, and then its arguments.
_CHECKS: dict[str, Callable[..., None]] = {
    "shapes": _check_shapes,
    "output_shape": _check_shape,
    "exact": _check_results,
    "compute": lambda exact, op, operands, _: _check_exact(exact, operands[0].stored.shape),
    "rearranged": _check_rearranged,
    "domain": lambda domain, *_: _expect(domain, Domain, "a Domain"),
}
