// Operators that combine the elements of a window or an axis.
#include <arm_compute/runtime/NEON/functions/NEPoolingLayer.h>
#include <arm_compute/runtime/NEON/functions/NESoftmaxLayer.h>

#include "layer.h"

OPERATOR(pool2d) {
    const std::string function = layer.text("function");
    const PoolingType type = function == "max"   ? PoolingType::MAX
                             : function == "avg" ? PoolingType::AVG
                                                 : PoolingType::L2;
    const PoolingLayerInfo info(type, layer.size("kernel"), layer.layout, layer.window(),
                                !layer.whole("count_padding"));
    layer.apply<NEPoolingLayer>(layer["input"], layer["output"], info);
}

OPERATOR(softmax) {
    require(layer.dimension(layer.whole("axis")) == 0, "ACL's softmax runs along the innermost axis");
    const float beta = layer.number("beta");
    if (layer.whole("log")) layer.apply<NELogSoftmaxLayer>(layer["input"], layer["output"], beta);
    else layer.apply<NESoftmaxLayer>(layer["input"], layer["output"], beta);
}
