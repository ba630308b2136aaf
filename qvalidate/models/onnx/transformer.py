"""Attention and the operators around it, as ONNX and ONNX Runtime each define them."""

from typing import Any

import numpy as np

from qvalidate.models.node import Layer, Node
from qvalidate.models.onnx.layers import TABLE, gelu_of
from qvalidate.models.tensor import ModelTensor
from qvalidate.targets.table import decline_unless


def _by_head(tensor: ModelTensor, heads: int | None) -> ModelTensor:
    """As [batch, heads, length, depth], which one of rank 4 already is."""
    if len(tensor.shape) == 4:
        return tensor
    assert heads
    return tensor.reshaped(*tensor.shape[:2], heads, -1).transposed(0, 2, 1, 3)


def _attention(
    node: Node, heads: tuple[Any, Any], mask: ModelTensor | None, cached: bool, **params: Any
) -> Layer:
    """With a cache, the keys and values are the joined ones that the node itself outputs."""
    key, value = (_by_head(node[position], heads[1]) for position in (1, 2))
    tensors = {"input": _by_head(node[0], heads[0]), "key": key, "value": value, "mask": mask}
    if cached:
        decline_unless(len(node.outputs) > 2 and all(node.outputs[1:3]), "it returns no cache")
        tensors |= {"key": node.outputs[1], "value": node.outputs[2]}
        aligned = key.shape[2] == node[0].shape[-2] or not (
            params["causal"] or params.get("window")
        )
        decline_unless(aligned, "its queries do not end where its keys do")
        params["align"] = "bottom_right"
    kind = "none" if not mask else "additive" if mask.is_float else "bool"
    tensors["output"] = _by_head(node.output, heads[0])
    return node.layer(
        "attention", tensors, mask=kind, scale=node.options.get("scale") or None, **params
    )


@TABLE("Attention")
def attention(node: Node) -> Layer:
    options = node.options
    node.disregard(5, "qk_matmul_output_mode")
    decline_unless(options.get("softmax_precision", 1) in (1, 11), "its softmax is narrow")
    causal, (left, right) = (
        options["is_causal"],
        (options.get(f"{side}_window_size", -1) for side in ("left", "right")),
    )
    causal = bool(causal) or right == 0
    decline_unless(causal or left == right, "its window reaches further to one side")
    heads = options.get("q_num_heads"), options.get("kv_num_heads")
    params = {"causal": causal, "window": left + 1 or None, "softcap": options["softcap"] or None}
    return _attention(
        node, heads, node.optional(3), bool(node.optional(4)), empty_rows="zero", **params
    )


@TABLE("com.microsoft.MultiHeadAttention")
def multi_head_attention(node: Node) -> Layer:
    decline_unless(node.optional(1) and node.optional(2), "its queries, keys and values are packed")
    node.disregard(7, "mask_filter_value")
    heads, causal = node.options["num_heads"], bool(node.options.get("unidirectional"))
    square = node[0].shape[1] == node[1].shape[-2]
    decline_unless(square or not causal, "its queries do not end where its keys do")
    return _attention(node, (heads, heads), node.optional(5), bool(node.optional(6)), causal=causal)


@TABLE("com.microsoft.GroupQueryAttention")
def group_query_attention(node: Node) -> Layer:
    """How much of its cache is filled is known only at run time, so stand-ins fill all of it."""
    options, past = node.options, node.optional(3)
    node.disregard(1, 2, 4, 5, 6, 7, 8, 9, "do_rotary", "rotary_interleaved")
    heads, shared = options["num_heads"], options["kv_num_heads"]
    output = _by_head(node.output, heads)
    batch, _, length, depth = output.shape
    cache = ModelTensor(
        (batch, shared, length + (past.shape[2] if past else 0), depth), output.storage
    )
    query = ModelTensor(output.shape, node[0].storage)
    window = options.get("local_window_size", -1)
    return node.layer(
        "attention",
        {"input": query, "key": cache, "value": cache, "output": output},
        scale=options.get("scale") or None,
        causal=bool(options.get("causal", 1)),
        align="bottom_right",
        window=window if window > 0 else None,
        softcap=options.get("softcap") or None,
    )._replace(note="with a full cache, and without any rotary embedding of its own")


def _rotary(
    node: Node, heads: int | None, cos: ModelTensor, sin: ModelTensor, positions: ModelTensor | None
) -> Layer:
    source = _by_head(node[0], heads)
    width = node.options.get("rotary_embedding_dim") or source.shape[-1]
    tensors = {"input": source, "output": _by_head(node.output, heads), "cos": cos, "sin": sin}
    # What is given for each token holds for all its heads.
    by_token = {"positions": positions} if positions else {"cos": cos, "sin": sin}
    tensors |= {name: x.reshaped(x.shape[0], 1, *x.shape[1:]) for name, x in by_token.items()}
    pairing = "interleaved" if node.options.get("interleaved") else "halves"
    params = {"pairing": pairing, "rotary_dim": width, "positions": bool(positions), "tables": True}
    return node.layer("rotary_embedding", tensors, **params)


@TABLE("RotaryEmbedding")
def rotary_embedding(node: Node) -> Layer:
    return _rotary(node, node.options.get("num_heads"), node[1], node[2], node.optional(3))


@TABLE("com.microsoft.RotaryEmbedding")
def runtime_rotary_embedding(node: Node) -> Layer:
    decline_unless(node.options.get("scale", 1) == 1, "it scales its result")
    positions, length = node[1], node[0].shape[-2]
    if positions.shape[1:] != (length,):  # one number is the position of the first token
        positions = ModelTensor.of(positions.constant.item() + np.arange(length)[np.newaxis])
    heads = node.options.get("num_heads") or node[0].shape[-1] // (2 * node[2].shape[1])
    return _rotary(node, heads, node[2], node[3], positions)


@TABLE("SwiGLU")
def swiglu(node: Node) -> Layer:
    return node.layer(
        "gated_activation", {"other": node[1]}, function="swish", a=node.options["alpha"]
    )


@TABLE("GeGLU")
def geglu(node: Node) -> Layer:
    return node.layer("gated_activation", {"other": node[1]}, function=gelu_of(node))
