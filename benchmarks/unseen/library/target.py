"""The library's entry points: one function for each operator."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent))

from sound_adapter import Call
from sound_bindings import BINDINGS, CHANNELS_LAST


def _entry(name, binding):
    def operator(case, **arrays):
        call = Call(case, arrays, name in CHANNELS_LAST)
        with np.errstate(all="ignore"):
            result = binding(call)
        return call.finish_all(result) if isinstance(result, dict) else call.finish(result)

    operator.__name__ = name
    return operator


globals().update({name: _entry(name, binding) for name, binding in BINDINGS.items()})
