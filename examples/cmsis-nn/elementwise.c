/* Arithmetic on two operands, and activation functions. */
#include "adapter.h"

#define BINARY(a, b, y)                                                                   \
    const qv_tensor *a = TENSOR("input"), *b = TENSOR("other"), *y = TENSOR("output");    \
    REQUIRE(same_width(a, b) && same_width(a, y), "it is for int8 or int16 throughout");  \
    REQUIRE(a->size == y->size && b->size == y->size, "it does not broadcast");           \
    CLAMP(clamp)

OPERATOR(add) {
    BINARY(a, b, y);
    int left_shift = is_int16(a) ? 15 : 20;
    double common = 2 * fmax(a->scale, b->scale);
    qv_fixed first = qv_fixed_point(a->scale / common), second = qv_fixed_point(b->scale / common);
    qv_fixed sum = qv_fixed_point(ldexp(common, -left_shift) / y->scale);
    RETURN_BY_WIDTH(a, arm_elementwise_add, a->data, b->data, -a->offset, first.multiplier,
                    first.shift, -b->offset, second.multiplier, second.shift, left_shift, y->data,
                    y->offset, sum.multiplier, sum.shift, clamp.min, clamp.max, y->size);
}

OPERATOR(mul) {
    BINARY(a, b, y);
    qv_fixed product = qv_fixed_point((double)a->scale * b->scale / y->scale);
    RETURN_BY_WIDTH(a, arm_elementwise_mul, a->data, b->data, -a->offset, -b->offset, y->data,
                    y->offset, product.multiplier, product.shift, clamp.min, clamp.max, y->size);
}

static qv_verdict extremum(qv_case *c, __typeof__(arm_minimum_s8) function) {
    const qv_tensor *a = TENSOR("input"), *b = TENSOR("other"), *y = TENSOR("output");
    REQUIRE(is_int8(a) && encodes_like(a, b) && encodes_like(a, y), "it is for int8 of one scale");
    REQUIRE(y->rank <= 4, "it has four axes");
    const cmsis_nn_dims first = dims_of(a), second = dims_of(b), output = dims_of(y);
    const cmsis_nn_context none = {NULL, 0};
    return verdict_of(c, function(&none, a->data, &first, b->data, &second, y->data, &output));
}

OPERATOR(minimum) { return extremum(c, arm_minimum_s8); }
OPERATOR(maximum) { return extremum(c, arm_maximum_s8); }

static qv_verdict relu(qv_case *c, const qv_tensor *x, const qv_tensor *y) {
    REQUIRE(encodes_like(x, y) && !x->offset, "its relu keeps the scale, and has no offset");
    REQUIRE(y->size <= UINT16_MAX, "its relu counts in 16 bits");
    memmove(y->data, x->data, y->bytes);
    if (is_int16(y)) arm_relu_q15(y->data, y->size);
    else arm_relu_q7(y->data, y->size);
    return QV_DONE;
}

OPERATOR(activation) {
    const qv_tensor *x = TENSOR("input"), *y = TENSOR("output");
    if (qv_text_is(c, "function", "relu")) return relu(c, x, y);
    int is_tanh = qv_text_is(c, "function", "tanh") && qv_number(c, "a", 0) == 1 &&
                  qv_number(c, "b", 0) == 1;
    REQUIRE(is_tanh || qv_text_is(c, "function", "logistic"), "it has relu, logistic and tanh");
    REQUIRE(is_int16(x) && is_int16(y) && y->scale == 0x1p-15f, "its tables are for int16");
    int exponent;
    REQUIRE(frexpf(x->scale, &exponent) == 0.5f, "its tables' input scale is a power of two");
    return verdict_of(c, arm_nn_activation_s16(x->data, y->data, y->size, exponent + 11,
                                               is_tanh ? ARM_TANH : ARM_SIGMOID));
}
