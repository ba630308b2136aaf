// Operators that combine the elements of a window or an axis.
#include <arm_compute/runtime/NEON/functions/NEArgMinMaxLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPoolingLayer.h>
#include <arm_compute/runtime/NEON/functions/NEReduceMean.h>
#include <arm_compute/runtime/NEON/functions/NEReductionOperation.h>
#include <arm_compute/runtime/NEON/functions/NESoftmaxLayer.h>

#include "layer.h"

OPERATOR(pool2d) {
    require(!layer.activation().enabled(), "ACL's pooling fuses no activation");
    const std::string function = layer.text("function");
    const PoolingType type = function == "max"   ? PoolingType::MAX
                             : function == "avg" ? PoolingType::AVG
                                                 : PoolingType::L2;
    const PoolingLayerInfo info(type, layer.size("kernel"), layer.layout, layer.window(),
                                !layer.whole("count_padding"));
    layer.apply<NEPoolingLayer>(layer["input"], layer["output"], info);
}

OPERATOR(softmax) {
    require(layer.dimension(layer.whole("axis")) == 0,
            "ACL's softmax runs along the innermost axis");
    const float beta = layer.number("beta");
    if (layer.whole("log")) layer.apply<NELogSoftmaxLayer>(layer["input"], layer["output"], beta);
    else layer.apply<NESoftmaxLayer>(layer["input"], layer["output"], beta);
}

static void reduce(Layer &layer, ReductionOperation operation) {
    require(layer.wholes("axes").size() == 1, "ACL reduces one axis at a time");
    layer.require_same_encoding();
    layer.apply<NEReductionOperation>(layer["input"], layer["output"],
                                      layer.dimension(layer.whole("axes")), operation,
                                      bool(layer.whole("keep_dims")));
}

OPERATOR(reduce_sum) { reduce(layer, ReductionOperation::SUM); }
OPERATOR(reduce_prod) { reduce(layer, ReductionOperation::PROD); }
OPERATOR(reduce_min) { reduce(layer, ReductionOperation::MIN); }
OPERATOR(reduce_max) { reduce(layer, ReductionOperation::MAX); }

OPERATOR(reduce_mean) {
    layer.require_one_type();
    require(layer.rank() <= 4, "ACL averages tensors of at most 4 axes");
    Coordinates dimensions;
    for (int axis : layer.wholes("axes"))
        dimensions.set(dimensions.num_dimensions(), layer.dimension(axis));
    layer.apply<NEReduceMean>(layer["input"], dimensions, bool(layer.whole("keep_dims")),
                              layer["output"]);
}

static void locate(Layer &layer, ReductionOperation operation) {
    const int dimension = layer.dimension(layer.whole("axis"));
    std::vector<size_t> shape = layer.view("input").shape;  // ACL always drops the axis
    shape.erase(shape.end() - 1 - dimension);
    if (shape.empty()) shape = {1};
    layer.apply<NEArgMinMaxLayer>(layer["input"], dimension,
                                  layer.tensor(layer.view("output").reshaped(shape)), operation);
}

OPERATOR(argmin) { locate(layer, ReductionOperation::ARG_IDX_MIN); }
OPERATOR(argmax) { locate(layer, ReductionOperation::ARG_IDX_MAX); }
