import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import yaml

from qvalidate.export.folder import export
from qvalidate.records.errors import InputError
from qvalidate.suite.load import load_suites
from tests.support import ROOT, needs, run_case, session, spec

CONV = {"op": "conv2d", "shape": [2, 7, 9, 3], "kernel": [3, 2], "filters": 5, "padding": "same", "dtype": "qasymm8"}  # fmt: skip
DUMP = """
#include <stdio.h>
#include "cases.h"
int main(void) {
    for (const qvb_case *c = qvb_cases; c < qvb_cases + QVB_CASE_COUNT; c++) {
        fputs(c->id, stdout);
        for (const qvb_value *v = c->values; v->name; v++) fwrite(v->data, 1, v->bytes, stdout);
    }
}
"""


def exported(folder, *cases, seed=0):
    """[(name, values)]"""
    export(cases, range(seed, seed + 1), ["recorded"], folder, lambda: None)
    names = [entry["name"] for entry in json.loads((folder / "manifest.json").read_text())["cases"]]
    return [(name, dict(np.load(folder / "cases" / f"{name}.npz"))) for name in names]


def verdict(folder, case, seed=0):
    session.cache_clear()  # a target reads the manifest once
    entry = run_case(case, seed, f"recorded:{folder}")
    return f"{entry.status.value} {entry.message}".strip()


def run_c(folder, source):
    needs(shutil.which("cc"), "a C compiler")
    (folder / "main.c").write_text(source)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *strict, "main.c", "-o", "main"], cwd=folder, check=True)
    return subprocess.run(["./main"], cwd=folder, check=True, capture_output=True).stdout


def test_round_trip_through_a_compiled_program(cli):
    matrix = {"stride": [1, 2], "activation": ["none", "relu", "tanh"], "bias": [True, False]}
    test = {"name": "t", **CONV, "rounding": "double", "matrix": matrix}
    cli.write("s.yaml", yaml.dump({"tests": [test]}))
    made = cli("export", "s.yaml", "--out", "a board", "--seed", "random", "--seeds", 2)
    judge = [*shlex.split(made.out.splitlines()[-1])[1:], "--jobs", 1]
    assert "no answers yet" in cli(*judge).err

    source = (ROOT / "examples/board/main.c").read_text()
    run_c(cli.folder / "a board", source)
    outcome, run = cli.json(*judge)
    assert (outcome.code, run["summary"]["passed"], run["summary"]["unsupported"]) == (0, 16, 8)

    run_c(cli.folder / "a board", source.replace("value = input_offset;", "value = 0;"))
    outcome, run = cli.json(*judge)
    assert (outcome.code, run["summary"]["failed"]) == (1, 16)


def test_c_arrays_hold_the_same_bytes_whatever_a_test_is_called(tmp_path):
    names = ['*/ #error "x" /*', "1 ??/ é\\", "../../up", "日本"]
    special = {
        "op": "activation",
        "function": "linear",
        "a": 0.1,
        "shape": [40],
        "fill": "boundary",
    }
    tests = [
        {"name": names[0], **special, "dtype": "f32"},
        {"name": names[1], **special, "matrix": {"dtype": ["f16", "bf16", "qsymm16"]}},
        {"name": names[2], "op": "pad", "shape": [30], "paddings": [[1, 1]], "fill": "boundary", "matrix": {"dtype": ["s32", "u32"]}},
        {"name": names[3], "op": "laplacian_pyramid", "shape": [20, 21], "levels": 2, "border": "undefined", "dtype": "u8"},
        {"name": "n", "op": "pad", "shape": [30], "paddings": [[1, 1]], "dtype": "f32", "fill": "special", "value": -np.inf},
    ]  # fmt: skip
    (tmp_path / "9.yaml").write_text(yaml.dump({"tests": tests}))
    cases = load_suites([tmp_path / "9.yaml"])
    wanted = b""
    for case, (name, values) in zip(cases, exported(tmp_path / "out", *cases), strict=True):
        assert re.fullmatch(r"[a-z][a-z0-9_]{,62}", name)
        wanted += case.id.encode()
        for array in values.values():
            wanted += f"{array}\0".encode() if array.dtype.kind == "U" else array.tobytes()
    assert run_c(tmp_path / "out", DUMP) == wanted


@pytest.mark.parametrize("form", ["bin", "npy", "npz"])
@pytest.mark.parametrize(
    "fields",
    [
        CONV | {"layout": "nchw"},
        CONV | {"dtype": "bf16"},
        {"op": "activation", "function": "abs", "shape": [33], "dtype": "f16", "in_place": True},
        {"op": "laplacian_pyramid", "shape": [20, 21], "levels": 2, "dtype": "u8"},
    ],
)
def test_every_form_of_answer(tmp_path, fields, form):
    case = spec(**fields)
    ((name, values),) = exported(tmp_path, case)
    answers = {output: values[f"expected_{output}"] for output in case.op.outputs}
    if case.layout == "nchw":
        assert (values["input"].shape, answers["output"].shape) == ((2, 3, 7, 9), (2, 5, 7, 9))
    if form == "npz":
        np.savez(tmp_path / f"results/{name}.npz", **answers)
    for output, array in answers.items():
        file = tmp_path / f"results/{name}.{output}.{form}"
        if form != "npz":
            array.tofile(file) if form == "bin" else np.save(file, array)
    assert verdict(tmp_path, case) == "passed"


def test_only_a_whole_answer_to_the_same_question_passes(tmp_path):
    case = spec(**CONV)
    ((name, values),) = exported(tmp_path, case)
    stem, right = f"{tmp_path}/results/{name}", values["expected_output"]

    shutil.copy(tmp_path / f"cases/{name}.npz", f"{stem}.npz")
    assert verdict(tmp_path, case).startswith("crashed no answer")
    right.ravel()[:-1].tofile(f"{stem}.output.bin")
    assert "holds 629 bytes, not 630" in verdict(tmp_path, case)
    right.tofile(f"{stem}.output.bin")
    assert verdict(tmp_path, case) == verdict(tmp_path, spec(**CONV, tolerance="exact")) == "passed"

    assert "made with --seed 0" in verdict(tmp_path, case, seed=1)
    for edit in (
        {"fill": "boundary"},
        {"layout": "nchw"},
        {"quantization": {"output": {"scale": 1}}},
    ):
        assert re.match("failed refused.*has changed", verdict(tmp_path, spec(**CONV | edit)))
    assert "was not exported" in verdict(tmp_path, spec(**CONV, name="new"))

    exported(tmp_path, case, seed=1)
    assert verdict(tmp_path, case, seed=1).startswith("crashed no answer")
    assert "older than the last export" in verdict(tmp_path, case)
    (tmp_path / f"results/{name}.npz").unlink()
    right.tofile(f"{stem}.output.bin")
    assert verdict(tmp_path, case) == "passed"

    np.save(f"{stem}.output.npy", right)
    assert "several answers" in verdict(tmp_path, case)
    (tmp_path / f"results/{name}.npz").write_bytes(b"PK")
    assert verdict(tmp_path, case).startswith("failed cannot read")


@pytest.mark.parametrize("name", ["manifest.json", "cases.h", "results"])
def test_a_users_file_is_kept(tmp_path, name):
    (tmp_path / name).write_text('{"format": 1}')
    with pytest.raises(InputError, match=name):
        exported(tmp_path, spec(**CONV))
    assert (tmp_path / name).read_text() == '{"format": 1}'
