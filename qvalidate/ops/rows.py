"""What operators share that combine the values along some axes. Such a set of values is a row."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.errors import require
from qvalidate.records.params import Follows, Integer


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Axes = Annotated[
    tuple[Integer, ...],
    Field(min_length=1),
    BeforeValidator(_listed, json_schema_input_type=int | list[int]),
    Follows.AXIS,
]


def checked_axis(axis: int, shape: Shape, field: str = "axis") -> int:
    """`axis` counted from the front."""
    rank = len(shape)
    require(-rank <= axis < rank, f"axis {axis} is outside an input of rank {rank}", field)
    return axis % rank


def checked_axes(axes: Shape, shape: Shape, field: str = "axes") -> Shape:
    """`axes` counted from the front."""
    counted = tuple(checked_axis(axis, shape, field) for axis in axes)
    require(len(set(counted)) == len(counted), f"axes {list(axes)} name an axis twice", field)
    return counted


def row_length(shape: Shape, axes: Shape) -> int:
    return math.prod(shape[axis] for axis in axes)


def to_rows(values: Array, axes: Shape) -> Array:
    """As [rows, length]."""
    moved = np.moveaxis(values, sorted(axes), range(-len(axes), 0))
    return moved.reshape(-1, row_length(values.shape, axes))


def from_rows(rows: Array, shape: Shape, axes: Shape) -> Array:
    """The inverse of `to_rows`."""
    order = sorted(range(len(shape)), key=lambda axis: axis in axes)
    return rows.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))
