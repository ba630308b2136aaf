"""Importing a model in this process, and holding the result to the model's own runtime."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qvalidate.models.model import read_model
from qvalidate.models.suite import import_model
from qvalidate.models.trace.chains import Chains
from qvalidate.models.trace.examiner import Examiner
from qvalidate.models.trace.samples import Sample
from qvalidate.records.errors import InputError
from qvalidate.records.trace import Trace
from qvalidate.runner.pool import Done
from qvalidate.suite.load import load_suites
from tests.support import judged, session, solved


def graph_of(path, **lengths):
    model = read_model(path)
    return model, model.graph(model.stand_ins(model.lengths(lengths)))


def imported(path, **lengths):
    """(what the import reports, the cases of the suite that it writes)"""
    out = Path(tempfile.mkdtemp(dir=path.parent))
    result = import_model(*graph_of(path, **lengths), out)
    return result, load_suites([out]) if result.tests else []


def assert_same_function(path, op, run):
    """`run` takes the inputs that are no constants, and gives the model's outputs."""
    result, cases = imported(path)
    assert [case.op.name for case in cases] == [op], result.skipped
    assert not cases[0].allow_weak
    trial, references = solved(cases[0])
    constants = np.load(cases[0].data).files if cases[0].data else ()
    fed = [x.stored for name, x in trial.inputs.items() if name not in constants]
    for got, reference in zip(run(fed), references.values(), strict=False):
        assert judged(got.reshape(reference.expected.shape), reference).passed
    return cases[0]


class InProcess:
    """Stands in for a pool of one worker."""

    size = 1

    def __init__(self, target, inject):
        self.session = session(target, inject)
        self.setup = self.session.setup

    def map(self, work, batches, *_):
        return [Done(job, work(self.session, job), "") for batch in batches for job in batch]


class Traced(NamedTuple):
    outputs: list  # of the target's chain, on the last sample
    trace: Trace
    entries: list

    def ops(self, status="passed"):
        return [entry.op for entry in self.entries if entry.status == status]


def traced(path, *samples, target="builtin", inject="", rounding=None):
    """Each sample lists the model's inputs."""
    model, examiner = read_model(path), Examiner(InProcess(target, inject), "", None, None)
    chains = Chains(model, examiner, lambda spec: spec.declaring(rounding))
    for number, arrays in enumerate(samples):
        outputs = chains.run(Sample(str(number), dict(zip(model.inputs, arrays, strict=True))))
    return Traced([outputs[name] for name in model.outputs], chains.trace, chains.entries)


def assert_close(ours, theirs, steps=0, share=1e-4):
    for got, wanted in zip(ours, theirs, strict=True):
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        got, wanted = np.float64(got), np.float64(wanted)
        assert np.abs(got - wanted).max(initial=0) <= steps + share * np.abs(wanted).max(initial=0)


def assert_survives_damage(folder, name, content, rounds=150):
    """A truncated file is refused. Any other damage is refused, or gives a suite that loads."""
    random, refused = np.random.default_rng(0), 0
    for attempt in range(rounds):
        damaged = bytearray(content)
        if truncated := attempt % 5 == 0:
            del damaged[random.integers(len(content) * 3 // 4) :]
        for at in () if truncated else random.integers(len(content), size=attempt % 5):
            damaged[at] = random.choice([0, 1, 0x7F, 0xFF, random.integers(256)])
        (path := folder / str(attempt) / name).parent.mkdir()
        path.write_bytes(damaged)
        try:
            graph_of(path)
        except InputError:
            refused += 1
        else:
            assert not truncated
            imported(path)
    assert rounds / 5 < refused < rounds
