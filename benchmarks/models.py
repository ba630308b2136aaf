"""Imports and traces MiniLM in float, int8 and int4, on ONNX Runtime.

Needs `pip install huggingface_hub onnx_ir`. The model is downloaded once, into the hub's cache.
"""

import json
import logging
import resource
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from qvalidate.models.model import read_model
from qvalidate.models.translate import translated
from qvalidate.ops.mixed import Product

MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENS = 32


def models(folder: Path) -> dict[str, Path]:
    plain, int8 = (hf_hub_download(MODEL, f"onnx/{n}.onnx") for n in ("model", "model_quantized"))
    logging.disable()
    quantizer = MatMulNBitsQuantizer(onnx.load(plain), block_size=32, is_symmetric=True)
    quantizer.process()
    quantizer.model.save_model_to_file(str(int4 := folder / "int4.onnx"))
    return {"float": Path(plain), "int8": Path(int8), "int4": int4}


def products(path: Path) -> str:
    """Raises if a product of the file is no layer."""
    model, total = read_model(path), 0
    nodes = {node.index: node for node in model.graph(model.stand_ins(model.lengths({}))).nodes}
    places = [i for i, node in enumerate(onnx.load(path).graph.node) if "MatMul" in node.op_type]
    for place in places:
        ((spec, _),) = translated(nodes[place])
        assert isinstance(spec.op, Product)
        total += spec.tensors["output"].size * spec.op.terms(spec.tensors)
    return f"all {len(places)} products, {total:,} multiply-accumulates"


def qvalidate(*words: object) -> str:
    """How long it took."""

    def processor() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, used = time.perf_counter(), processor()
    subprocess.run([sys.executable, "-m", "qvalidate", *map(str, words)], capture_output=True)
    return f"{time.perf_counter() - wall:.1f} s ({processor() - used:.1f} s of CPU)"


def statuses(report: Path) -> str:
    counts = Counter(case["status"] for case in json.loads(report.read_text())["cases"])
    report.unlink()
    return ", ".join(f"{count} {status}" for status, count in counts.most_common())


def main() -> None:
    with TemporaryDirectory() as name:
        text, report = (folder := Path(name)) / "text.npz", folder / "report.json"
        ids = np.random.default_rng(0).integers(1000, 20000, (1, TOKENS))
        np.savez(text, input_ids=ids, attention_mask=np.ones_like(ids), token_type_ids=0 * ids)
        on_runtime = "--target", "onnxruntime", "--json", report
        for kind, path in models(folder).items():
            print(f"{kind}: {products(path)}")
            print(f"  import  {qvalidate('import', path, '--out', folder / kind)}")
            took = qvalidate("run", folder / kind, *on_runtime)
            print(f"  run     {took}: {statuses(report)}")
            took = qvalidate("trace", path, "--input", text, *on_runtime)
            print(f"  trace   {took}: {statuses(report)}")


if __name__ == "__main__":
    main()
