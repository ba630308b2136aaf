"""Small TFLite models, written as lists of nodes."""

from importlib.util import find_spec

import numpy as np

from qvalidate.numerics.packing import pack_bits

INSTALLED = find_spec("ai_edge_litert")
if INSTALLED:
    import flatbuffers
    from ai_edge_litert import interpreter
    from ai_edge_litert import schema_py_generated as schema

RANDOM = np.random.default_rng(0)


class T:
    """A tensor. It is an input of the model unless it has `data` or a node makes it."""

    def __init__(
        self,
        *shape,
        dtype="float32",
        data=None,
        scale=None,
        offset=0,
        axis=0,
        state=False,
        open=(),
        name="é\n\x1b",
    ):
        vars(self).update(locals())


def ints(*values):
    return constant(np.array(values, np.int32))


def constant(data, **rest):
    return T(*data.shape, dtype=data.dtype.name, data=data, **rest)


def floats(*shape):
    return constant(RANDOM.uniform(-1, 1, shape).astype(np.float32))


def codes(*shape, dtype="int8", **rest):
    return constant(RANDOM.integers(-127, 128, shape).astype(dtype), **rest)


def model(folder, *nodes, outputs=None, hide_states=False):
    """A node is (kind, inputs, outputs), and then the name and values of any options."""
    results = outputs or nodes[-1][2]
    made = [tensor for node in nodes for tensor in node[2]]
    tensors = list(dict.fromkeys(t for node in nodes for t in (*node[1], *node[2]) if t))
    buffers, entries, operators = [schema.BufferT()], [], []
    for t in tensors:
        kind = getattr(schema.TensorType, t.dtype.upper())
        entries.append(
            entry := schema.TensorT(list(t.shape), kind, name=t.name, isVariable=t.state)
        )
        if t.open:
            entry.shapeSignature = [-1 if a in t.open else n for a, n in enumerate(t.shape)]
        if t.data is not None:
            entry.buffer = len(buffers)
            buffers.append(
                schema.BufferT(
                    np.frombuffer(pack_bits(t.data, 4 if t.dtype == "int4" else 8), np.uint8)
                )
            )
        if t.scale is not None:
            scales = np.ravel(t.scale).tolist()
            entry.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[t.offset] * len(scales), quantizedDimension=t.axis
            )
    for index, (_, inputs, own, *options) in enumerate(nodes):
        ends = ([tensors.index(t) if t else -1 for t in side] for side in (inputs, own))
        operators.append(operator := schema.OperatorT(index, *ends))
        if "LSTM" in nodes[index][0] and own[0].scale:  # the scales of its gates and its result
            inner = schema.QuantizationParametersT(scale=[own[0].scale], zeroPoint=[own[0].offset])
            operator.intermediates = list(range(len(entries), len(entries) + 5))
            entries += [schema.TensorT([], schema.TensorType.INT16, quantization=inner)] * 5
        if options:
            name = f"{options[0]}Options"
            table = "" if hasattr(schema.BuiltinOptions, name) else "2"
            setattr(operator, f"builtinOptions{table}", getattr(schema, f"{name}T")(**options[1]))
            setattr(
                operator,
                f"builtinOptions{table}Type",
                getattr(getattr(schema, f"BuiltinOptions{table}"), name),
            )
    numbers = [getattr(schema.BuiltinOperator, node[0]) for node in nodes]
    kinds = [schema.OperatorCodeT(min(number, 127), builtinCode=number) for number in numbers]
    fed = [
        i
        for i, t in enumerate(tensors)
        if t.data is None and t not in made and not (t.state and hide_states)
    ]
    for kind in kinds:
        kind.customCode = "Mine" if kind.builtinCode == schema.BuiltinOperator.CUSTOM else None
        kind.version += kind.builtinCode == schema.BuiltinOperator.BROADCAST_TO  # it starts at 2
    graph = schema.SubGraphT(entries, fed, list(map(tensors.index, results)), operators)
    return stored(schema.ModelT(3, kinds, [graph], buffers=buffers), folder / "m.tflite")


def stored(whole, path):
    builder = flatbuffers.Builder()
    builder.Finish(whole.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def with_subgraph(folder, nodes, body):
    """A model whose second graph is `body`."""
    inner = schema.ModelT.InitFromPackedBuf(model(folder, *body).read_bytes(), 0)
    whole = schema.ModelT.InitFromPackedBuf((path := model(folder, *nodes)).read_bytes(), 0)
    for tensor in inner.subgraphs[0].tensors:
        tensor.buffer += len(whole.buffers) * bool(tensor.buffer)
    for operator in inner.subgraphs[0].operators:
        operator.opcodeIndex += len(whole.operatorCodes)
    for part in ("buffers", "operatorCodes", "subgraphs"):
        getattr(whole, part).extend(getattr(inner, part))
    return stored(whole, path)


def int8(*shape, scale=0.05, offset=-9):
    return T(*shape, dtype="int8", scale=scale, offset=offset)


def uint8(*shape, scale=0.05):
    return T(*shape, dtype="uint8", scale=scale, offset=120)


def interpreter_of(path):
    resolver = interpreter.OpResolverType.BUILTIN_REF
    return interpreter.Interpreter(str(path), experimental_op_resolver_type=resolver)
