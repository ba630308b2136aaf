import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from qvalidate.records.errors import InputError
from tests.report.support import invoke, timeless, wait_for
from tests.support import ENVIRONMENT, needs

NODE = [sys.executable, str(Path(__file__).with_name("dask_node.py"))]
SUITE = (
    f"tests: [{{name: t, op: add, dtype: f32, matrix: {{shape: {[[n] for n in range(1, 31)]}}}}}]"
)
KERNELS = """
import os, time
def add(case, input, other):
    if len(input) == 3:
        os.abort()
    if len(input) == 4:
        time.sleep(200)
    if len(input) == 5:
        raise NotImplementedError
    return input + other + (len(input) == 6)
"""
# The first time that it meets one case, this tells the test where it runs, and waits.
STALLING = """
import os, time
def add(case, input, other):
    if len(input) == 9 and not os.path.exists("stalled"):
        os.symlink(str(os.getpid()), "pid")
        os.mkdir("stalled")
        time.sleep(200)
    return input + other
"""


def _have_dask():
    needs(find_spec("distributed"), "dask")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """(the scheduler's address, two nannies), which work in a folder of their own"""
    _have_dask()
    folder, nodes = tmp_path_factory.mktemp("dask"), []

    def start(*arguments):
        options = {"cwd": folder, "env": ENVIRONMENT, "stdout": subprocess.PIPE, "text": True}
        nodes.append(subprocess.Popen([*NODE, *arguments], **options))
        return nodes[-1].stdout.readline().strip()

    try:
        address = start("scheduler")
        assert all(start("worker", address) for _ in range(2))
        yield address, [psutil.Process(node.pid) for node in nodes[1:]]
    finally:
        for node in reversed(nodes):
            children = psutil.Process(node.pid).children()
            node.kill()
            node.communicate()
            psutil.wait_procs(children, timeout=10)


def start_client(address, *options):
    command = [*NODE, "qvalidate", "run", "s.yaml", "--target", "k.py", "--scheduler", address]
    return subprocess.Popen(
        [*command, *options], env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    )


def ended(client):
    try:
        errors = client.communicate(timeout=300)[1]
    finally:
        client.kill()
    assert "Traceback" not in errors, errors
    return client.returncode, errors


def verdicts(path):
    return [{**case, "log": ""} for case in timeless(path)["cases"]]


def test_a_cluster_gives_the_same_verdicts_and_survives_the_same_kernels(here, cluster):
    address, nannies = cluster
    here.write("s.yaml", SUITE)
    here.write("k.py", KERNELS)
    family = [child for nanny in nannies for child in nanny.children(recursive=True)]
    options = ("--timeout", "2", "--json")
    client = start_client(address, "--save-failures", "saved", *options, "far.json")
    assert invoke("run", "s.yaml", "--target", "k.py", "--jobs", 1, *options, "near.json").code == 1
    assert ended(client) == (1, "")
    assert verdicts(here.folder / "far.json") == verdicts(here.folder / "near.json")
    report = timeless(here.folder / "far.json")
    assert set(report["summary"]) == {"passed", "failed", "crashed", "timeout", "unsupported"}
    assert report["environment"]["machines"][0]["cpu"]
    assert len(list(here.folder.glob("saved/*.npz"))) == 3
    # No worker was lost, and no process is left.
    assert [child for nanny in nannies for child in nanny.children(recursive=True)] == family


def test_a_target_that_cannot_start_on_the_cluster(here, cluster):
    here.write("s.yaml", SUITE)
    here.write("k.py", "import no_such_module")
    code, errors = ended(start_client(cluster[0]))
    assert (code, "cannot start" in errors, "no_such_module" in errors) == (2, True, True)


def test_a_lost_worker_costs_no_case(here, cluster):
    address, nannies = cluster
    here.write("s.yaml", SUITE)
    here.write("k.py", STALLING)
    client = start_client(address, "--json", "out.json")
    wait_for(lambda: (here.folder / "stalled").exists() or client.poll() is not None)
    kernel = psutil.Process(int(str((here.folder / "pid").readlink())))
    _, worker, nanny, *_ = kernel.parents()
    assert nanny in nannies
    worker.kill()
    assert ended(client)[0] == 0
    assert timeless(here.folder / "out.json")["summary"] == {"passed": 30}
    wait_for(lambda: not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE)


def test_an_address_needs_a_host_and_a_port():
    _have_dask()
    from qvalidate.runner.cluster import Cluster

    for address in ("", "8786", ":8786", "tcp://"):
        with pytest.raises(InputError, match="HOST:PORT"):
            Cluster(address)
