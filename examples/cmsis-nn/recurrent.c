/* Layers that update a state in place. Each works on a copy, in the tensor that returns it. */
#include "adapter.h"

OPERATOR(svdf) {
    const qv_tensor *x = TENSOR("input"), *w = TENSOR("weights"), *taps = TENSOR("time_weights");
    const qv_tensor *before = TENSOR("state"), *state = TENSOR("state_output");
    const qv_tensor *y = TENSOR("output");
    REQUIRE(is_int8(x), "its SVDF is for int8");
    REQUIRE(encodes_like(before, state) && same_width(state, taps), "its state has one encoding");
    CLAMP(clamp);
    int32_t batch = x->shape[0], depth = x->shape[1], filters = w->shape[0], units = y->shape[1];
    const cmsis_nn_activation whole = {quantized(-INFINITY, state), quantized(INFINITY, state)};
    const cmsis_nn_svdf_params params = {filters / units, x->offset, y->offset, whole, clamp};
    const cmsis_nn_per_tensor_quant_params
        to_state = multiplier_of((double)x->scale * w->scale / state->scale),
        to_output = multiplier_of((double)state->scale * taps->scale / y->scale);
    const cmsis_nn_dims input = {batch, depth, 1, 1}, features = {filters, depth, 1, 1},
                        times = {filters, taps->shape[1], 1, 1}, unused = {0, 0, 0, 0};
    CONTEXT(by_filter, batch * filters * (int32_t)sizeof(int32_t));
    CONTEXT(by_unit, batch * units * (int32_t)sizeof(int32_t));
    CONTEXT(sums, arm_svdf_s8_get_buffer_size(&features));
    memcpy(state->data, before->data, state->bytes);
#define SVDF_OPERANDS                                                                           \
    &by_filter, &by_unit, &params, &to_state, &to_output, &input, x->data, &unused, state->data, \
    &features, w->data, &times, taps->data, &unused, data_of(TENSOR("bias")), &unused, y->data
    if (is_int16(state)) return verdict_of(c, arm_svdf_state_s16_s8(SVDF_OPERANDS));
    if (sums.size) arm_vector_sum_s8(sums.buf, depth, filters, w->data, -x->offset, 0, NULL);
    return verdict_of(c, arm_svdf_s8(&sums, SVDF_OPERANDS));
}

/* One gate's share of `weights`, with its bias and the term of the source's offset added up. */
typedef struct { const int8_t *weights; void *sums; qv_fixed scaling; } gate_part;

static gate_part part_of(qv_case *c, int gate, const char *source, const char *weights,
                         const qv_tensor *bias) {
    const qv_tensor *x = TENSOR(source), *w = TENSOR(weights);
    int32_t units = w->shape[1], depth = w->shape[2];
    size_t bytes = units * (is_int16(x) ? sizeof(int64_t) : sizeof(int32_t));
    const void *start = bias ? (const char *)bias->data + gate * bytes : NULL;
    /* A gate's sum has 12 fractional bits. */
    double multiplier = ldexp((double)x->scale * w->scales[gate % w->scale_count], 12);
    gate_part part = {(const int8_t *)w->data + gate * units * depth, qv_scratch(c, "sums", bytes),
                      qv_fixed_point(multiplier)};
    if (!part.sums) return part;
    if (is_int16(x)) arm_vector_sum_s8_s64(part.sums, depth, units, part.weights, 0, start);
    else arm_vector_sum_s8(part.sums, depth, units, part.weights, -x->offset, 0, start);
    return part;
}

static cmsis_nn_lstm_gate gate_of(qv_case *c, int gate, arm_nn_activation_type function) {
    gate_part input = part_of(c, gate, "input", "weights", TENSOR("bias"));
    gate_part hidden = part_of(c, gate, "hidden_state", "recurrent_weights", NULL);
    return (cmsis_nn_lstm_gate){
        input.scaling.multiplier,  input.scaling.shift,  input.weights,  input.sums,
        hidden.scaling.multiplier, hidden.scaling.shift, hidden.weights, hidden.sums,
        NULL, function};
}

OPERATOR(lstm_sequence) {
    const qv_tensor *x = TENSOR("input"), *hidden = TENSOR("hidden_state"), *y = TENSOR("output");
    const qv_tensor *before = TENSOR("cell_state"), *cell = TENSOR("cell_output");
    REQUIRE(same_width(x, y), "its LSTM is for int8 and int16");
    REQUIRE(encodes_like(hidden, y) && encodes_like(before, cell), "each state has one encoding");
    int exponent, time_major = qv_int(c, "time_major", 0);
    REQUIRE(frexpf(cell->scale, &exponent) == 0.5f && exponent >= -14 && exponent <= -8,
            "its cell state's scale is a power of two, from 2^-15 to 2^-9");
    double clip = qv_number(c, "cell_clip", 0) / cell->scale;
    /* The gates have 15 fractional bits. */
    qv_fixed kept = qv_fixed_point(0x1p-15), admitted = qv_fixed_point(0x1p-30 / cell->scale);
    qv_fixed emitted = qv_fixed_point(0x1p-30 / y->scale);
    const cmsis_nn_lstm_params params = {
        .time_major = time_major,
        .batch_size = x->shape[time_major], .time_steps = x->shape[!time_major],
        .input_size = x->shape[2], .hidden_size = y->shape[2],
        .input_offset = -x->offset, .output_offset = y->offset,
        .forget_to_cell_multiplier = kept.multiplier, .forget_to_cell_shift = kept.shift,
        .input_to_cell_multiplier = admitted.multiplier, .input_to_cell_shift = admitted.shift,
        .output_multiplier = emitted.multiplier, .output_shift = emitted.shift,
        .cell_clip = clip > 0 && clip < INT16_MAX ? (int32_t)clip : INT16_MAX,
        .cell_scale_power = exponent - 1,
        .input_gate = gate_of(c, 0, ARM_SIGMOID), .forget_gate = gate_of(c, 1, ARM_SIGMOID),
        .cell_gate = gate_of(c, 2, ARM_TANH), .output_gate = gate_of(c, 3, ARM_SIGMOID),
    };
    SCRATCH(int16_t, first_gate, cell->size);
    SCRATCH(int16_t, second_gate, cell->size);
    SCRATCH(int8_t, last_output, hidden->bytes);
    memcpy(last_output, hidden->data, hidden->bytes);
    memcpy(cell->data, before->data, cell->bytes);
    cmsis_nn_lstm_context buffers = {first_gate, second_gate, cell->data, last_output};
    RETURN_BY_WIDTH(x, arm_lstm_unidirectional, x->data, y->data, &params, &buffers);
}
