import pytest

from qvalidate import plugin
from qvalidate.ops import OPERATORS
from qvalidate.records.errors import InputError
from qvalidate.suite.plugins import import_file
from tests.support import ROOT, run_case, spec

EXAMPLE, SUITE = ROOT / "examples/softsign.py", ROOT / "examples/softsign.yaml"
KERNEL = """
import numpy as np

def softsign(case, input):
    x, y = case.tensors["input"], case.tensors["output"]
    real = (input.astype(np.float32) - x.offset) * (x.scale or 1)
    result = real / (case.params["knee"] + abs(real))
    if y.scale:
        limits = np.iinfo(y.dtype)
        result = (np.rint(result / y.scale) + y.offset).clip(limits.min, limits.max)
    return result.astype(y.dtype)
"""


@pytest.fixture(params=["with a built-in kernel", "without"])
def ops(request, cli):
    source = EXAMPLE.read_text()
    return cli.write(
        "ops.py", source.partition("@qv.kernel")[0] if request.param == "without" else source
    )


def test_the_api_is_what_our_operators_use():
    assert issubclass(OPERATORS["exp"], plugin.Elementwise)
    assert issubclass(OPERATORS["tile"], plugin.Rearrangement)


def test_the_manual_shows_the_example_as_it_is():
    code = EXAMPLE.read_text().partition("\n\n")[2]
    assert code in (ROOT / "docs/reference/plugins.md").read_text()


def test_two_workers_judge_a_python_target(cli, ops):
    has_model = "@qv.kernel" in ops.read_text()
    good = cli.write("good.py", KERNEL)
    bad = cli.write("bad.py", KERNEL.replace("np.rint", "np.trunc"))
    targets = ["--target", "builtin"] * has_model + ["--target", good.name, "--target", bad.name]
    outcome, report = cli.json("run", SUITE, "--plugin", ops, "--jobs", 2, *targets)
    failed = [entry for entry in report["cases"] if entry["status"] != "passed"]
    assert (outcome.code, len(report["cases"]), len(failed)) == (1, 16 + 8 * has_model, 4)
    for entry in failed:
        assert (entry["status"], entry["target"]) == ("failed", "bad.py")
        assert "--plugin" in entry["reproduce"]
        assert [cause["fault"] for cause in entry["causes"]][:1] == ["truncation"]
    if not has_model:
        outcome = cli("run", SUITE, "--plugin", ops)
        assert outcome.code == 2
        assert "no built-in kernel for softsign" in outcome.out + outcome.err


def test_the_tools_take_the_example(cli):
    assert cli("audit", SUITE, "--plugin", EXAMPLE, "--jobs", 2).code == 0
    assert (
        cli("fuzz", "--op", "softsign", "--cases", 30, "--plugin", EXAMPLE, "--jobs", 1).code == 0
    )


HEAD = "import numpy as np\nfrom qvalidate.plugin import *\n"


def operator(*lines, base="Operator", name="mine"):
    return (
        HEAD + f"class Mine({base}):\n    name = {name!r}\n" + "".join(f"    {x}\n" for x in lines)
    )


EXACT = "def exact(self, inputs, tensors): return "
SOUND = EXACT + "Exact(inputs['input'].real)"


@pytest.fixture
def registry():
    known = dict(OPERATORS)
    yield known
    OPERATORS.clear()
    OPERATORS.update(known)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (operator(SOUND) + operator(SOUND), r"ops.py:\d+: .*already an operator named"),
        (operator(SOUND, name="my op"), "must also suit a Python function"),
        (operator("shape: Count = 1", SOUND), "cannot have a parameter named `shape`"),
        (operator("matrix: Count = 1", SOUND), "cannot have a parameter named `matrix`"),
        (operator("gain = 1.0", SOUND), "ops.py:3: .*non-annotated attribute"),
        (operator("gain: np.ndarray", SOUND), "Unable to generate"),
        (operator("input_types = ('f32',)", SOUND), "input_types must be a tuple such as"),
        (operator(), "mine needs the method `exact`"),
        (operator(base="Elementwise"), "mine needs the method `compute`"),
        (operator("def rearranged(self, x): ...", base="Rearrangement"), "method `output_shape`"),
        (HEAD + "class Mine(Elementwise): ...", "Mine needs a name"),
        (operator(SOUND) + "1 +", "ops.py:6: SyntaxError"),
    ],
)
def test_a_broken_definition(cli, registry, source, message):
    with pytest.raises(InputError, match=message):
        import_file(cli.write("ops.py", source))
    assert registry == OPERATORS


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (operator(EXACT + "Exact(inputs['input'].real[0])"), r"ops.py:5: mine's exact gives a result of shape \[5\], not \[4, 5\]"),
        (operator(EXACT + "inputs['input'].real"), r"must give Exact\(values\), not ndarray"),
        (operator(EXACT + "{'out': None}"), "gives no result for `output`"),
        (operator(EXACT + "inputs['x']"), "ops.py:5: KeyError: 'x'"),
        (operator(EXACT + "Exact(inputs['input'].real, error=0.1)"), "as `error`, not float"),
        (operator("def compute(self, x, y): return Exact(x[0].real.T)", base="Elementwise"), r"compute gives a result of shape \[5, 4\]"),
        (operator("def compute(self, x): ...", base="Elementwise"), "TypeError: .*compute"),
        (operator("def shapes(self, given): return given", SOUND), "gives no shape for `output`"),
        (operator("def shapes(self, given): return {**given, 'output': 4}", SOUND), "tuple of integers"),
        (operator("def shapes(self, given): require(False, 'no good')", SOUND), "^no good$"),
        (operator("def domain(self, *_): return 0, 1", SOUND), "must give a Domain, not tuple"),
        (operator("def output_shape(self, shape): return shape", "def rearranged(self, x): return x.real", base="Rearrangement"), "must give float32 values"),
    ],
)  # fmt: skip
def test_a_broken_method(cli, registry, source, message):
    import_file(cli.write("ops.py", source))
    with pytest.raises(InputError, match=message):
        run_case(spec(op="mine", shape=[4, 5], dtype="f32"))


def test_a_broken_method_ends_the_run_and_blames_no_kernel(cli):
    cli.write("ops.py", operator(EXACT + "Exact(inputs['input'].real[:1])"))
    cli.write("s.yaml", "tests: [{name: t, op: mine, shape: [4, 5], dtype: f32}]")
    outcome = cli("run", "s.yaml", "--plugin", "ops.py", "--jobs", 2)
    assert (outcome.code, "CRASHED" in outcome.out) == (2, False)
    assert "error: ops.py:5: mine's exact gives a result of shape [1, 5], not [4, 5]" in outcome.err
