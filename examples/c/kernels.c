/* A first kernel: a uint8 fully connected layer.
 *     cc -std=c99 -o kernels examples/c/kernels.c
 *     qvalidate run suites/dense.yaml --target exec:./kernels */
#include "qvalidate.h"

static qv_verdict kernel(qv_case *c) {
    if (!qv_is(c, "fully_connected")) return qv_decline(c, "no kernel for %s", c->op);
    const qv_tensor *x = qv_tensor_named(c, "input"), *w = qv_tensor_named(c, "weights");
    const qv_tensor *b = qv_tensor_named(c, "bias"), *y = qv_tensor_named(c, "output");
    if (x->type != QV_QASYMM8 || w->type != QV_QASYMM8 || y->type != QV_QASYMM8 || x->nchw)
        return qv_decline(c, "only qasymm8, channels last");
    if (qv_is_low_bit(c)) return qv_decline(c, "no block scales");
    if (*qv_text(c, "activation.function")) return qv_decline(c, "no fused activation");
    if (*c->rounding && strcmp(c->rounding, "single")) return qv_decline(c, "rounds only once");
    qv_fixed m = qv_multiplier(c, 0);
    if (m.shift < -31 || m.shift > 30) return qv_decline(c, "the multiplier is out of range");

    const uint8_t *input = (const uint8_t *)x->data, *weights = (const uint8_t *)w->data;
    size_t units = w->shape[0], depth = w->shape[1];
    for (size_t i = 0; i < y->size; i++) {
        size_t row = i / units, unit = i % units;
        int64_t sum = b ? ((const int32_t *)b->data)[unit] : 0;
        for (size_t k = 0; k < depth; k++)
            sum += (input[row * depth + k] - x->offset) * (weights[unit * depth + k] - w->offset);
        sum = y->offset + ((sum * m.multiplier + (1LL << (30 - m.shift))) >> (31 - m.shift));
        ((uint8_t *)y->data)[i] = (uint8_t)(sum < 0 ? 0 : sum > 255 ? 255 : sum);
    }
    return QV_DONE;
}

int main(void) { return qv_serve(kernel, "the example kernel in C"); }
