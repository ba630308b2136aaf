// Matrix products, and the layers made of them.
#include <arm_compute/core/utils/quantization/AsymmHelpers.h>
#include <arm_compute/runtime/NEON/functions/NEFullyConnectedLayer.h>
#include <arm_compute/runtime/NEON/functions/NEGEMM.h>
#include <arm_compute/runtime/NEON/functions/NEGEMMLowpMatrixMultiplyCore.h>
#include <arm_compute/runtime/NEON/functions/NELSTMLayer.h>
#include <arm_compute/runtime/NEON/functions/NELSTMLayerQuantized.h>
#include <arm_compute/runtime/NEON/functions/NERNNLayer.h>

#include "layer.h"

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
    layer.require_one_type();
    ActivationLayerInfo activation = layer.activation();
    if (!activation.enabled()) activation = ActivationLayerInfo::ActivationFunction::IDENTITY;
    ITensor *recurrent = layer.tensor(layer.view("recurrent_weights").transposed({1, 0}));
    layer.apply<NERNNLayer>(layer["input"], layer["weights"], recurrent, layer["bias"],
                            layer.state(layer.view("hidden_state")), layer["output"], activation);
}

// The matrix that meets number `index` of those in `output`, with broadcasting.
static View matrix(const View &all, const View &output, size_t index, bool transposed = false) {
    View one{all.source, {all.shape.end() - 2, all.shape.end()}, {all.shape.back(), 1}};
    for (size_t back = 3; back <= all.shape.size(); back++) {
        const size_t axis = all.shape.size() - back, length = *(output.shape.end() - back);
        one.start += index % length % all.shape[axis] * all.strides[axis];
        index /= length;
    }
    return transposed ? one.transposed({1, 0}) : one;
}

static void multiply_codes(Layer &layer, ITensor *a, ITensor *b, ITensor *product) {
    const ITensorInfo &output = *product->info();
    GEMMLowpOutputStageInfo stage;
    if (output.data_type() != DataType::S32) {
        require(is_data_type_quantized_asymmetric(output.data_type()), "ACL's product has 8 bits");
        stage.type = GEMMLowpOutputStageType::QUANTIZE_DOWN_FIXEDPOINT;
        stage.output_data_type = output.data_type();
        stage.gemmlowp_offset = output.quantization_info().uniform().offset;
        stage.is_quantized_per_channel = is_data_type_quantized_per_channel(b->info()->data_type());
        std::tie(stage.gemmlowp_min_bound, stage.gemmlowp_max_bound) =
            quantization::get_min_max_values_from_quantized_data_type(output.data_type());
        require(quantization::calculate_quantized_multipliers(a->info()->quantization_info(),
                                                              b->info()->quantization_info(),
                                                              output.quantization_info(), stage));
    }
    for (ITensorInfo *operand : {a->info(), b->info()}) {  // this function adds its offsets
        const QuantizationInfo stated = operand->quantization_info();
        operand->set_quantization_info(
            QuantizationInfo(stated.scale(), {-stated.uniform().offset}));
    }
    GEMMInfo info;
    info.set_gemmlowp_output_stage(stage);
    layer.apply<NEGEMMLowpMatrixMultiplyCore>(a, b, nullptr, product, info);
}

// ACL has no batched product, so this makes one call for each matrix.
OPERATOR(matmul) {
    const View input = layer.view("input"), other = layer.view("other");
    const View output = layer.view("output");
    require(!other.source->scale_count || other.source->scale_count == 1 ||
                other.source->axis == other.source->rank - 1 - layer.whole("transpose_other"),
            "ACL's scales run along the columns");
    layer.layout = DataLayout::NCHW;
    const size_t count = output.acl_shape().total_size_upper(2);
    for (size_t i = 0; i < count; i++) {
        ITensor *a = layer.tensor(matrix(input, output, i, layer.whole("transpose_input")));
        ITensor *b = layer.tensor(matrix(other, output, i, layer.whole("transpose_other")));
        ITensor *product = layer.tensor(matrix(output, output, i));
        if (input.source->scale_count) multiply_codes(layer, a, b, product);
        else layer.apply<NEGEMM>(a, b, nullptr, product, 1.f, 0.f);
    }
}

// The input, forget, cell and output gate's part of a tensor.
static std::array<ITensor *, 4> gates(Layer &layer, const char *name) {
    std::array<ITensor *, 4> parts;
    for (size_t i = 0; i < 4; i++) parts[i] = layer.tensor(layer.view(name).part(i, 4));
    return parts;
}

OPERATOR(lstm) {
    const auto w = gates(layer, "weights"), r = gates(layer, "recurrent_weights");
    const auto b = gates(layer, "bias");
    ITensor *input = layer["input"], *hidden = layer["hidden_state"], *cell = layer["cell_state"];
    ITensor *output = layer["output"], *cell_output = layer["cell_output"];
    if (layer.described("input").scale_count)
        return layer.apply<NELSTMLayerQuantized>(input, w[0], w[1], w[2], w[3], r[0], r[1], r[2],
                                                 r[3], b[0], b[1], b[2], b[3], cell, hidden,
                                                 cell_output, output);
    LSTMParams<ITensor> input_gate;
    input_gate.set_cifg_params(w[0], r[0], nullptr, b[0]);
    LSTMParams<ITensorInfo> input_gate_info;
    input_gate_info.set_cifg_params(w[0]->info(), r[0]->info(), nullptr, b[0]->info());
    TensorInfo state(*output->info());
    ITensor *hidden_output = layer.extra(state);
    ITensor *scratch = layer.extra(
        TensorInfo(TensorShape(4 * state.dimension(0), state.dimension(1)), 1, state.data_type()));
    const ActivationLayerInfo tanh(ActivationLayerInfo::ActivationFunction::TANH, 1, 1);
    layer.apply<NELSTMLayer>(input, w[1], w[2], w[3], r[1], r[2], r[3], b[1], b[2], b[3], hidden,
                             cell, scratch, hidden_output, cell_output, output,
                             Described{input_gate, input_gate_info}, tanh);
}
