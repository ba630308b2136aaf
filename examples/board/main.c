/* Answers exported cases with a uint8 convolution, and declines the others. Run it in the export's
 * folder. On a board, send() would write to a UART or to the debugger. */
#include <stdint.h>
#include <stdio.h>

#include "cases.h"

#define INTS(name) ((const int32_t *)qvb_get(c, name).data)

static uint8_t output[1 << 16];

static void send(const qvb_case *c, const char *ending, size_t bytes) {
    char path[128];
    snprintf(path, sizeof path, "results/%s.%s", c->name, ending);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(output, 1, bytes, file) != bytes || fclose(file)) perror(path);
}

static int is_supported(const qvb_case *c) {
    return !strcmp(c->op, "conv2d") && qvb_is(c, "layout", "nhwc") && *INTS("groups") == 1 &&
           qvb_is(c, "input_type", "uint8") && qvb_is(c, "weights_type", "uint8") &&
           qvb_is(c, "output_type", "uint8") && qvb_is(c, "rounding", "double") &&
           (qvb_is(c, "activation", "identity") || qvb_is(c, "activation", "relu")) &&
           (size_t)*INTS("output_size") <= sizeof output;
}

static int64_t requantize(int64_t acc, int32_t mantissa, int32_t exponent) {
    int right = exponent < 0 ? -exponent : 0;
    int64_t high = (acc * ((int64_t)1 << (exponent + right)) * mantissa + (1 << 30)) >> 31;
    return right ? (high + ((int64_t)1 << (right - 1)) - (high < 0)) >> right : high;
}

static void conv2d(const qvb_case *c) {
    const uint8_t *input = qvb_get(c, "input").data, *weights = qvb_get(c, "weights").data;
    const int32_t *in = INTS("input_shape"), *out = INTS("output_shape"), *bias = INTS("bias");
    const int32_t *kernel = INTS("kernel"), *stride = INTS("stride");
    const int32_t *padding = INTS("padding"), *dilation = INTS("dilation");
    const int32_t *mantissa = INTS("requant_mantissa"), *exponent = INTS("requant_exponent");
    int32_t input_offset = *INTS("input_offset"), weights_offset = *INTS("weights_offset");
    int32_t offset = *INTS("output_offset"), low = *INTS("output_min"), high = *INTS("output_max");
    int32_t terms = kernel[0] * kernel[1] * in[3], size = *INTS("output_size");

    for (int32_t i = 0; i < size; i++) {
        int32_t filter = i % out[3], pixel = i / out[3], batch = pixel / out[2] / out[1];
        int32_t acc = bias ? bias[filter] : 0;
        for (int32_t k = 0; k < terms; k++) {
            int32_t row = k / in[3] / kernel[1], column = k / in[3] % kernel[1];
            int32_t y = pixel / out[2] % out[1] * stride[0] - padding[0] + row * dilation[0];
            int32_t x = pixel % out[2] * stride[1] - padding[2] + column * dilation[1];
            int32_t value = input_offset;
            if (y >= 0 && y < in[1] && x >= 0 && x < in[2])
                value = input[((batch * in[1] + y) * in[2] + x) * in[3] + k % in[3]];
            acc += (value - input_offset) * (weights[filter * terms + k] - weights_offset);
        }
        int64_t code = offset + requantize(acc, mantissa[filter], exponent[filter]);
        output[i] = (uint8_t)(code < low ? low : code > high ? high : code);
    }
}

int main(void) {
    for (const qvb_case *c = qvb_cases; c < qvb_cases + QVB_CASE_COUNT; c++) {
        if (is_supported(c)) {
            conv2d(c);
            send(c, "output.bin", (size_t)*INTS("output_size"));
        } else {
            send(c, "unsupported", 0);
        }
    }
    return 0;
}
