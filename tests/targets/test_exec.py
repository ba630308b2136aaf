import random
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import psutil
import pytest

from qvalidate.numerics.dtypes import DTYPES
from qvalidate.numerics.requantize import fixed_point
from qvalidate.records.errors import InputError
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.repeats import Repeats
from qvalidate.runner.session import Session, Setup
from qvalidate.targets.external import External, protocol, target
from qvalidate.targets.registry import TargetSpec
from tests.support import ROOT, needs, spec

HEADER = ROOT / "examples/c/qvalidate.h"
EXAMPLE = ROOT / "examples/c/kernels.c"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{HEADER.parent}"]


def compiled(source, binary, *options):
    needs(shutil.which("cc"), "a C compiler")
    subprocess.run(["cc", "-std=c99", *STRICT, *options, "-o", binary, source], check=True)
    return binary


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    source = Path(__file__).with_name("misbehaving.c")
    return compiled(source, tmp_path_factory.mktemp("exec") / "kernels", "-O1")


@pytest.fixture
def start():
    """From a command to a function that runs one case on it."""
    sessions = []

    def started(command):
        sessions.append(session := Session(Setup(TargetSpec.parse(f"exec:{command}"))))
        return lambda case: execute(session, Job(case, 0))

    yield started
    for session in sessions:
        session.close()


def copy(name="sound", shape=(33,), dtype="u8", **fields):
    paddings = [[0, 0]] * len(shape)
    return spec(name=name, op="pad", shape=list(shape), paddings=paddings, dtype=dtype, **fields)


def test_the_example_follows_the_rule_that_it_accepts(start, tmp_path):
    run = start(compiled(EXAMPLE, tmp_path / "example", "-fsanitize=undefined"))
    dense = {"op": "fully_connected", "shape": [9, 67], "units": 17, "rounding": "single"}
    assert run(spec(**dense, dtype="qasymm8")).status == "passed"
    assert run(spec(**dense, dtype="qasymm8", bias=False)).status == "passed"
    assert run(copy()).message == "no kernel for pad"


def test_the_header_is_cpp_too_and_never_allocates():
    needs(shutil.which("c++"), "a C++ compiler")
    subprocess.run(["c++", "-xc++", "-std=c++11", *STRICT, "-fsyntax-only", EXAMPLE], check=True)
    assert not re.search(r"alloc\w*\(", HEADER.read_text())


def test_both_ends_know_every_type():
    assert set(protocol.TYPES) == set(DTYPES)
    names = re.search(r"\{([^}]*)\} qv_type;", HEADER.read_text())[1]
    assert tuple(re.findall(r"qv_(\w+)", names.lower())) == protocol.TYPES


def test_a_kernel_sees_parameters_tensors_and_multipliers(start, kernels):
    case = spec(
        name="describe",
        op="conv2d",
        shape=[1, 6, 7, 3],
        kernel=3,
        filters=2,
        stride=[1, 2],
        padding=[0, 0, 1, 0],
        activation="bounded_relu",
        layout="nchw",
        rounding="double",
        dtype={"input": "qasymm8_signed", "weights": "qsymm8_per_channel"},
        quantization={
            "input": {"scale": 0.5, "offset": -7},
            "weights": {"scale": [1, 0.25]},
            "output": {"scale": 3},
        },
    )
    multiplier, shift = fixed_point(0.5 * 0.25 / 3)
    seen = f"conv2d double 2,1,1 bounded_relu<6 nchw=1 [3,7] 0.5 -7 2*0 {multiplier}:{shift}"
    assert start(kernels)(case).message == seen


def test_sound_cases_pass_whatever_the_kernel_prints(start, kernels):
    run = start(f"echo Welcome; {kernels}")
    cases = [copy(dtype=name) for name in ("qasymm8", "qsymm16", "s32", "f16", "bf16", "f32")]
    cases += [
        copy("chatter", shape=(2000, 2000)),  # far more than a pipe holds, on all three
        copy(shape=(2, 3, 4, 5), layout="nchw"),
        copy("in_place", in_place=True),
    ]
    assert [run(case).status for case in cases] == ["passed"] * len(cases)


def test_a_case_that_does_not_fit_is_declined(start, kernels):
    run = start(kernels)
    entry = run(copy(shape=(13 << 20,)))
    assert (entry.status, "QV_ARENA_BYTES" in entry.message) == ("unsupported", True)
    assert run(copy()).status == "passed"


@pytest.mark.parametrize(
    ("way", "status", "message"),
    [
        ("overrun", "failed", "past the end of output"),
        ("underrun", "failed", "before the start of output"),
        ("scribble", "failed", "changed its input `input`"),
        ("abort", "crashed", "died of signal 6"),
        ("exit", "crashed", "exited with status 0"),
        ("flood", "crashed", "printed over 32 MiB"),
        ("garbage", "crashed", "b'nonsense' in place of a reply"),
        ("short", "crashed", "broken reply: the program sent nothing more"),
        ("close", "crashed", "closed its standard output"),
    ],
)
def test_misbehaviour_costs_one_case(start, kernels, way, status, message, monkeypatch, capfd):
    run = start(f"exec {kernels}")
    assert run(copy()).status == "passed"
    with monkeypatch.context() as patch:
        patch.setattr(target, "PATIENCE", 0.3)
        entry = run(copy(way))
    assert entry.status == status
    assert message in entry.message
    # The first case of its kind was run three times.
    assert ("again" if way == "flood" else "case 4 of this process") in capfd.readouterr().err
    assert run(copy()).status == "passed"
    assert "case 1 of this process" in capfd.readouterr().err


