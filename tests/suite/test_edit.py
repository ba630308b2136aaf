import difflib

import pytest

from qvalidate.suite.edit import CannotEdit, with_rules
from qvalidate.suite.load import load_suites
from qvalidate.suite.write import flow

NEW = {"when": {"target": "board", "dtype": "f16"}, "abs": 0.25}
SPELLED = "{when: {target: board, dtype: f16}, abs: 0.25}"
HEAD = "# né 𝄞 \u2028\ndefaults: {op: activation, function: relu, shape: [3], dtype: f16%s}\n"
OTHER = "\n  - name: b  # ünrelated"

# Each has a test `a`, which is edited, and a test `b`, which must keep its rules.
SUITES = {
    "absent": "tests:\n  - name: a  # why\n    shape: [4]  # é\n\n  # next" + OTHER,
    "absent, last": "tests:" + OTHER + "\n  - name: a\n    shape:\n    - 4",
    "absent, after a block scalar": "tests:\n  - name: >-\n      a\n" + OTHER,
    "absent, flow": "tests: [{name: b}, {name: a, shape: [4] , }]",
    "json": '"tests": [{"name": "b"},\n {"name":"a","tolerance":{"rel":0.1}}]',
    "scalar": "tests:\n  - name: a\n    tolerance:\texact  # why" + OTHER,
    "scalar below": "tests:\n  - name: a\n    tolerance:  # why\n      exact" + OTHER,
    "first key": "tests:\n  - tolerance : exact\n    name: a" + OTHER,
    "flow mapping": "tests:\n  - name: a\n    tolerance: {rel: 0.1,  # é\n     abs: 1}" + OTHER,
    "block mapping": "tests:\n  - name: a\n    tolerance:\n     # why\n     rel: 0.1\n\n     when:\n       target: {any: [x, board]}"
    + OTHER,
    "flow list": "tests:\n  - name: a\n    tolerance: [ exact ]" + OTHER,
    "empty list": "tests:\n  - {name: a, tolerance: []}" + OTHER,
    "block list": "tests:\n  - name: a\n    tolerance:  # why\n      # this\n      - rel: 0.1"
    + OTHER,
    "unindented list": "tests:\n- name: b\n- name: a\n  tolerance:\n  - exact",
    "anchored mapping": "tests:\n  - name: a\n    tolerance: &t\n      rel: 0.1\n  - {name: b, tolerance: *t}",
    "anchored list": "tests:\n  - name: a\n    tolerance: &t\n      - rel: 0.1\n  - {name: b, tolerance: *t}",
    "anchored flow list": "tests:\n  - {name: a, tolerance: &t [exact]}\n  - {name: b, tolerance: *t}",
    "alias of a mapping": "tests:\n  - {name: b, tolerance: &t {rel: 0.1}}\n  - name: a\n    tolerance: *t",
    "alias in flow": "tests:\n  - {name: b, tolerance: &t {rel: 0.1}}\n  - {name: a, tolerance: *t}",
    "alias of a list": "tests:\n  - {name: b, tolerance: &t [{rel: 1e-3}]}\n  - {name: a, tolerance: *t }",
    "merged from": "tests:\n  - &t {name: b, tolerance: {rel: 0.1}}\n  - <<: *t\n    name: a",
    "merged into": "tests:\n  - &t\n    name: a\n  - {<<: *t, name: b}",
    "merged into, with a rule": "tests:\n  - &t {name: a, tolerance: exact}\n  - {<<: *t, name: b}",
    "aliased test": "x-a: &a\n  name: a\ntests:\n  - *a" + OTHER + "\n...",
}
FORMS = {
    "plain": lambda text: (text + "\n").encode(),
    "no final newline": str.encode,
    "crlf and bom": lambda text: ("\ufeff" + text + "\n").replace("\n", "\r\n").encode(),
    "utf-16-le": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).replace("\n", "\r\n").encode("utf-16-be"),
}


def rules(path):
    cases = {spec.origin.test: spec for spec in load_suites([path])}
    return {(n, t): str(s.rule([t], "output")) for n, s in cases.items() for t in ("board", "x")}


