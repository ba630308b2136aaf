/* What the adapter's files share. Each prepares a case as TFLite Micro prepares a layer. */
#include "qvalidate.h"

#include <math.h>

#include "arm_nnfunctions.h"

#define OPERATORS(X)                                                                         \
    X(conv2d) X(depthwise_conv2d) X(transposed_conv2d) X(fully_connected) X(matmul) X(pool2d) \
    X(add) X(mul) X(minimum) X(maximum) X(activation) X(softmax) X(svdf) X(lstm_sequence)    \
    X(pad) X(transpose) X(reshape) X(concat)
#define OPERATOR(name) qv_verdict run_##name(qv_case *c)
#define DECLARE(name) OPERATOR(name);
OPERATORS(DECLARE)

#define TENSOR(name) qv_tensor_named(c, name)
#define REQUIRE(condition, reason) \
    do { if (!(condition)) return qv_decline(c, reason); } while (0)
/* Declares a guarded buffer of exactly this size, so that a size that is too small shows. */
#define SCRATCH(type, name, count)                             \
    type *name = qv_scratch(c, #name, (count) * sizeof(type)); \
    REQUIRE(name, "the case does not fit in memory")
#define CONTEXT(name, bytes)                     \
    SCRATCH(int8_t, name##_buffer, bytes);       \
    const cmsis_nn_context name = {name##_buffer, bytes}

static inline int is_int8(const qv_tensor *t) {
    return t->type == QV_QASYMM8_SIGNED || t->type == QV_QSYMM8;
}

static inline int is_int16(const qv_tensor *t) { return t->type == QV_QSYMM16; }

static inline int same_width(const qv_tensor *a, const qv_tensor *b) {
    return is_int8(a) ? is_int8(b) : is_int16(a) && is_int16(b);
}

static inline int encodes_like(const qv_tensor *a, const qv_tensor *b) {
    return same_width(a, b) && a->scale == b->scale && a->offset == b->offset;
}

static inline void *data_of(const qv_tensor *t) { return t ? t->data : NULL; }

/* Counted from the last axis, and 1 where the tensor has no such axis. */
static inline int32_t size_from_end(const qv_tensor *t, int axis) {
    return axis < t->rank ? (int32_t)t->shape[t->rank - 1 - axis] : 1;
}

static inline cmsis_nn_dims dims_of(const qv_tensor *t) {
    return (cmsis_nn_dims){size_from_end(t, 3), size_from_end(t, 2), size_from_end(t, 1),
                           size_from_end(t, 0)};
}

/* A parameter [h, w]. */
static inline cmsis_nn_tile tile_of(const qv_case *c, const char *name) {
    return (cmsis_nn_tile){.h = qv_int(c, name, 0), .w = qv_int(c, name, 1)};
}

static inline cmsis_nn_tile leading_padding(const qv_case *c) {
    return (cmsis_nn_tile){.h = qv_int(c, "padding", 0), .w = qv_int(c, "padding", 2)};
}

static inline int32_t quantized(double real, const qv_tensor *t) {
    float highest = is_int16(t) ? INT16_MAX : INT8_MAX;
    return (int32_t)fmaxf(-highest - 1, fminf(roundf((float)real / t->scale) + t->offset, highest));
}

/* The stored values that the fused activation lets through. False if it is no clamp. */
static inline int clamp_of(const qv_case *c, cmsis_nn_activation *range) {
    const char *function = qv_text(c, "activation.function");
    double a = qv_number(c, "activation.a", 0), b = qv_number(c, "activation.b", 0);
    double low = -INFINITY, high = INFINITY;
    if (!strcmp(function, "relu")) low = 0;
    else if (strstr(function, "bounded_relu")) low = fmin(a, b), high = a;
    else if (*function && strcmp(function, "identity")) return 0;
    const qv_tensor *output = TENSOR("output");
    *range = (cmsis_nn_activation){quantized(low, output), quantized(high, output)};
    return 1;
}
#define CLAMP(name)           \
    cmsis_nn_activation name; \
    REQUIRE(clamp_of(c, &name), "it fuses only the relu family")

static inline cmsis_nn_per_tensor_quant_params multiplier_of(double real) {
    qv_fixed fixed = qv_fixed_point(real);
    return (cmsis_nn_per_tensor_quant_params){fixed.multiplier, fixed.shift};
}

static inline qv_verdict verdict_of(qv_case *c, arm_cmsis_nn_status status) {
    if (status == ARM_CMSIS_NN_SUCCESS) return QV_DONE;
    if (status == ARM_CMSIS_NN_FAILURE) return qv_fail(c, "CMSIS-NN reports a failure");
    return qv_decline(c, "CMSIS-NN refuses these arguments");
}
#define RETURN_BY_WIDTH(t, function, ...) \
    return verdict_of(c, is_int16(t) ? function##_s16(__VA_ARGS__) : function##_s8(__VA_ARGS__))
