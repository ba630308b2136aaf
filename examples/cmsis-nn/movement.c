/* Operators that copy int8 values. */
#include "adapter.h"

#define COPY(x, y)                                                                  \
    const qv_tensor *x = TENSOR("input"), *y = TENSOR("output");                    \
    REQUIRE(is_int8(x) && encodes_like(x, y), "it copies int8, and keeps the scale")

OPERATOR(reshape) {
    COPY(x, y);
    arm_reshape_s8(x->data, y->data, y->size);
    return QV_DONE;
}

OPERATOR(pad) {
    COPY(x, y);
    REQUIRE(x->rank <= 4 && qv_text_is(c, "mode", "constant"), "it pads four axes with a constant");
    cmsis_nn_dims input = dims_of(x), sides[2];
    for (int side = 0; side < 2; side++) { /* a missing axis reads as 0 */
        int last = 2 * (x->rank - 1) + side;
        sides[side] = (cmsis_nn_dims){
            qv_int(c, "paddings", last - 6), qv_int(c, "paddings", last - 4),
            qv_int(c, "paddings", last - 2), qv_int(c, "paddings", last)};
    }
    int8_t value = quantized(qv_number(c, "value", 0), y);
    return verdict_of(c, arm_pad_s8(x->data, y->data, value, &input, &sides[0], &sides[1]));
}

/* This kernel, unlike the others, takes a shape from its first axis on. */
static cmsis_nn_dims leading_dims(const qv_tensor *t) {
    int32_t sizes[4] = {1, 1, 1, 1};
    for (int axis = 0; axis < t->rank; axis++) sizes[axis] = t->shape[axis];
    return (cmsis_nn_dims){sizes[0], sizes[1], sizes[2], sizes[3]};
}

OPERATOR(transpose) {
    COPY(x, y);
    REQUIRE(x->rank <= 4, "it has four axes");
    uint32_t order[4];
    for (int axis = 0; axis < x->rank; axis++)
        order[axis] = (qv_int(c, "perm", axis) + x->rank) % x->rank;
    const cmsis_nn_dims input = leading_dims(x), output = leading_dims(y);
    const cmsis_nn_transpose_params params = {x->rank, order};
    return verdict_of(c, arm_transpose_s8(x->data, y->data, &input, &output, &params));
}

OPERATOR(concat) {
    const qv_tensor *y = TENSOR("output");
    int from_end = y->rank - 1 - (qv_int(c, "axis", 0) + y->rank) % y->rank;
    int32_t length = size_from_end(y, from_end), start = 0;
    REQUIRE(y->rank <= 4 && y->size <= UINT16_MAX, "it joins four axes, counted in 16 bits");
    for (const qv_tensor *x = c->tensors; x != y; x++)
        REQUIRE(is_int8(x) && encodes_like(x, y), "it copies int8, and keeps the scale");
    for (const qv_tensor *x = c->tensors; x != y; start += size_from_end(x++, from_end)) {
        const cmsis_nn_dims d = dims_of(x);
#define PART x->data, d.c, d.w, d.h, d.n, y->data
        if (from_end == 0) arm_concatenation_s8_x(PART, length, start);
        else if (from_end == 1) arm_concatenation_s8_y(PART, length, start);
        else if (from_end == 2) arm_concatenation_s8_z(PART, length, start);
        else arm_concatenation_s8_w(PART, start);
    }
    return QV_DONE;
}
