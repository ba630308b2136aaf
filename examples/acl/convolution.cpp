// Convolutions.
#include <arm_compute/runtime/NEON/functions/NEConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDeconvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDepthwiseConvolutionLayer.h>

#include "layer.h"

OPERATOR(conv2d) {
    layer.apply<NEConvolutionLayer>(
        layer["input"], layer["weights"], layer["bias"], layer["output"], layer.window(),
        WeightsInfo(), layer.size("dilation"), layer.activation(), false, layer.whole("groups"));
}

OPERATOR(depthwise_conv2d) {
    View weights = layer.view("weights");
    if (layer.layout == DataLayout::NCHW) weights = weights.transposed({2, 0, 1});
    layer.apply<NEDepthwiseConvolutionLayer>(
        layer["input"], layer.tensor(weights), layer["bias"], layer["output"], layer.window(),
        layer.whole("multiplier"), layer.activation(), layer.size("dilation"));
}

OPERATOR(transposed_conv2d) {
    require(layer.size("dilation").area() == 1 && layer.whole("groups") == 1 &&
                !layer.activation().enabled(),
            "ACL's deconvolution has no dilation, groups or activation");
    const std::vector<int> sides = layer.wholes("padding"), extra = layer.wholes("output_padding");
    const int bottom = sides[1] - extra[0], right = sides[3] - extra[1];
    require(bottom >= 0 && right >= 0, "ACL's deconvolution only crops its output");
    const Size2D stride = layer.size("stride");
    const PadStrideInfo window(stride.x(), stride.y(), sides[2], right, sides[0], bottom,
                               DimensionRoundingType::FLOOR);
    layer.apply<NEDeconvolutionLayer>(layer["input"], layer["weights"], layer["bias"],
                                      layer["output"], window);
}
