"""ONNX's own tests of its operators: each node is skipped, or imported with its meaning intact."""

import warnings
from collections import Counter
from importlib.util import find_spec

import numpy as np

from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.trial import prepare
from qvalidate.models.translate import translated
from qvalidate.records.errors import Unsupported
from tests.models.checks import graph_of
from tests.support import needs

if find_spec("onnx") and find_spec("onnxruntime"):
    import onnx

    from qvalidate.models.onnx.layers import TABLE
    from qvalidate.models.onnx.spelling import SPELLINGS


def node_tests():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        tests = collect_testcases(None)
    known = {*TABLE, *SPELLINGS}
    return [t for t in tests if len(nodes := t.model.graph.node) == 1 and nodes[0].op_type in known]


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def outcome(test, path):
    """Every input but the first becomes a constant, as weights and parameters are in a model."""
    graph, (inputs, outputs) = test.model.graph, test.data_sets[0]
    names = [value.name for value in (*graph.input, *graph.output)]
    values = dict(zip(names, map(as_array, (*inputs, *outputs)), strict=True))
    if not all(isinstance(value, np.ndarray | np.generic) for value in values.values()):
        return "skipped"
    model = onnx.ModelProto.FromString(test.model.SerializeToString())
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(values[x.name]), x.name) for x in graph.input[1:]
    )
    onnx.save(model, path)
    try:
        ((part,),) = [translated(node) for node in graph_of(path)[1].nodes]
    except Unsupported:
        return "skipped"
    arrays = part.arrays(values)
    if arrays.keys() != part.inputs.keys():
        return "changed" if part.layer.note else "silently changed"
    trial = prepare(part.spec._replace(arrays=arrays), 0)
    answer = {name: reference.expected for name, reference in trial.references.items()}
    for name, tensor in part.outputs.items():
        if tensor.name:
            theirs = tensor.from_model(np.asarray(values[tensor.name]))
            answer[name] = theirs.astype(answer[name].dtype).reshape(answer[name].shape)
    if not judge(trial, Answer(answer)).verdict.status.is_failure:
        return "agrees"
    # Some tests state their results with a few digits, and allow for that.
    close = (
        reference.tensor.type.is_float
        and np.allclose(
            *(np.float64(y) for y in (answer[name], reference.expected)), test.rtol, test.atol
        )
        for name, reference in trial.references.items()
    )
    return "agrees" if all(close) else "disagrees"


def test_no_node_changes_its_meaning(tmp_path):
    needs(find_spec("onnx") and find_spec("onnxruntime"), "onnx and onnxruntime")
    outcomes = {test.name: outcome(test, tmp_path / "m.onnx") for test in node_tests()}
    assert not [
        name for name, kind in outcomes.items() if kind in ("disagrees", "silently changed")
    ]
    assert Counter(outcomes.values())["agrees"] >= 671
