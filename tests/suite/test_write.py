import pytest

from qvalidate.suite.load import load_suites
from qvalidate.suite.write import COMMENT, dump_suite, fields_of
from tests.support import shipped, solved, spec


def test_shipped_cases_come_back_the_same(cli):
    originals = shipped()[::23]
    trials = [solved(case)[0] for case in originals]
    tests = [{"name": i, **fields_of(t.spec, t.tensors)} for i, t in enumerate(trials)]
    copies = load_suites([cli.write("s.yaml", dump_suite(tests))])
    for trial, copy in zip(trials, copies, strict=True):
        again = solved(copy)[0]
        assert (copy.op, copy.layout, again.tensors) == (
            trial.spec.op,
            trial.spec.layout,
            trial.tensors,
        )
        assert repr(copy.fills) == repr(trial.spec.fills)  # in which NaN equals NaN


def test_defaults_are_left_out():
    fields = {"op": "activation", "shape": [3], "dtype": "f32", "function": "leaky_relu"}
    assert fields_of(spec(**fields, a=0.1, layout="nhwc")) == fields
    assert fields_of(spec(**fields, a=0)) == fields | {"a": 0}


@pytest.mark.parametrize("name", ["1e3", "a: b # c", "two\nlines", "null", "é\x1b", "x y " * 40])
def test_any_name_stays_text(cli, name):
    test = {COMMENT: name, "name": name, "op": "add", "shape": [1], "dtype": "u8"}
    (case,) = load_suites([cli.write("s.yaml", dump_suite([test], heading=name, name=name))])
    assert (case.origin.suite, case.origin.test) == (name, name)
