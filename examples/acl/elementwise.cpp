// Operators that compute each output from one element of each input.
#include <arm_compute/runtime/NEON/functions/NEActivationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticAddition.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticSubtraction.h>
#include <arm_compute/runtime/NEON/functions/NEDequantizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPixelWiseMultiplication.h>
#include <arm_compute/runtime/NEON/functions/NEQuantizationLayer.h>

#include "layer.h"

template <class Function, class... Options> static void binary(Layer &layer, Options... options) {
    ITensor *input = layer["input"];
    layer.apply<Function>(input, layer["other"], layer.output_over(input), options...);
}

static ConvertPolicy overflow(const Layer &layer) {
    const bool wraps = layer.text("overflow") == "wrap" && !layer.described("output").scale_count;
    return wraps ? ConvertPolicy::WRAP : ConvertPolicy::SATURATE;
}

OPERATOR(add) { binary<NEArithmeticAddition>(layer, overflow(layer)); }
OPERATOR(sub) { binary<NEArithmeticSubtraction>(layer, overflow(layer)); }
OPERATOR(mul) {
    binary<NEPixelWiseMultiplication>(layer, 1.f, overflow(layer), RoundingPolicy::TO_ZERO);
}

OPERATOR(activation) {
    ITensor *input = layer["input"];
    layer.apply<NEActivationLayer>(input, layer.output_over(input), layer.activation(""));
}

OPERATOR(quantize) { layer.apply<NEQuantizationLayer>(layer["input"], layer["output"]); }

OPERATOR(dequantize) {
    // The layout tells ACL along which axis per-channel scales run.
    layer.layout = layer.described("input").nchw ? DataLayout::NCHW : DataLayout::NHWC;
    layer.apply<NEDequantizationLayer>(layer["input"], layer["output"]);
}
