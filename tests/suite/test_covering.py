"""A test's `cover`, and the traits behind it."""

import re
import subprocess
from itertools import combinations, product

import pytest

from qvalidate.explore.fuzz.draw import random_case
from qvalidate.ops import OPERATORS
from qvalidate.records.errors import InputError
from qvalidate.suite import covered
from qvalidate.suite.build import spec_of
from qvalidate.suite.filtering import Wanted
from qvalidate.suite.load import load_suites
from qvalidate.suite.traits.draw import values_in
from qvalidate.suite.traits.experience import Lessons
from tests.support import ENVIRONMENT, QVALIDATE, ROOT, run_case, spec, specs

CONV = {
    "dtype": ["qasymm8", "f32"],
    "kernel": [1, 3],
    "stride": "all",
    "padding": "all",
    "first_axis": [1, "few"],
    "layout": "all",
    "others": "usual",
}
SUITE = """
tests:
  - {name: rows, matrix: {op: [softmax, pad]}, cover: once}
  - {name: layers, op: conv2d, cover: {others: once, dtype: [qasymm8], long_axis: usual}}
"""


def test_few_cases_hold_every_pair():
    cases = specs({"name": "t", "op": "conv2d", "cover": CONV})
    held = {pair for case in cases for pair in combinations(sorted(values_in(case).items()), 2)}
    values = {
        "dtype": ["qasymm8", "f32"],
        "kernel": ["1", "3"],
        "stride": ["1", "2", "3", "more", "tall", "wide"],
        "padding": ["after", "before", "by_axis", "by_side", "even", "none", "same"],
        "first_axis": ["1", "few"],
        "layout": ["nhwc", "nchw"],
    }
    for a, b in combinations(sorted(values), 2):
        assert {((a, x), (b, y)) for x, y in product(values[a], values[b])} <= held
    assert len(cases) < 1.3 * len(values["stride"]) * len(values["padding"])
    assert {case.op.dilation for case in cases} == {(1, 1)}
    assert {case.tensors["input"].type.name for case in cases} == {"qasymm8", "f32"}


def test_stated_fields_pin_their_traits_and_exclusions_hold():
    test = {
        "name": "t",
        "op": "softmax",
        "dtype": "f16",
        "beta": 2,
        "cover": {"long_axis": "usual"},
    }
    cases = specs(test | {"exclude": [{"log": True, "traits": {"axis": "first"}}]})
    assert {(case.tensors["input"].type.name, case.op.beta) for case in cases} == {("f16", 2)}
    held = {(case.op.log, values_in(case)["axis"]) for case in cases}
    assert held == set(product((False, True), ("first", "middle", "last"))) - {(True, "first")}
    (only,) = specs(
        {"name": "t", "op": "neg", "shape": [3], "dtype": "f32", "cover": {"others": "usual"}}
    )
    assert only.id == "s/t"


@pytest.mark.parametrize(
    ("fields", "traits"),
    [
        (
            {"op": "sub", "shape": {"input": [1], "other": [3, 300]}, "dtype": "s16"},
            {"broadcast": "input_scalar", "last_axis": "past_256", "first_axis": "few"},
        ),
        (
            {"op": "matmul", "shape": {"input": [2, 9, 16], "other": [16, 70]}, "dtype": "f32"},
            {"operand_length": "past_64", "last_axis": "vectors", "inner_axis": "several"},
        ),
        (
            {"op": "pool2d", "shape": [1, 7, 7, 3], "kernel": 7, "function": "avg"}
            | {"dtype": "qasymm8", "padding": "same", "fill": {"uniform": [0, 9]}}
            | {"quantization": {"input": {"scale": 0.4}, "output": {"scale": 0.1}}},
            {"kernel": "whole", "padding": "same", "scales": "above_one", "offsets": "zero"}
            | {"values": "negative"},
        ),
    ],
)
def test_traits_are_read_from_a_case_that_someone_wrote(fields, traits):
    assert values_in(spec(**fields)).items() >= traits.items()


def test_ids_are_the_same_in_every_process_and_whatever_is_beside_them(cli):
    path = cli.write("s.yaml", SUITE)
    ids = [case.id for case in load_suites([path])]
    command = [*QVALIDATE, "list", "cases", path, "--filter", "layers/"]
    listed = subprocess.run(command, env=ENVIRONMENT | {"PYTHONHASHSEED": "7"}, capture_output=True)
    assert listed.stdout.decode().split() == [id for id in ids if "/layers/" in id] != []
    many = (
        f"tests:\n- name: t\n  cover: {{others: usual}}\n  matrix: {{op: {list(OPERATORS)[:16]}}}"
    )
    path = cli.write("many.yaml", many)
    assert load_suites([path], jobs=2) == load_suites([path])


