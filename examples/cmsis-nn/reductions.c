/* Pooling and softmax. */
#include "adapter.h"

OPERATOR(pool2d) {
    const qv_tensor *x = TENSOR("input"), *y = TENSOR("output");
    int maximum = qv_text_is(c, "function", "max"), padded = 0;
    for (int side = 0; side < 4; side++) padded |= qv_int(c, "padding", side);
    REQUIRE(maximum || qv_text_is(c, "function", "avg"), "it pools by maximum and by mean");
    REQUIRE(encodes_like(x, y), "it pools int8 and int16, and keeps the scale");
    REQUIRE(maximum || !padded || !qv_int(c, "count_padding", 0), "its means leave padding out");
    CLAMP(clamp);
    const cmsis_nn_pool_params params = {tile_of(c, "stride"), leading_padding(c), clamp};
    const cmsis_nn_dims input = dims_of(x), output = dims_of(y);
    const cmsis_nn_dims window = {1, qv_int(c, "kernel", 0), qv_int(c, "kernel", 1), 1};
    CONTEXT(sums, maximum       ? 0
                  : is_int16(x) ? arm_avgpool_s16_get_buffer_size(output.w, input.c)
                                : arm_avgpool_s8_get_buffer_size(output.w, input.c));
#define POOL(function) function(&sums, &params, &input, x->data, &window, &output, y->data)
    if (maximum) return verdict_of(c, is_int16(x) ? POOL(arm_max_pool_s16) : POOL(arm_max_pool_s8));
    return verdict_of(c, is_int16(x) ? POOL(arm_avgpool_s16) : POOL(arm_avgpool_s8));
}

enum { SEGMENTS = 512 };

static double over_one_plus(double x) { return 1 / (1 + x); }

static double held(double x, int in_float) { return in_float ? (float)x : x; }

/* A table of 2^15 f(x), in which each node is moved by half of what its chord misses by. */
static void fill(int16_t *table, double (*f)(double), double low, double high, int in_float) {
    double step = (high - low) / SEGMENTS;
    for (int i = 0; i <= SEGMENTS; i++) {
        double at[3];
        for (int j = 0; j < 3; j++) at[j] = 32768 * held(f(low + (i + j / 2.0) * step), in_float);
        double miss = round(held(round(at[0]) + at[2], in_float) / 2) - round(at[1]);
        table[i] = (int16_t)fmin(round(at[0]) - (i < SEGMENTS) * round(miss / 2), INT16_MAX);
    }
}

static qv_verdict softmax_int16(qv_case *c, int32_t rows, int32_t width, double gain) {
    /* The caller brings the tables. TFLite Micro works them out in float, and LiteRT in double. */
    static int16_t powers[2][SEGMENTS + 1], inverses[2][SEGMENTS + 1];
    int in_float = strcmp(c->rounding, "tflite") != 0;
    if (!*inverses[in_float]) {
        fill(powers[in_float], exp, -10, 0, in_float);
        fill(inverses[in_float], over_one_plus, 0, 1, in_float);
    }
    const cmsis_nn_softmax_lut_s16 tables = {powers[in_float], inverses[in_float]};
    qv_fixed scaling = qv_fixed_point(gain / (10.0 / 65535));
    return verdict_of(c, arm_softmax_s16(TENSOR("input")->data, rows, width, scaling.multiplier,
                                         scaling.shift, &tables, TENSOR("output")->data));
}

OPERATOR(softmax) {
    const qv_tensor *x = TENSOR("input"), *y = TENSOR("output");
    int32_t width = size_from_end(x, 0), rows = (int32_t)x->size / width;
    double gain = (double)(float)qv_number(c, "beta", 0) * x->scale;
    REQUIRE((qv_int(c, "axis", 0) + 1) % x->rank == 0, "its softmax runs along the last axis");
    REQUIRE(gain > 0 && !qv_int(c, "log", 0), "its softmax has a positive beta and no logarithm");
    if (is_int16(x) && is_int16(y) && y->scale == 0x1p-15f)
        return softmax_int16(c, rows, width, gain);
    int is_unsigned = x->type == QV_QASYMM8 && y->type == QV_QASYMM8 && y->offset == 0;
    int is_signed = is_int8(x) && is_int8(y) && y->offset == INT8_MIN;
    REQUIRE((is_signed || is_unsigned) && y->scale == 0x1p-8f, "its softmax's output spans 0 to 1");
    /* The exponents have 5 whole bits, and what lies further below the maximum counts as 0. */
    qv_fixed scaling = qv_fixed_point(fmin(ldexp(gain, 26), INT32_MAX));
    REQUIRE(scaling.shift >= 0, "its softmax needs a scale of at least 2^-27");
    int32_t lowest = -((31 << 26) >> scaling.shift);
    if (is_signed)
        arm_softmax_s8(x->data, rows, width, scaling.multiplier, scaling.shift, lowest, y->data);
    else arm_softmax_u8(x->data, rows, width, scaling.multiplier, scaling.shift, lowest, y->data);
    return QV_DONE;
}
