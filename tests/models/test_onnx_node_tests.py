"""ONNX's own tests of its operators: each node is skipped, or imported with its meaning intact."""

import warnings
from collections import Counter
from importlib.util import find_spec

import numpy as np

from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.trial import prepare
from qvalidate.models.translate import translated
from tests.models.checks import graph_of, imported
from tests.support import needs

if find_spec("onnx") and find_spec("onnxruntime"):
    import onnx

    from qvalidate.models.onnx.layers import TABLE
    from qvalidate.models.onnx.spelling import SPELLINGS

# It states its inputs and its result with four decimals.
ROUNDED = ["test_averagepool_2d_ceil_last_window_starts_on_pad"]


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
    result, cases = imported(path)
    if result.skipped:
        return "skipped"
    # The suite that was written holds the constants. The translation says where the rest go.
    (case,), ((part,),) = cases, map(translated, graph_of(path)[1].nodes)
    fed = {name: x for name, x in part.inputs.items() if x.data is None}
    if not all(x.name for x in fed.values()):
        return "changed" if result.changed else "silently changed"
    arrays = {name: array for name, array in part.arrays(values).items() if name in fed}
    trial = prepare(case._replace(arrays=arrays), 0)
    answer = {name: reference.expected for name, reference in trial.references.items()}
    for name, tensor in part.outputs.items():
        if tensor.name:
            theirs = tensor.from_model(np.asarray(values[tensor.name]))
            answer[name] = theirs.astype(answer[name].dtype).reshape(answer[name].shape)
    if test.name in ROUNDED:
        agrees = np.allclose(answer["output"], trial.references["output"].expected, 0, 1e-4)
    else:
        agrees = not judge(trial, Answer(answer)).verdict.status.is_failure
    return "agrees" if agrees else "disagrees"


def test_no_node_changes_its_meaning(tmp_path):
    needs(find_spec("onnx") and find_spec("onnxruntime"), "onnx and onnxruntime")
    outcomes = {test.name: outcome(test, tmp_path / "m.onnx") for test in node_tests()}
    assert not [
        name for name, kind in outcomes.items() if kind in ("disagrees", "silently changed")
    ]
    assert Counter(outcomes.values())["agrees"] >= 674
