/* Convolutions and matrix products. */
#include "adapter.h"

typedef struct {
    const qv_tensor *x, *w, *y;
    int int4, int16, narrow_bias;
    void *bias;
    cmsis_nn_dims input, filter, output, bias_dims;
    cmsis_nn_activation clamp;
    cmsis_nn_per_channel_quant_params multipliers;
} layer;

/* The kernels take the padding before the input, and the output's size implies that after it. */
static int has_usual_padding(const qv_case *c) {
    for (int axis = 0; axis < 2; axis++) {
        int before = qv_int(c, "padding", 2 * axis), after = qv_int(c, "padding", 2 * axis + 1);
        int span = (qv_int(c, "kernel", axis) - 1) * qv_int(c, "dilation", axis) + 1;
        if (after < before || after > before + 1 || before + after >= span) return 0;
    }
    return 1;
}

static qv_verdict prepare(qv_case *c, layer *l) {
    const qv_tensor *x = TENSOR("input"), *w = TENSOR("weights"), *y = TENSOR("output");
    const qv_tensor *bias = TENSOR("bias");
    int int4 = w->type == QV_QSYMM4 || w->type == QV_QSYMM4_PER_CHANNEL, int16 = is_int16(x);
    int dense = qv_is(c, "fully_connected");
    REQUIRE(same_width(x, y), "its layers are int8 or int16 throughout");
    REQUIRE(is_int8(w) || w->type == QV_QSYMM8_PER_CHANNEL || (int4 && !int16),
            "its weights are int8, or int4 beside int8");
    REQUIRE(!w->offset || (dense && !int16), "its weights have no offset");
    REQUIRE(!bias || bias->type == QV_S32 || bias->type == QV_S64, "its bias is an integer");
    REQUIRE(dense || has_usual_padding(c), "its padding is centred, and less than the kernel");
    CLAMP(clamp);
    int32_t channels = size_from_end(y, 0);
    SCRATCH(int32_t, multipliers, channels);
    SCRATCH(int32_t, shifts, channels);
    for (int i = 0; i < channels; i++) {
        qv_fixed fixed = qv_multiplier(c, i);
        multipliers[i] = fixed.multiplier, shifts[i] = fixed.shift;
        REQUIRE(fixed.shift < 8, "its multipliers are below 128");
    }
    *l = (layer){x, w, y, int4, int16, bias && bias->type == QV_S32, data_of(bias), dims_of(x),
                 dims_of(w), dims_of(y), {1, 1, 1, channels}, clamp, {multipliers, shifts}};
    REQUIRE(!int16 || !l->narrow_bias || qv_is(c, "conv2d"), "beside int16, its bias is s64");
    return QV_DONE;
}

#define LAYER(l)                         \
    layer l;                             \
    qv_verdict prepared = prepare(c, &l); \
    if (prepared != QV_DONE) return prepared
#define OFFSETS(l) .input_offset = -l.x->offset, .output_offset = l.y->offset, .activation = l.clamp
#define WINDOW                                                     \
    .stride = tile_of(c, "stride"), .padding = leading_padding(c), \
    .dilation = tile_of(c, "dilation")
/* The last arguments of every kernel in this file. */
#define OPERANDS(l, bias) \
    &l.input, l.x->data, &l.filter, l.w->packed, &l.bias_dims, bias, &l.output, l.y->data
