"""Damaged files of every kind that qvalidate reads give a result or a clear error."""

import copy
import json
import os
import random
from contextlib import suppress

import numpy as np
import pytest
import yaml

from qvalidate.records.errors import InputError
from qvalidate.records.run import Identity, KnownTally, Shard
from qvalidate.report.journal import earlier_run, journaling
from qvalidate.report.json_file import write_json
from qvalidate.suite.config import load_config
from qvalidate.suite.known import load_known
from qvalidate.suite.load import load_suites
from tests.report.support import entry, invoke, run_of
from tests.support import run_case

ROUNDS = int(os.environ.get("QVALIDATE_FUZZ_ROUNDS", "150"))
ODD_VALUES = [
    None, True, 0, -1, 1, 2, 0.5, 2**31, 2**63, 10**30, 1e308, -1e308, 5e-324, float("nan"), float("inf"),
    "", " ", "x", "1/0", "auto", "same", "input", "f16", "\0", "é²", "x" * 300, "..", "/",
    [], [[]], [None], [0], [1, 2], ["x"], [{}], {}, {"any": []}, {"any": [{}]}, {"input": None}, {"": 1},
]  # fmt: skip
SUITE = """
name: s
include: []
defaults: {filters: 2, layout: nhwc}
datasets:
  small: [{shape: [1, 5, 4, 2], kernel: 3, padding: [1, 0], activation: {function: bounded_relu, a: 6}}]
tests:
  - name: conv
    op: conv2d
    dataset: [small]
    matrix: {dtype: [qasymm8, f16], window: [{stride: 1}, {stride: [1, 2], dilation: 1}]}
    exclude: [{stride: {any: [1]}, dtype: f16}]
    quantization: {input: {scale: 2/255, offset: 10}, output: auto}
    fill: {input: {uniform: [0, 50]}, weights: {normal: [5, 2]}, bias: {values: [1, 2]}}
    tolerance: [{when: {target: a}, abs: 1, outliers: 0.1, outlier_max: 2}, {rounding: double}]
  - {name: pad, op: pad, shape: {input: [3]}, dtype: {input: u8}, paddings: [[1, 2]], value: 1, tier: nightly}
"""
CONFIG = """
suites: [suites]
seeds: 3
timeout: 1.5
targets: {model: builtin, board: {exec: ./kernels, jobs: 1}}
known_failures: known.yaml
"""
KNOWN = """
- {when: {op: pad, dtype: {any: [u8, f16]}, shape: [3]}, reason: text, cause: pad_with_zero@tail}
- {when: {target: board, stride: 2}, reason: text, status: timeout, flaky: true}
"""


def damaged_bytes(data, dice):
    at = dice.randrange(len(data))
    noise = bytes([dice.choice([*b"[]{}:,-&*!'\"\n\t#0e", dice.randrange(256)])])
    cut = at + dice.choice([0, 1, 1, 1, 8, len(data)])
    return data[:at] + noise * dice.randrange(2) + data[cut:]


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def damaged_value(value, dice):
    value = copy.deepcopy(value)
    places = list(slots(value))
    (holder, key), (other, other_key) = dice.choice(places), dice.choice(places)
    if (roll := dice.random()) < 0.15:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(other[other_key] if roll < 0.3 else dice.choice(ODD_VALUES))
    return value


def versions(data, load, dump):
    """Of a file, with its bytes damaged, or more often one of its values."""
    dice, value = random.Random(0), load(data)
    for number in range(ROUNDS):
        yield dump(damaged_value(value, dice)).encode() if number % 3 else damaged_bytes(data, dice)


def run_first_case(path):
    for case in load_suites([path])[:1]:
        if case.work < 1e6:
            assert (result := run_case(case)).status != "crashed", result.message


@pytest.mark.parametrize(
    ("text", "read"),
    [(SUITE, run_first_case), (CONFIG, load_config), (KNOWN, load_known)],
    ids=["suite", "config", "known failures"],
)
def test_yaml(cli, text, read):
    read(path := cli.write("file.yaml", text))
    refusals = []
    for data in versions(
        text.encode(), yaml.safe_load, lambda v: yaml.dump(v, Dumper=yaml.CDumper)
    ):
        path.write_bytes(data)
        try:
            read(path)
        except InputError as error:
            refusals.append(error.args[0])
    assert 0 < len(refusals) < ROUNDS
    assert all(refusal.startswith(f"{path}:") for refusal in refusals)


def saved_run():
    entries = entry("s/t/a", "failed"), entry("s/t/b")
    identity, known = (
        Identity("1", "s", 0, 1, "t", "k", "p"),
        [KnownTally("k.yaml:1", "r", False, 1)],
    )
    return run_of(*entries, identity=identity, known=known, shard=Shard(1, 1), ranks=[0, 1])


def test_json_report(tmp_path):
    write_json(good := tmp_path / "good.json", saved_run())
    path, codes = tmp_path / "bad.json", set()
    reports = [f"--{kind}={os.devnull}" for kind in ("json", "junit", "markdown", "html")]
    for number, data in enumerate(versions(good.read_bytes(), json.loads, json.dumps)):
        path.write_bytes(data)
        compared = ["--baseline", good] * (number % 5 == 0)
        outcome = invoke("report", path, reports[number % 4], *compared)
        assert outcome.out or "shard" in outcome.err or str(path) in outcome.err
        codes.add(outcome.code)
    assert {1, 2} <= codes


def test_journal(tmp_path):
    with journaling(journal := tmp_path / "r.json.journal", saved_run()):
        pass
    resumed = set()
    for data in versions(
        journal.read_bytes(),
        lambda data: list(map(json.loads, data.splitlines())),
        lambda lines: "\n".join(map(json.dumps, lines)),
    ):
        journal.write_bytes(data)
        with suppress(InputError):
            resumed.add(len(earlier_run(tmp_path / "r.json").entries))
    assert {1, 2} <= resumed <= {0, 1, 2}


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize(
    ("field", "name", "save"),
    [
        ("data: x.npz", "x.npz", lambda path, array: np.savez(path, input=array)),
        ("data: x.npz", "x.npz", lambda path, array: np.savez_compressed(path, input=array)),
        ("fill: {file: x.npy}", "x.npy", np.save),
    ],
    ids=["npz", "compressed npz", "npy"],
)
def test_arrays(cli, field, name, save):
    suite = cli.write("s.yaml", f"tests: [{{name: t, op: neg, shape: [4], dtype: f32, {field}}}]")
    save(path := cli.folder / name, np.arange(4, dtype=np.float32))
    data, dice, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(ROUNDS):
        path.write_bytes(damaged_bytes(data, dice))
        try:
            run_first_case(suite)
        except InputError:
            refused += 1
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize(
    "damage", [{"worst": []}, {"compared": 0}, {"dtype": "x"}, {"map": ["x"]}, {"map": []}], ids=str
)
def test_evidence_that_cannot_be_shown(tmp_path, damage):
    write_json(path := tmp_path / "r.json", saved_run())
    report = json.loads(path.read_text())
    report["cases"][0]["evidence"][0] |= damage
    path.write_text(json.dumps(report))
    assert "is malformed" in invoke("report", path).err
