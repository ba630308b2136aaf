/* Negates f32 tensors, and strays in the way that the case's id names. */
#include <math.h> /* first, as users do; under -std=c99 that hides sigaction */
#define QV_ARENA_BYTES (4u << 20)
#define QV_STRIDES "rows"
#include "qvalidate.h"

#define IF(way) if (strstr(c->id, way))

static qv_verdict dense(qv_case *c) {
    const qv_tensor *x = qv_tensor_named(c, "input"), *w = qv_tensor_named(c, "weights");
    const qv_tensor *y = qv_tensor_named(c, "output");
    size_t units = w->shape[0], depth = w->shape[1];
    for (size_t i = 0; i < y->size; i++) {
        size_t row = i / units, unit = i % units;
        double sum = 0;
        for (size_t k = 0; k < depth; k++) {
            size_t at = unit * depth + k, block = qv_block_of(w, at);
            int code = ((const uint8_t *)w->packed)[at / 2] >> at % 2 * 4 & 15;
            IF("unpacked") code = ((const uint8_t *)w->data)[unit * w->strides[0] + k];
            IF("neighbour") block ^= 1;
            sum += ((const float *)x->data)[row * x->strides[0] + k] * (double)w->scales[block] *
                   (code - w->offsets[block]);
        }
        ((float *)y->data)[row * y->strides[0] + unit] = (float)sum;
    }
    return QV_DONE;
}

static qv_verdict kernel(qv_case *c) {
    static float kept[1024];
    static const volatile float *kept_from;
    if (qv_is(c, "fully_connected")) return dense(c);
    const qv_tensor *x = qv_tensor_named(c, "input"), *y = qv_tensor_named(c, "output");
    volatile float *in = (float *)x->data, *out = (float *)y->data, *work = NULL;
    size_t width = x->shape[1], from = x->strides[0], to = y->strides[0];
    IF("addresses") return qv_decline(c, "%d %d", (int)((uintptr_t)in % 128), (int)((uintptr_t)out % 128));
    IF("scratch") {
        work = (float *)qv_scratch(c, "the partial sums", strstr(c->id, "huge") ? 5u << 20 : 40);
        if (!work) return QV_DONE;
        IF("short") work[10] = 0;
        if (!strstr(c->id, "dirty")) work[9] = 0;
    }
    IF("cache") {
        if (kept_from != in) memcpy(kept, x->data, x->bytes);
        kept_from = in;
        in = kept;
    }
    IF("dense") from = width;
    for (size_t i = 0; i < y->size; i++)
        out[i / width * to + i % width] = -in[i / width * from + i % width] - (work ? 0 * work[9] : 0);
    IF("gap") if (to > width) out[width] = 0;
    IF("read_past") (void)in[x->bytes / 4 + 15];
    IF("read_next") (void)in[x->bytes / 4];
    IF("read_before") (void)in[-16];
    IF("write_far") out[y->bytes / 4 + 200] = 1;
    return QV_DONE;
}

int main(void) { return qv_serve(kernel, "straying kernels"); }