@pytest.mark.parametrize(
    ("pattern", "made"),
    [
        ("softmax", {"softmax"}),
        ("^s/layers/shape=1x", {"conv2d"}),
        ("rows/.*beta=|stride=2", {"softmax", "conv2d"}),
        ("scales=huge", {"softmax", "pad", "conv2d"}),
        ("x?softmax", {"softmax"}),
        ("(?i)SOFTMAX", {"softmax", "pad", "conv2d"}),
        ("mode=refl[e]ct", {"pad"}),
        ("^rows", set()),
    ],
)
def test_a_filter_makes_only_the_coverings_that_it_can_match(cli, pattern, made):
    path, regex = cli.write("s.yaml", SUITE), re.compile(pattern)
    some = load_suites([path], Wanted(pattern=regex))
    assert {case.op.name for case in some} == made
    matching = [case.id for case in load_suites([path]) if regex.search(case.id)]
    assert [case.id for case in some if regex.search(case.id)] == matching


@pytest.mark.parametrize("name", OPERATORS)
def test_every_word_of_an_id_is_foreseen(name):
    """Or a filter would drop cases that it matches."""
    cover = {"others": "once", "dtype": {"once": [t.name for t in OPERATORS[name].input_types[:6]]}}
    cases = specs({"name": "t", "op": name, "cover": cover | {"long_axis": "usual"}})
    words = {word for case in cases for word in re.findall("[a-z_]{2,}", case.id)}
    assert {word for word in words if word not in covered.vocabulary(OPERATORS[name])} == set()


def test_a_plugin_is_covered_from_its_definition(cli):
    cli.write("s.yaml", "tests: [{name: t, op: softsign, cover: once}]")
    outcome = cli("list", "cases", "s.yaml", "--plugin", ROOT / "examples/softsign.py")
    assert (outcome.code, "70001" in outcome.out, "dtype=bf16" in outcome.out) == (0, True, True)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ("cover: every", "expected all, once, or a mapping"),
        ("cover: {bata: all}", "unknown trait 'bata'; did you mean 'beta'?"),
        ("cover: {axis: [last, frist], others: usual}", "did you mean 'first'?"),
        ("cover: {dtype: [f23]}", "unknown value of dtype 'f23'"),
        ("cover: {axis: {but: [last]}}", "expected all, once, usual"),
        ("cover: {axis: []}", "expected a trait's values"),
        ("cover: {others: [last]}", "`others` is all, once or usual"),
        ("cover: all, dtype: u8", "softmax's input cannot be u8"),
        ("cover: all, beta: x", "no case of softmax is possible: beta"),
        ("cover: all, filters: 3", "unknown parameter of softmax 'filters'"),
        ("cover: once, exclude: {traits: {axes_: 1}}", "unknown trait 'axes_'"),
    ],
)
def test_bad_input(cli, fields, words):
    with pytest.raises(InputError) as error:
        load_suites([cli.write("s.yaml", f"tests:\n- {{name: t, op: softmax, {fields}}}")])
    assert any("s.yaml:2: " in line and words in line for line in error.value.args), error.value


def test_known_failures_can_name_traits(cli):
    cli.write(
        "s.yaml", "tests: [{name: t, op: pad, cover: {dtype: all, mode: all, others: usual}}]"
    )
    options = (
        "run",
        "s.yaml",
        "--inject",
        "pad_with_zero",
        "--known-failures",
        "k.yaml",
        "--jobs",
        1,
    )
    for types, code in (("qasymm8, qasymm8_signed, qasymm16", 0), ("qasymm8", 1)):
        cli.write("k.yaml", f"[{{when: {{traits: {{dtype: [{types}]}}}}, reason: r}}]")
        assert cli(*options).code == code


def test_drawn_fields_spell_the_case_that_was_drawn():
    for name in ("conv2d", "select", "attention", "slice"):
        for seed in "abcde":
            fields, case, traits = random_case(OPERATORS[name], "t", seed, Lessons())
            again = spec_of(fields)
            assert (again.op, again.tensors, again.fills) == (case.op, case.tensors, case.fills)
            assert values_in(again).items() >= traits.items()
            assert not run_case(again).status.is_failure