/* Asks a wrapper how much scratch memory it needs, and gives it just that. */
#define RETURN_WRAPPED(function, l, params, bias)                                               \
    do {                                                                                        \
        CONTEXT(context, function##_get_buffer_size(&params, &l.input, &l.filter, &l.output));  \
        return verdict_of(c, function(&context, &params, &l.multipliers, OPERANDS(l, bias)));   \
    } while (0)

OPERATOR(conv2d) {
    LAYER(l);
    const cmsis_nn_conv_params params = {OFFSETS(l), WINDOW};
    REQUIRE(qv_int(c, "groups", 0) == 1 || !(l.int4 || l.int16), "its groups are for int8");
    const cmsis_nn_bias_data bias = {l.bias, l.narrow_bias};
    if (l.int16) RETURN_WRAPPED(arm_convolve_wrapper_s16, l, params, &bias);
    if (l.int4) RETURN_WRAPPED(arm_convolve_wrapper_s4, l, params, l.bias);
    RETURN_WRAPPED(arm_convolve_wrapper_s8, l, params, l.bias);
}

OPERATOR(depthwise_conv2d) {
    LAYER(l);
    const cmsis_nn_dw_conv_params params = {OFFSETS(l), WINDOW,
                                            .ch_mult = qv_int(c, "multiplier", 0)};
    if (l.int16) RETURN_WRAPPED(arm_depthwise_conv_wrapper_s16, l, params, l.bias);
    if (l.int4) RETURN_WRAPPED(arm_depthwise_conv_wrapper_s4, l, params, l.bias);
    RETURN_WRAPPED(arm_depthwise_conv_wrapper_s8, l, params, l.bias);
}

OPERATOR(transposed_conv2d) {
    LAYER(l);
    const cmsis_nn_transpose_conv_params params = {OFFSETS(l), WINDOW};
    REQUIRE(!l.int4 && !l.int16, "its transposed convolution is for int8");
    REQUIRE(qv_int(c, "groups", 0) == 1 && params.dilation.h == 1 && params.dilation.w == 1,
            "it has neither groups nor dilation here");
    const cmsis_nn_tile extra = tile_of(c, "output_padding");
    REQUIRE((!extra.h || l.output.h <= l.input.h * params.stride.h) &&
                (!extra.w || l.output.w <= l.input.w * params.stride.w),
            "its output_padding only fills up the last stride");
    CONTEXT(context,
            arm_transpose_conv_s8_get_buffer_size(&params, &l.input, &l.filter, &l.output));
    CONTEXT(reversed,
            arm_transpose_conv_s8_get_reverse_conv_buffer_size(&params, &l.input, &l.filter));
    return verdict_of(c, arm_transpose_conv_wrapper_s8(&context, &reversed, &params, &l.multipliers,
                                                       OPERANDS(l, l.bias)));
}

OPERATOR(fully_connected) {
    LAYER(l);
    const cmsis_nn_fc_params params = {OFFSETS(l), .filter_offset = -l.w->offset};
    int32_t depth = l.input.c, units = l.output.c, rows = (int32_t)l.y->size / units;
    l.input = (cmsis_nn_dims){rows, 1, 1, depth};
    l.filter = (cmsis_nn_dims){depth, 1, 1, units};
    l.output = (cmsis_nn_dims){rows, 1, 1, units};
    const cmsis_nn_quant_params each = {l.multipliers.multiplier, l.multipliers.shift,
                                        l.w->scale_count > 1};
    const cmsis_nn_per_tensor_quant_params one = {*each.multiplier, *each.shift};
    REQUIRE(!each.is_per_channel || !(l.int4 || l.int16), "its scales by channel are for int8");
    CONTEXT(sums, arm_fully_connected_s8_get_buffer_size(&l.filter));
    if (l.int16)
        return verdict_of(c, arm_fully_connected_s16(&sums, &params, &one, OPERANDS(l, l.bias)));
    if (l.int4)
        return verdict_of(c, arm_fully_connected_s4(&sums, &params, &one, OPERANDS(l, l.bias)));
    if (sums.size) /* Helium's kernel wants the bias and the offsets' terms added up beforehand */
        arm_vector_sum_s8(sums.buf, depth, units, l.w->data, params.input_offset,
                          params.filter_offset, l.bias);
    return verdict_of(c,
                      arm_fully_connected_wrapper_s8(&sums, &params, &each, OPERANDS(l, l.bias)));
}

/* The kernels multiply rows by rows, so the caller transposes what is not laid out so. */
static void *transposed(qv_case *c, const qv_tensor *t, cmsis_nn_dims *dims) {
    size_t item = qv_type_bytes(t->type), rows = dims->w, columns = dims->c;
    char *copy = qv_scratch(c, "transposed", t->bytes);
    for (size_t i = 0; copy && i < t->size; i++) {
        size_t within = i % (rows * columns);
        size_t place = i - within + within % columns * rows + within / columns;
        memcpy(copy + place * item, (const char *)t->data + i * item, item);
    }
    dims->w = columns, dims->c = rows;
    return copy;
}

OPERATOR(matmul) {
    const qv_tensor *a = TENSOR("input"), *b = TENSOR("other"), *y = TENSOR("output");
    REQUIRE(same_width(a, b) && same_width(a, y), "its matmul is int8 or int16 throughout");
    REQUIRE(y->rank <= 4, "it has four axes");
    cmsis_nn_dims left = dims_of(a), right = dims_of(b), output = dims_of(y);
    const void *rows = qv_int(c, "transpose_input", 0) ? transposed(c, a, &left) : a->data;
    const void *columns = qv_int(c, "transpose_other", 0) ? b->data : transposed(c, b, &right);
    CLAMP(clamp);
    const cmsis_nn_bmm_params params = {.fc_params = {-a->offset, -b->offset, y->offset, clamp}};
    const cmsis_nn_per_tensor_quant_params scaling =
        multiplier_of((double)a->scale * b->scale / y->scale);
    REQUIRE(scaling.shift < 8, "its multipliers are below 128");
    CONTEXT(sums, right.w * (int32_t)sizeof(int32_t));
    if (is_int16(a))
        return verdict_of(c, arm_batch_matmul_s16(&sums, &params, &scaling, &left, rows, &right,
                                                  columns, &output, y->data));
    return verdict_of(c, arm_batch_matmul_s8(&sums, &params, &scaling, &left, rows, &right, columns,
                                             &output, y->data));
}