def test_an_unwritten_element_is_never_right_by_luck(start, kernels):
    run = start(kernels)
    for value in range(256):
        assert run(copy("unwritten", fill={"constant": value})).mismatches == 1


def test_a_hang_shows_its_output_and_leaves_no_process(cli, kernels):
    tests = "".join(f"  - {{name: {name}}}\n" for name in ("hang", "abort", "sound"))
    cli.write("s.yaml", f"defaults: {{op: reshape, shape: [33], dtype: u8}}\ntests:\n{tests}")
    outcome, report = cli.json("run", "s.yaml", "--target", f"exec:{kernels}; :", "--timeout", "3")
    assert [case["status"] for case in report["cases"]] == ["timeout", "crashed", "passed"]
    assert report["environment"]["targets"] == {f"exec:{kernels}; :": "misbehaving kernels"}
    pid = int(re.search(r"pid (\d+)", outcome.out)[1])
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "give the command"),
        ("./no-such-program", "not found"),
        ("true", "exited with status 0"),
        ("cat", "echoes its input"),
        ("yes", "printed over 1 MiB"),
        ("sleep 100", "s went by"),
        ("sleep 100 & exit 3", "exited with status 3"),
    ],
)
def test_a_program_that_is_no_target_cannot_start(command, message, monkeypatch):
    if "went by" in message:
        monkeypatch.setattr(target, "PATIENCE", 0.3)
    with pytest.raises(InputError, match=message):
        External(command)


def reply(number, verdict):
    frame = b"\x89QVR" + number.to_bytes(4, "little") + verdict.to_bytes(4, "little") + bytes(496)
    return frame + zlib.crc32(frame).to_bytes(4, "little")


def test_another_version_is_refused(tmp_path):
    (tmp_path / "greeting").write_bytes(reply(2, 3))
    with pytest.raises(InputError, match="version 2, not 1"):
        External(f"cat {tmp_path}/greeting")


def mangled(data, chance):
    at, other = chance.randrange(len(data)), chance.randrange(len(data))
    return chance.choice(
        [
            data[:at],
            data[:at] + data[at + chance.randint(1, 9) :],
            data[:at] + chance.randbytes(chance.randint(1, 9)) + data[at:],
            data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
            data[:at] + data[other:],
            data,
        ]
    )


@pytest.fixture
def conversation(start, kernels, tmp_path, monkeypatch):
    """(case, all that its program read, all that it wrote), for one run of the case"""
    monkeypatch.setattr(Repeats, "chooses", lambda *_: False)
    case, heard, said = copy(shape=(7, 90)), tmp_path / "heard", tmp_path / "said"
    session = Session(Setup(TargetSpec.parse(f"exec:tee {heard} | {kernels} | tee {said}")))
    assert execute(session, Job(case, 0)).status == "passed"
    session.close()
    return case, heard.read_bytes(), said.read_bytes()


def test_a_mangled_reply_gives_a_clear_error_or_the_right_result(
    start, conversation, tmp_path, monkeypatch
):
    monkeypatch.setattr(target, "PATIENCE", 0.5)
    (case, heard, said), chance, statuses = conversation, random.Random(0), set()
    greeting = said.index(protocol.REPLY_MAGIC) + protocol.REPLY_BYTES
    for _ in range(100):
        stream = mangled(said, chance)
        (tmp_path / "a").write_bytes(stream[:greeting])
        (tmp_path / "b").write_bytes(stream[greeting:])
        try:
            run = start(f"cd {tmp_path}; cat a; head -c {len(heard)} >/dev/null; cat b")
        except InputError:
            statuses.add("refused")
            continue
        entry = run(case)
        assert entry.status == "passed" or re.match("the program |broken reply: ", entry.message)
        statuses.add(entry.status)
    assert statuses == {"refused", "crashed", "passed"}


def test_a_mangled_request_never_reaches_the_kernel(conversation, tmp_path):
    source = Path(__file__).with_name("misbehaving.c")
    checked = compiled(
        source, tmp_path / "checked", "-fsanitize=undefined", "-fno-sanitize-recover"
    )
    (_, heard, _), chance = conversation, random.Random(0)
    head, body = heard[:24], heard[24:]
    for _ in range(200):
        # Mostly the description, since that is what the header parses.
        damaged = mangled(body[:200], chance) + body[200:]
        done = subprocess.run([checked], input=head + damaged, capture_output=True)
        assert (b"case 1" in done.stderr) == (damaged == body)
        assert done.returncode == (damaged != body)
        assert b"runtime error" not in done.stderr
