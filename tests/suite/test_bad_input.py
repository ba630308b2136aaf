import numpy as np
import pytest

from qvalidate.records.errors import InputError
from qvalidate.suite import expand
from qvalidate.suite.load import load_suites

GOOD = {"op": "conv2d", "shape": "[1, 5, 5, 2]", "dtype": "qasymm8", "kernel": 3, "filters": 2}


def problems(cli, text):
    with pytest.raises(InputError) as refusal:
        load_suites([cli.write("s.yaml", text)])
    return [problem.removeprefix(f"{cli.folder}/") for problem in refusal.value.args]


def with_line(line):
    """A good test, but for its third line."""
    others = "".join(f"    {k}: {v}\n" for k, v in GOOD.items() if not line.startswith(f"{k}:"))
    return f"tests:\n  - name: t\n    {line}\n{others}"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("shape: 1x5x5x2", "did you mean [1, 5, 5, 2]"),
        ("kernel: 3x3", "did you mean [3, 3]"),
        ("dtype: [f16, f32]", "a sweep only under `matrix`"),
        ("filters: [2, 4]", "a sweep only under `matrix`"),
        ("exclude: {dtype: [f16, f32]}", "{any: [...]}"),
        ("activation: relu6", "did you mean 'bounded_relu'"),
        ("tolerance: {atol: 1}", "did you mean 'abs'"),
        ("tolerance: {when: {target: a}, exact}", "did you mean 'abs: 0'"),
        ("target: litert", "on the command line or in a config"),
        ("strde: 2", "did you mean 'stride'"),
        ("units: 2", "unknown parameter of conv2d 'units'"),
        ("op: conv2", "did you mean 'conv2d'"),
        ("dtype: qasym8", "did you mean 'qasymm8'"),
        ("dtype: float32", "did you mean 'f32'"),
        ("dtype: int4", "did you mean 'qsymm4' or"),
        ("dtype: fp8", "did you mean 'f8_e4m3' or"),
        ("alignment: 3", "should be 1, 2, 4"),
        ("dynamic: {dtype: qasymm8, block: row, scale_dtype: f8_e8m0}", "a power of two"),
        ("dtype: u8", "cannot be u8"),
        ("dtype: {input: qasymm8, weight: qsymm8}", "did you mean 'weights'"),
        ("activation: rellu", "did you mean 'relu'"),
        ("rounding: doubel", "did you mean 'double'"),
        ("dataset: nowhere", "unknown dataset"),
        ("name: again", "duplicate key 'name'"),
        ("quantization: {scale: 1, offset: 256}", "outside the type"),
        ("quantization: {scale: 0}", "must be positive"),
        ("quantization: {scale: -1e-3}", "must be positive"),
        ("quantization: {scale: 1/0}", "not a number"),
        ("quantization: {scale: .nan}", "finite"),
        ("quantization: {scale: true}", "not true or false"),
        ("quantization: {scale: [1, 2]}", "takes one scale"),
        ("quantization: {scale: 1, ofset: 2}", "did you mean 'offset'"),
        ("fill: {input: {uniform: [0, 256]}}", "outside the type"),
        ("fill: {uniform: [5, 1]}", "lower end first"),
        ("fill: {constant: 0.5}", "stored values"),
        ("fill: exhaustve", "did you mean 'exhaustive'"),
        ("fill: {file: none.npy}", "no such file"),
        ("data: none.npz", "no such file"),
        ("shape: [1, 2, 2, 2]", "does not fit"),
        ("shape: [1, 0, 5, 2]", "greater than or equal to 1"),
        ("shape: [5, 5]", "rank 4"),
        ("shape: [1, 100000, 100000, 1000]", "cannot fit in memory"),
        ("groups: 3", "must divide"),
        ("stride: [1, 2, 3]", "[h, w]"),
        ("padding: -1", "whole number from 0"),
        ("in_place: true", "input's shape"),
        ("tolerance: {abs: -1}", "greater than or equal to 0"),
        ("tolerance: {asb: 1}", "did you mean 'abs'"),
        ("tolerance: 1", "a rule such as"),
        ("tolerance: {when: {dtyp: f16}, abs: 1}", "did you mean 'dtype'"),
        ("tolerance: {when: {function: rellu}, abs: 1}", "did you mean 'relu'"),
        ("exclude: [{op: cnv2d}]", "did you mean 'conv2d'"),
        ("matrix: {strde: [1, 2]}", "did you mean 'stride'"),
        ("matrix: {stride: []}", "no values"),
        ("matrix: {stride: [1], a: [{stride: 2}]}", "set by two axes"),
        ("layout: !!python/object/apply:os.getcwd []", "not supported"),
    ],
)
def test_one_bad_line(cli, line, words):
    (problem,) = problems(cli, with_line(line))
    assert problem.startswith("s.yaml:3: ")
    assert words in problem


def test_every_error_comes_at_once_before_anything_runs(cli):
    text = (
        with_line("strde: 2")
        + "    quantization: {scale: 1, offset: -1}\n    fill: {constant: 300}\n"
    )
    cli.write("s.yaml", text + "  - {name: u, op: relu}\n")
    outcome = cli("run", "s.yaml")
    assert (outcome.code, outcome.out) == (2, "")
    lines = {line.split(":")[2] for line in outcome.err.splitlines()}
    assert lines == {"3", "9", "10", "11"}


def test_a_bad_test_with_many_cases_is_not_expanded_whole(cli, monkeypatch):
    built = []
    monkeypatch.setattr(expand.Test, "_spec", lambda *_: built.append(None))
    sweep = list(range(1, 301))
    text = with_line("dtype: f33") + f"    matrix: {{stride: {sweep}, padding: {sweep}}}\n"
    assert "did you mean 'f32'" in problems(cli, text)[0]
    assert len(built) < 10_000


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"input": np.zeros((1, 5, 5, 3), np.uint8)}, "has shape [1, 5, 5, 3]"),
        ({"input": np.full((1, 5, 5, 2), -1, np.int8)}, "cannot hold exactly"),
        ({"inputs": np.zeros(1)}, "did you mean 'input'"),
        ({"input": np.array([Bomb()])}, "not plain NumPy data"),
    ],
)
def test_data_that_does_not_fit(cli, arrays, words):
    np.savez(cli.folder / "x.npz", **arrays)
    assert words in problems(cli, with_line("data: x.npz"))[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "a suite is a mapping"),
        ("tests: [", "not valid YAML"),
        ("tests:\n\t- name: t", "not tabs"),
        ("tests:\n  - name: t\n\top: neg", ":3: this line is indented with a tab"),
        ("Try this:\n```yaml\ntests: []\n```\n", ":2: this line is a Markdown fence"),
        (b"name: caf\xe9\n", "not UTF-8"),
        ("name: a\ntests:\xa0[]\n", "line 2 holds a no-break space"),
        ("test: []", "did you mean 'tests'"),
        ("tests: []\n---\ntests: []", "one document"),
        ("include: [s.yaml]", "include cycle"),
        ("tests: &a [*a]", "no anchor"),
        ("tests: " + "[" * 40 + "]" * 40, "levels deep"),
        ("tests: " + "[" * 100_000, "nest"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "aliases expand",
        ),
        (
            with_line(
                f"matrix: {{stride: {list(range(1, 1002))}, groups: {list(range(1, 1002))}}}"
            ),
            "the limit is 1,000,000",
        ),
        (with_line("exclude: [{kernel: 3}]"), "no cases"),
        (with_line("tier: nightly") + "  - name: t\n", "duplicate test"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files(cli, text, words):
    (problem,) = problems(cli, text)
    assert words in problem
