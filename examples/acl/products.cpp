// Operators that sum products.
#include <arm_compute/runtime/NEON/functions/NEConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDepthwiseConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFullyConnectedLayer.h>
#include <arm_compute/runtime/NEON/functions/NERNNLayer.h>

#include "layer.h"

OPERATOR(conv2d) {
    layer.apply<NEConvolutionLayer>(layer["input"], layer["weights"], layer["bias"], layer["output"],
                                    layer.window(), WeightsInfo(), layer.size("dilation"),
                                    layer.activation(), false, layer.whole("groups"));
}

OPERATOR(depthwise_conv2d) {
    View weights = layer.view("weights");
    if (layer.layout == DataLayout::NCHW) weights = weights.transposed({2, 0, 1});
    layer.apply<NEDepthwiseConvolutionLayer>(layer["input"], layer.tensor(weights), layer["bias"],
                                             layer["output"], layer.window(),
                                             layer.whole("multiplier"), layer.activation(),
                                             layer.size("dilation"));
}

OPERATOR(fully_connected) {
    const auto rows = [&](const char *name) {
        const View view = layer.view(name);
        require(!view.source->nchw, "ACL sums over the innermost axis, which is not C in NCHW");
        return layer.tensor(view.rows());
    };
    FullyConnectedLayerInfo info;
    info.activation_info = layer.activation();
    layer.layout = DataLayout::NCHW;
    layer.apply<NEFullyConnectedLayer>(rows("input"), layer["weights"], layer["bias"],
                                       rows("output"), info);
}

OPERATOR(rnn) {
    ActivationLayerInfo activation = layer.activation();
    if (!activation.enabled()) activation = ActivationLayerInfo::ActivationFunction::IDENTITY;
    ITensor *recurrent = layer.tensor(layer.view("recurrent_weights").transposed({1, 0}));
    layer.apply<NERNNLayer>(layer["input"], layer["weights"], recurrent, layer["bias"],
                            layer.state(layer.view("hidden_state")), layer["output"], activation);
}
