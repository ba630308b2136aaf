// Operators that compute each output from one element of each input.
#include <arm_compute/runtime/NEON/functions/NEActivationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticAddition.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticSubtraction.h>
#include <arm_compute/runtime/NEON/functions/NECast.h>
#include <arm_compute/runtime/NEON/functions/NEDequantizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEElementwiseOperations.h>
#include <arm_compute/runtime/NEON/functions/NEElementwiseUnaryLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFloor.h>
#include <arm_compute/runtime/NEON/functions/NEPReluLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPixelWiseMultiplication.h>
#include <arm_compute/runtime/NEON/functions/NEQuantizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NESelect.h>

#include "layer.h"

template <class Function> static void unary(Layer &layer) {
    layer.apply<Function>(layer["input"], layer["output"]);
}

template <class Function, class... Options> static void binary(Layer &layer, Options... options) {
    require(!layer.activation().enabled(), "ACL's elementwise functions fuse no activation");
    ITensor *input = layer["input"];
    layer.apply<Function>(input, layer["other"], layer.output_over(input), options...);
}

static void compare(Layer &layer, ComparisonOperation operation) {
    layer.apply<NEElementwiseComparison>(layer["input"], layer["other"], layer["output"],
                                         operation);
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
OPERATOR(div) { binary<NEElementwiseDivision>(layer); }
OPERATOR(minimum) { binary<NEElementwiseMin>(layer); }
OPERATOR(maximum) { binary<NEElementwiseMax>(layer); }
OPERATOR(squared_difference) { binary<NEElementwiseSquaredDiff>(layer); }
OPERATOR(pow) { binary<NEElementwisePower>(layer); }
OPERATOR(prelu) { layer.apply<NEPReluLayer>(layer["input"], layer["alpha"], layer["output"]); }

OPERATOR(equal) { compare(layer, ComparisonOperation::Equal); }
OPERATOR(not_equal) { compare(layer, ComparisonOperation::NotEqual); }
OPERATOR(less) { compare(layer, ComparisonOperation::Less); }
OPERATOR(less_equal) { compare(layer, ComparisonOperation::LessEqual); }
OPERATOR(greater) { compare(layer, ComparisonOperation::Greater); }
OPERATOR(greater_equal) { compare(layer, ComparisonOperation::GreaterEqual); }

OPERATOR(select) {
    layer.require_same_encoding("input");
    layer.require_same_encoding("other");
    // ACL would take a shorter condition to run along the outermost axis.
    for (const char *name : {"condition", "input", "other"})
        require(layer.described(name).size == layer.described("output").size,
                "ACL's select does not broadcast");
    layer.apply<NESelect>(layer["condition"], layer["input"], layer["other"], layer["output"]);
}

OPERATOR(activation) {
    ITensor *input = layer["input"];
    layer.apply<NEActivationLayer>(input, layer.output_over(input), layer.activation(""));
}

OPERATOR(exp) { unary<NEExpLayer>(layer); }
OPERATOR(log) { unary<NELogLayer>(layer); }
OPERATOR(rsqrt) { unary<NERsqrtLayer>(layer); }
OPERATOR(neg) { unary<NENegLayer>(layer); }
OPERATOR(floor) { unary<NEFloor>(layer); }
OPERATOR(round) { unary<NERoundLayer>(layer); }

OPERATOR(quantize) { unary<NEQuantizationLayer>(layer); }
OPERATOR(requantize) { unary<NEQuantizationLayer>(layer); }

OPERATOR(dequantize) {
    // The layout tells ACL along which axis per-channel scales run.
    layer.layout = layer.described("input").nchw ? DataLayout::NCHW : DataLayout::NHWC;
    unary<NEDequantizationLayer>(layer);
}

OPERATOR(cast) {
    require(!layer.whole("nearest"), "ACL's cast truncates");
    const auto plain = [&](const char *name) {
        const qv_type type = layer.described(name).type;
        require(type != QV_BOOL, "ACL has no boolean type to cast");
        ITensor *tensor = layer[name];
        if (type == QV_S8)
            tensor->info()->set_data_type(DataType::QASYMM8_SIGNED);  // its signed byte
        return tensor;
    };
    layer.apply<NECast>(plain("input"), plain("output"), overflow(layer));
}
