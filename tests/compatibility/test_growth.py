"""Operators, parameters, inputs and types can be added without breaking what users have."""

import shutil

import numpy as np

from qvalidate.judge.trial import prepare
from qvalidate.ops import OPERATORS
from qvalidate.ops.softmax import Softmax
from qvalidate.records.params import Count
from tests.support import ROOT, spec


def test_a_new_parameter_changes_no_data(monkeypatch):
    class Grown(Softmax):
        novel: Count = 3
        derived: Count | None = None

        def resolved(self, shapes):
            return self.model_copy(update={"derived": 7})

    def drawn(**more):
        return prepare(spec(op="softmax", shape=[3, 9], dtype="f32", beta=2, **more), 0)

    before = drawn()
    monkeypatch.setitem(OPERATORS, "softmax", Grown)
    assert drawn().spec.op.derived == 7
    assert drawn().spec.id == before.spec.id
    assert np.array_equal(drawn().inputs["input"].stored, before.inputs["input"].stored)
    assert not np.array_equal(drawn(novel=4).inputs["input"].stored, before.inputs["input"].stored)


PLUGIN = """
import qvalidate.plugin as qv

class Twice(qv.Elementwise):
    name = "neg"

    def compute(self, operands, output):
        return qv.Exact(2 * operands[0].real)

def neg(case, input):
    return input * 2
"""


def test_a_plugin_wins_over_a_shipped_operator(cli):
    cli.write("mine.py", PLUGIN)
    cli.write("s.yaml", "tests: [{name: t, op: neg, shape: [40], dtype: f32}]")
    targets = "--target", "mine.py", "--target", "builtin"
    _, report = cli.json("run", "s.yaml", "--plugin", "mine.py", *targets)
    assert [case["status"] for case in report["cases"]] == ["passed", "unsupported"]


GATED = """
import qvalidate.plugin as qv

class Gated(qv.Operator):
    name = "gated"
    optional_inputs = ("gate",)
    with_gate: bool = False

    def shapes(self, given):
        return dict.fromkeys(["input", *["gate"] * self.with_gate, "output"], given["input"])

    def exact(self, inputs, tensors):
        return qv.Exact(inputs["input"].real)

def gated(case, input):
    return input
"""


def test_a_function_never_meets_an_optional_input_that_it_does_not_know(cli):
    cli.write("mine.py", GATED)
    cli.write(
        "s.yaml",
        "tests: [{name: t, op: gated, shape: [40], dtype: f32, matrix: {with_gate: [false, true]}}]",
    )
    _, report = cli.json("run", "s.yaml", "--plugin", "mine.py", "--target", "mine.py")
    assert [case["status"] for case in report["cases"]] == ["passed", "unsupported"]


def test_a_data_type_takes_one_record(cli):
    shutil.copytree(ROOT / "qvalidate", cli.folder / "qvalidate")
    types = cli.folder / "qvalidate/numerics/dtypes.py"
    records = (
        'DType("e3m4", Format("float8_e3m4", 8))\n'
        'DType("q7", Format("uint8", 7), quantized=True)\nBOOL = '
    )
    types.write_text(types.read_text().replace("BOOL = ", records))
    cli.write(
        "s.yaml",
        """
        defaults: {shape: [9, 40], matrix: {dtype: [e3m4, q7]}}
        tests:
          - {name: add, op: add}
          - {name: tanh, op: activation, function: elu}
          - {name: dense, op: fully_connected, units: 20}
          - {name: pad, op: pad, paddings: [[1, 1], [2, 0]], value: 0.5}
        """,
    )
    outcome = cli("run", "s.yaml", "--strict")
    assert (outcome.code, "8 passed" in outcome.out) == (0, True), outcome.out
    _, report = cli.json("run", "s.yaml", "--filter", "dense", "--inject", "bias_dropped")
    assert [case["status"] for case in report["cases"]] == ["failed"] * 2
