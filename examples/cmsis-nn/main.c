/* CMSIS-NN as a target of qvalidate. */
#include "adapter.h"

#if defined(__ARM_FEATURE_MVE)
#define PATH "Helium"
#elif defined(__ARM_FEATURE_DSP)
#define PATH "the DSP extension"
#else
#define PATH "plain C"
#endif

static qv_verdict kernel(qv_case *c) {
    for (const qv_tensor *t = c->tensors; t < c->tensors + c->tensor_count; t++) {
        REQUIRE(!t->nchw, "its tensors are NHWC");
        REQUIRE(!t->offsets, "it has no blocks");
        for (int axis = 0; axis < t->rank; axis++) /* several kernels silently cut a larger one */
            REQUIRE(t->shape[axis] <= INT16_MAX, "it holds an axis's size in 16 bits");
    }
#define DISPATCH(name) if (qv_is(c, #name)) return run_##name(c);
    OPERATORS(DISPATCH)
    return qv_decline(c, "it has no %s", c->op);
}

int main(void) { return qv_serve(kernel, "CMSIS-NN, in " PATH); }
