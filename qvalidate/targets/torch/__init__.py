"""PyTorch's eager kernels: on the CPU with one of its quantization engines, or on CUDA."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import torch

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.linear import is_mixed
from qvalidate.targets.table import refusals
from qvalidate.targets.torch import (  # noqa: F401
    elementwise,
    layers,
    matrices,
    mixed,
    movement,
    quantizers,
    rows,
    transformer,
)
from qvalidate.targets.torch.call import TABLE, TorchCall

# PyTorch has no step that prepares, so its argument checks are told from its crashes by wording.
_REFUSAL = re.compile(
    r"^(?!.*INTERNAL ASSERT)"
    r".*(not implemented|could not run|support|expect|should|must|only|disabled)",
    re.IGNORECASE,
)
_NOISE = r" This could be because.*"
_DEFAULT_ENGINE = torch.backends.quantized.engine


class Torch(Target):
    takes_plugins = False
    follows_layout = False
    operators = TABLE

    def __init__(self, variant: str = "") -> None:
        """Every setting but the engine and the thread count keeps PyTorch's default, TF32 too."""
        torch.set_num_threads(1)
        self._device = "cuda" if variant == "cuda" else "cpu"
        self._engine = _DEFAULT_ENGINE if variant in ("", "cuda") else variant
        if self._engine not in torch.backends.quantized.supported_engines:
            raise InputError(f"PyTorch {torch.__version__} has no {variant} engine on this machine")
        where = f"{self._engine} engine, {torch.backends.cpu.get_cpu_capability()}"
        if variant == "cuda":
            if not torch.cuda.is_available():
                raise InputError(f"PyTorch {torch.__version__} finds no CUDA device")
            where = f"{torch.cuda.get_device_name()}, cuDNN {torch.backends.cudnn.version()}"
        self.details = f"PyTorch {torch.__version__}, {where}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        torch.backends.quantized.engine = self._engine
        call = TorchCall(case, inputs, self._device)
        function: Any = mixed.product if is_mixed(case) else TABLE[case.op.name]
        # Quantized tensors are deprecated, and say so at length.
        with warnings.catch_warnings(action="ignore"), refusals("PyTorch", _NOISE, _REFUSAL):
            made = function(call, case.op)
            results = made if isinstance(made, list) else [made]
            pairs = zip(case.op.outputs, results, strict=True)
            return {name: call.array(result, name) for name, result in pairs}
