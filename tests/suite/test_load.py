import numpy as np
import pytest

from qvalidate.numerics.quantization import Quantization
from qvalidate.suite.load import load_suites

SUITE = """\
# Größe
defaults: {op: conv2d, filters: 4}
datasets:
  small:
    - &first {shape: [1, 9, 8, 3], kernel: 3, padding: 1}
    - {<<: *first, kernel: 5}
tests:
  - name: q
    dataset: small
    quantization: {scale: 2/255, zero_point: 010}
    tolerance: {rel: 1e-3}
    bias: no
    matrix:
      dtype: [QASYMM8, qasymm8_signed]
      stride: [1, 2, [1, 2], [2, 2]]
    exclude:
      - {kernel: [5, 5], stride: 2}
"""


def load(cli, text):
    return load_suites([cli.write("s.yaml", text)])


def test_rows_times_matrix_less_exclusions_and_repeats(cli):
    specs = load(cli, SUITE)
    assert len(specs) == 2 * 3 + 2 * 2
    assert specs[0].id == "s/q/shape=1x9x8x3,kernel=3,padding=1,dtype=qasymm8,stride=1"
    assert specs[0].tensors["weights"].quantization == Quantization(float(np.float32(2 / 255)), 10)
    assert (specs[0].tolerance[0].rel, specs[0].op.bias) == (0.001, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(cli, encoding):
    assert load(cli, SUITE.replace("\n", "\r\n").encode(encoding)) == load(cli, SUITE)


def test_each_level_replaces_the_one_below_whole(cli):
    (case,) = load(
        cli,
        """
        defaults: {op: conv2d, filters: 4, rounding: single, dtype: f32, fill: {other: special}}
        tests:
          - {name: t, op: add, shape: [3], fill: {input: boundary}, matrix: {shape: [[5]]}}
        """,
    )
    assert (case.op.name, case.tensors["input"].shape, list(case.fills)) == ("add", (5,), ["input"])


def test_included_rows_find_files_beside_their_own(cli):
    cli.write("lib/rows.yaml", "datasets: {rows: [{data: x.npz}]}")
    np.savez(cli.folder / "lib/x.npz", input=[1, 2, 3])
    text = "include: [lib/rows.yaml]\ntests: [{name: t, op: add, shape: [3], dtype: u8, matrix: {a: rows}}]"
    cli.write("s.yaml", text)
    (case,) = load_suites([cli.folder])
    assert case.data == cli.folder / "lib/x.npz"


def test_one_quantization_spares_the_bias_symmetric_offsets_and_fixed_outputs(cli):
    dense, logistic = load(
        cli,
        """
        defaults: {quantization: {scale: 0.5, offset: 3}, shape: [2, 2]}
        tests:
          - {name: a, op: fully_connected, units: 2, dtype: {input: qasymm8, weights: qsymm8_per_channel}}
          - {name: b, op: activation, function: logistic, dtype: qasymm8}
        """,
    )
    assert [(t.scale, t.offset) for t in dense.tensors.values()] == [
        (0.5, 3),
        ((0.5, 0.5), 0),
        (None, 0),
        (0.5, 3),
    ]
    assert logistic.tensors["output"].scale is None


@pytest.mark.parametrize(
    ("when", "matches"),
    [
        ("{stride: [2, 2]}", True),
        ("{stride: {any: [1, 3]}}", False),
        ("{dtype: QASYMM8, op: conv2d}", True),
        ("{dtype: qsymm8}", False),
        ("{padding: same}", True),
        ("{padding: [0, 1, 0, 1]}", True),
        ("{dilation: 1, layout: nhwc, suite: s, test: t, shape: [1, 8, 8, 1]}", True),
        ("{activation: relu}", True),
        ("{function: relu}", False),
        ("{target: litert, output: output}", True),
        ("{target: builtin}", False),
    ],
)
def test_first_matching_rule_applies(cli, when, matches):
    (case,) = load(
        cli,
        f"""
        tests:
          - {{name: t, op: conv2d, shape: [1, 8, 8, 1], kernel: 3, filters: 1, stride: 2, padding: same,
             activation: relu, dtype: {{input: qasymm8, weights: qsymm8}},
             tolerance: [{{when: {when}, abs: 1}}, {{abs: 2}}]}}
        """,
    )
    assert case.rule(["mine", "litert:reference", "litert"], "output").abs == (1 if matches else 2)
