/* Copies `input` to `output`, but misbehaves in the way that the case's id names. */
#define QV_ARENA_BYTES (24u << 20)
#include <stdlib.h>

#include "qvalidate.h"

#define REPLIES 3 /* where qv_serve keeps the real stdout */

static qv_verdict kernel(qv_case *c) {
    static int served;
    const qv_tensor *x = qv_tensor_named(c, "input"), *y = qv_tensor_named(c, "output");
    unsigned char *out = (unsigned char *)y->data;
#define IF(way) if (strstr(c->id, way))
    printf("case %d of this process\n", ++served);
    IF("describe") {
        qv_fixed m = qv_multiplier(c, 1);
        const qv_tensor *w = qv_tensor_named(c, "weights");
        return qv_decline(c, "%s %s %d,%d,%d %s<%g nchw=%d [%u,%u] %g %d %d*%d %d:%d", c->op,
                          c->rounding, qv_int(c, "stride", 1), qv_int(c, "padding", 2),
                          qv_int(c, "bias", 0), qv_text(c, "activation.function"),
                          qv_number(c, "activation.a", 0), x->nchw, x->shape[1], x->shape[3],
                          x->scale, x->offset, w->scale_count, w->axis, m.multiplier, m.shift);
    }
    IF("unwritten") return memcpy(out, x->data, y->bytes - 1), QV_DONE;
    IF("in_place") if (x->data != y->data) return qv_fail(c, "not in place");
    memmove(out, x->data, y->bytes);
    IF("overrun") out[y->bytes] ^= 1;
    IF("underrun") out[-1] ^= 1;
    IF("scribble") ((unsigned char *)x->data)[0] ^= 1;
    IF("abort") abort();
    IF("exit") exit(0);
    IF("hang") for (printf("pid %d\n", (int)getpid());;) pause();
    IF("flood") for (;;) printf("%4000s\n", "again");
    IF("chatter") for (int i = 0; i < 500; i++) printf("%4000s\n", "again");
    IF("garbage") if (write(REPLIES, "nonsense", 8)) pause();
    IF("short") if (write(REPLIES, "\x89QVR", 4)) pause();
    IF("close") if (!close(REPLIES)) pause();
    return QV_DONE;
}

int main(void) {
    puts("a banner");
    fflush(stdout);
    puts("and a line that is still buffered");
    return qv_serve(kernel, "misbehaving kernels");
}
