// Normalization.
#include <arm_compute/runtime/NEON/functions/NEArithmeticAddition.h>
#include <arm_compute/runtime/NEON/functions/NEBatchNormalizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEInstanceNormalizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEL2NormalizeLayer.h>
#include <arm_compute/runtime/NEON/functions/NEMeanStdDevNormalizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPixelWiseMultiplication.h>

#include "layer.h"

OPERATOR(batch_norm) {
    layer.take_channels_from(layer.whole("axis"));
    ITensor *input = layer["input"];
    layer.apply<NEBatchNormalizationLayer>(input, layer.output_over(input), layer["mean"],
                                           layer["variance"], layer["beta"], layer["gamma"],
                                           float(layer.number("epsilon")), layer.activation());
}

OPERATOR(l2_norm) {
    const int dimension = layer.dimension(layer.whole("axis"));
    require(dimension < 3, "ACL normalizes along one of the three innermost axes");
    layer.apply<NEL2NormalizeLayer>(layer["input"], layer["output"], dimension,
                                    float(layer.number("epsilon")));
}

// ACL's layer and instance normalization take no tensors for these, so two more functions follow.
static void apply_gamma_and_beta(Layer &layer, const View &output,
                                 const std::vector<size_t> &shape) {
    const auto coefficient = [&](const char *name) {
        return layer.tensor(layer.view(name).reshaped(shape));
    };
    layer.apply<NEPixelWiseMultiplication>(layer.state(output), coefficient("gamma"),
                                           layer.tensor(output), 1.f, ConvertPolicy::SATURATE,
                                           RoundingPolicy::TO_ZERO);
    layer.apply<NEArithmeticAddition>(layer.state(output), coefficient("beta"),
                                      layer.tensor(output), ConvertPolicy::SATURATE);
}

OPERATOR(layer_norm) {
    const std::vector<int> axes = layer.wholes("axes");
    for (size_t i = 0; i < axes.size(); i++)
        require(layer.dimension(axes[i]) == int(axes.size() - 1 - i),
                "ACL normalizes over the innermost axes");
    const size_t length = layer.described("gamma").size;
    const std::vector<size_t> rows = {layer.described("input").size / length, length};
    const View output = layer.view("output").reshaped(rows);
    layer.apply<NEMeanStdDevNormalizationLayer>(layer.tensor(layer.view("input").reshaped(rows)),
                                                layer.tensor(output),
                                                float(layer.number("epsilon")));
    apply_gamma_and_beta(layer, output, {length});
}

OPERATOR(instance_norm) {
    const View input = layer.view("input");
    const size_t batch = input.shape[0], channels = layer.described("gamma").size;
    std::vector<size_t> shape = input.shape, per_channel = {channels, 1, 1};
    if (shape.size() != 4) shape = {batch, 1, input.source->size / batch / channels, channels};
    if (!input.source->nchw) {
        layer.layout = DataLayout::NHWC;
        per_channel = {channels};
    }
    const View output = layer.view("output").reshaped(shape);
    layer.apply<NEInstanceNormalizationLayer>(layer.tensor(input.reshaped(shape)),
                                              layer.tensor(output), 1.f, 0.f,
                                              float(layer.number("epsilon")));
    apply_gamma_and_beta(layer, output, per_channel);
}