def edited(tmp_path, text, new=(NEW,)):
    (path := tmp_path / "s.yaml").write_text(text)
    return with_rules(path, {"a": new}).after


@pytest.mark.parametrize("default", ["", ", tolerance: [{ulp: 3}]"], ids=["bare", "defaults"])
@pytest.mark.parametrize("suite", SUITES)
def test_only_the_intended_rule_changes(tmp_path, suite, default):
    path = tmp_path / "s.yaml"
    for form in FORMS.values():
        path.write_bytes(original := form(HEAD % default + SUITES[suite]))
        before = rules(path)
        revision = with_rules(path, {"a": [NEW]})
        assert path.read_bytes() == original == revision.before.encode(revision.encoding)
        path.write_bytes(revision.data)
        assert rules(path) == before | {("a", "board"): "abs 0.25"}

        kept = iter(revision.after)
        lost = "*t" if suite == "alias of a list" else ""
        assert all(character in kept for character in revision.before.replace(lost, ""))
        assert revision.after.count("\r\n") in (0, revision.after.count("\n"))
        assert with_rules(path, {"a": [NEW]}).data == revision.data


def test_block_style_reads_well(tmp_path):
    before = "tests:\n  - name: a\n    tolerance:\n      # why\n      - exact  # so\n"
    lines = difflib.ndiff(before.splitlines(), edited(tmp_path, before).splitlines())
    assert list(lines)[2:5] == ["      tolerance:", f"+       - {SPELLED}", "        # why"]
    assert edited(tmp_path, "tests:\n- name: a\n  tolerance: exact  # so\n") == (
        f"tests:\n- name: a\n  tolerance:\n    - {SPELLED}\n    - exact  # so\n"
    )


def test_rule_of_the_same_scope_is_replaced_unless_another_overrules_it(tmp_path):
    old, suite = SPELLED.replace("0.25", "9"), "tests: [{name: a, tolerance: [%s]}]"
    apart, wide = "{when: {dtype: f32}, abs: 1}", "{when: {dtype: F16}, abs: 1}"
    assert edited(tmp_path, suite % f"{apart}, {old}") == suite % f"{apart}, {SPELLED}"
    assert edited(tmp_path, suite % f"{wide}, {old}") == suite % f"{SPELLED}, {wide}, {old}"


def test_many_rules_in_flow_style_get_a_line_each(tmp_path):
    new = [NEW, NEW, NEW]
    assert edited(tmp_path, "tests:\n- {name: a}", new).splitlines()[1:] == [
        "- {name: a, tolerance: [",
        *(f"     {SPELLED}{end}" for end in (",", ",", "]}")),
    ]


def test_two_tests_that_share_yaml_get_their_own_rules(tmp_path):
    (path := tmp_path / "s.yaml").write_text(HEAD % "" + SUITES["merged into, with a rule"])
    path.write_bytes(with_rules(path, {"a": [NEW], "b": [NEW | {"abs": 2}]}).data)
    assert list(rules(path).values()) == ["abs 0.25", "exact", "abs 2", "exact"]


def test_refuses_an_edit_that_would_reach_further(tmp_path):
    text = "tests:\n  - {name: a, tolerance: &t [exact]}\ndatasets: {rows: [{tolerance: *t}]}"
    with pytest.raises(CannotEdit, match="disturb"):
        edited(tmp_path, text)


@pytest.mark.parametrize(
    "name", ["exec:./k --x 'a, b'", "1e3", "true", "né: #1", "a:", 'q"\\', "𝄞\x85\x7f"]
)
def test_names_stay_text(tmp_path, name):
    (path := tmp_path / "s.yaml").write_text(HEAD % "" + "tests: [{name: a}]")
    path.write_bytes(with_rules(path, {"a": [{"when": {"target": name}, "abs": 1e-7}]}).data)
    assert load_suites([path])[0].rule([name], "output").abs == 1e-7


def test_flow_spells_numbers_briefly():
    assert flow({"a": [2.0, 1e-7, 0.13, True, None]}) == "{a: [2, 1e-07, 0.13, true, null]}"
