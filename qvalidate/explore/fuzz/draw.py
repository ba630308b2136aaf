"""Drawing a valid case from nothing but an operator's definition."""

from contextlib import suppress

from pydantic import ValidationError

from qvalidate.explore.fuzz.chooser import Chooser
from qvalidate.explore.fuzz.data import draw_data
from qvalidate.explore.fuzz.parameters import draw_parameters, draw_shape, length
from qvalidate.records.case import Spec
from qvalidate.records.errors import CaseError, InputError
from qvalidate.records.operator import Operator, Shapes
from qvalidate.records.tensor import Tensors
from qvalidate.suite.build import spec_of
from qvalidate.suite.tensors import check_in_place, derive_shapes, derive_tensors
from qvalidate.suite.write import Fields, plain

MOST_ELEMENTS = 40_000
_MOST_WORK = 100_000
_ATTEMPTS = 2000
_ATTEMPTS_A_SHAPE = 8
# bfloat16 and 16-bit types have far fewer kernels than the others.
_TYPE_ODDS = {"qasymm8": 4, "qasymm8_signed": 4, "f32": 4, "u8": 2, "f16": 2}


def draw_case(chooser: Chooser, kind: type[Operator], name: str) -> tuple[Fields, Spec]:
    """Whatever the operator refuses is drawn again."""
    for attempt in range(_ATTEMPTS):
        if attempt % _ATTEMPTS_A_SHAPE == 0:
            chooser.trail.clear()
            shape = draw_shape(chooser, kind.ranks)
            about_shape = dict(chooser.trail)
        chooser.trail = dict(about_shape)
        with suppress(CaseError, InputError, ValidationError):
            parameters = draw_parameters(chooser, kind, shape)
            fields = {"name": name, "op": kind.name, **parameters}
            fields |= _rest(chooser, kind(**parameters), shape)
            return fields, spec_of(fields)
    raise InputError(f"cannot draw a valid case of {kind.name}")


def _rest(chooser: Chooser, op: Operator, shape: list[int]) -> Fields:
    stated = _other_shapes(chooser, op, derive_shapes(op, (("input", tuple(shape)),)))
    shapes = derive_shapes(op, tuple(stated.items()))
    odds = [_TYPE_ODDS.get(dtype.name, 1) for dtype in op.input_types]
    source = chooser.decide("dtype", op.input_types, odds)
    types = {"input": source}
    for name in list(shapes)[1:]:
        usual, *others = op.type_choices(name, source)
        question = f"{name} beside {source}"
        # Kernels pair a quantized input with several kinds of weights, but seldom mix other types.
        unusual = 1 if any(other.per_channel for other in others) else 0.1
        dtype = chooser.decide(question, (usual, *others), (len(others) / unusual or 1,))
        types |= {name: dtype} if dtype is not usual else {}
    tensors = derive_tensors(op, shapes, tuple(types.items()))
    if sum(t.size for t in tensors.values()) > MOST_ELEMENTS or op.work(tensors) > _MOST_WORK:
        raise CaseError("too large")
    fields = {
        "shape": plain(dict(stated)) if len(stated) > 1 else list(stated["input"]),
        "dtype": {name: t.name for name, t in types.items()} if len(types) > 1 else source.name,
    }
    return fields | _memory(chooser, op, tensors) | draw_data(chooser, op, tensors)


def _other_shapes(chooser: Chooser, op: Operator, usual: Shapes) -> Shapes:
    """`input`, and any other input whose shape the operator lets us change."""
    stated = {"input": usual["input"]}
    names = [name for name in usual if name not in op.outputs]
    if len(names) == 1 or not chooser.decide("other shapes", (False, True)):
        return stated
    for name in chooser.sample(names, min(len(names), 2)):
        shape = list(usual[name])
        if op.broadcasts or chooser.chance(0.3):
            shape = [1 if chooser.chance(0.4) else size for size in shape]
            shape = shape[chooser.randrange(len(shape)) if chooser.chance(0.3) else 0 :]
        else:
            shape[chooser.randrange(len(shape))] = length(chooser)
        changed = {**(usual if name == "input" else stated), name: tuple(shape)}
        changed = {key: value for key, value in changed.items() if key in names}
        with suppress(CaseError):
            derive_shapes(op, tuple(changed.items()))
            return changed
    return stated


def _memory(chooser: Chooser, op: Operator, tensors: Tensors) -> Fields:
    fields: Fields = {}
    if len(tensors["input"].shape) == 4 and chooser.decide("layout", ("nhwc", "nchw")) == "nchw":
        fields["layout"] = "nchw"
    # Only elementwise kernels can be expected to work in place.
    if op.broadcasts and chooser.decide("in_place", (False, True), (10,)):
        with suppress(CaseError):
            check_in_place(op, tensors)
            fields["in_place"] = True
    return fields
