"""LiteRT's names for our operators, as its target writes them and `import` reads them."""

import math

# Clamps by their bounds. All but the last can also be fused.
CLAMPS: dict[tuple[float, float] | None, str] = {
    (0, math.inf): "RELU",
    (0, 6): "RELU6",
    (-1, 1): "RELU_N1_TO_1",
    (0, 1): "RELU_0_TO_1",
}
FUSED_CLAMPS = dict(list(CLAMPS.items())[:-1])
# Activations by (function, a, b).
FUNCTIONS: dict[tuple[str, float, float], str] = {
    ("abs", 0, 0): "ABS",
    ("square", 0, 0): "SQUARE",
    ("sqrt", 0, 0): "SQRT",
    ("elu", 1, 0): "ELU",
    ("logistic", 0, 0): "LOGISTIC",
    ("tanh", 1, 1): "TANH",
    ("hard_swish", 0, 0): "HARD_SWISH",
    ("gelu", 0, 0): "GELU",
}
POOLS = {"max": "MAX_POOL_2D", "avg": "AVERAGE_POOL_2D", "l2": "L2_POOL_2D"}
REDUCTIONS = {
    "reduce_sum": "SUM",
    "reduce_mean": "MEAN",
    "reduce_prod": "REDUCE_PROD",
    "reduce_min": "REDUCE_MIN",
    "reduce_max": "REDUCE_MAX",
}
# These have our names, in capitals.
UNARY = ("exp", "log", "rsqrt", "floor", "round", "sin", "cos")
BINARY = ("div", "squared_difference", "pow")
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
