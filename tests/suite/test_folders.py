from pathlib import Path

import pytest

from qvalidate.records.errors import InputError
from qvalidate.suite.config import load_config
from qvalidate.suite.load import load_suites

SUITE = "tests: [{name: t, op: neg, shape: [9], dtype: f32}]"
OTHERS = {
    "suites: [.]\nseeds: 2": "pass it with --config",
    "- {when: {op: neg}, reason: text}": "pass them with --known-failures",
    "# none yet": "the file is empty",
}


def ids(*paths):
    return [spec.id for spec in load_suites(paths)]


@pytest.mark.parametrize("text", OTHERS)
def test_a_file_of_another_kind_is_passed_over_unless_it_is_named(cli, text):
    cli.write("s.yaml", SUITE)
    other = cli.write("other.yaml", text)
    assert ids(cli.folder) == ["s/t"]
    with pytest.raises(InputError, match=OTHERS[text]):
        ids(cli.folder, other)


@pytest.mark.parametrize("text", ["", "test: []", f"seeds: 2\n{SUITE}", "- {name: t}", "["])
def test_a_damaged_suite_is_never_passed_over(cli, text):
    cli.write("s.yaml", SUITE)
    cli.write("other.yaml", text)
    with pytest.raises(InputError, match=r"other\.yaml:"):
        ids(cli.folder)


def test_links_are_followed_once(cli):
    cli.write("elsewhere/a.yaml", SUITE)
    suites = cli.write("suites/b.yaml", SUITE).parent
    (suites / "linked").symlink_to("../elsewhere")
    (suites / "itself").symlink_to(".")
    assert ids(suites) == ["b/t", "a/t"]
    (suites / "loop.yaml").symlink_to("loop.yaml")
    with pytest.raises(InputError, match=r"loop\.yaml:1: cannot read"):
        ids(suites)


def test_keys_whose_items_are_commented_out(cli):
    text = "defaults:\ntests:\n- {name: t, op: neg, shape: [9], dtype: f32, exclude: , matrix: }"
    assert ids(cli.write("s.yaml", text)) == ["s/t"]
    assert load_config(cli.write("c.yaml", "targets:\nstrict:\nseeds: 2")).seeds == 2


def test_configs_as_people_type_them(cli):
    config = load_config(cli.write("c.yaml", "targets: [a, b]\nplugins: p.py\njson: ~/r.json"))
    assert (config.target, config.plugin) == (("a", "b"), (cli.folder / "p.py",))
    assert config.json_file == Path.home() / "r.json"
    with pytest.raises(InputError, match="'timeout'; choose from target, exec, jobs"):
        load_config(cli.write("c.yaml", "targets: {b: {exec: x, timeout: 3}}"))
