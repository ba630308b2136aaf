// qvalidate's own kernels, in OpenCL C 1.2. Each work item computes one element of the output.
// Shapes and types are arguments, so one build serves every case.

#define SHAPE __global const int *
#define TENSOR __global const void *

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDEST double
#else
#define WIDEST float
#endif

// Loads and stores

bool is_float(int type) { return type == QV_FLOAT32 || type == QV_FLOAT16 || type == QV_BFLOAT16; }

long load_integer(TENSOR data, int type, int i) {
    switch (type) {
    case QV_UINT8: return ((__global const uchar *)data)[i];
    case QV_INT8: return ((__global const char *)data)[i];
    case QV_UINT16: return ((__global const ushort *)data)[i];
    case QV_INT16: return ((__global const short *)data)[i];
    case QV_UINT32: return ((__global const uint *)data)[i];
    default: return ((__global const int *)data)[i];
    }
}

float load_float(TENSOR data, int type, int i) {
    if (type == QV_FLOAT16) return vload_half(i, (__global const half *)data);
    if (type == QV_BFLOAT16) return as_float((uint)((__global const ushort *)data)[i] << 16);
    return ((__global const float *)data)[i];
}

float load_real(TENSOR data, int type, int i, float scale, int offset) {
    if (is_float(type)) return load_float(data, type, i);
    return (float)(load_integer(data, type, i) - offset) * scale;
}

void store_integer(__global void *data, int type, int i, long value) {
    switch (type) {
    case QV_UINT8: ((__global uchar *)data)[i] = convert_uchar_sat(value); break;
    case QV_INT8: ((__global char *)data)[i] = convert_char_sat(value); break;
    case QV_UINT16: ((__global ushort *)data)[i] = convert_ushort_sat(value); break;
    case QV_INT16: ((__global short *)data)[i] = convert_short_sat(value); break;
    case QV_UINT32: ((__global uint *)data)[i] = convert_uint_sat(value); break;
    default: ((__global int *)data)[i] = convert_int_sat(value);
    }
}

// Far enough out to saturate every type, and near enough for an offset to be added.
#define SATURATED 0x1p40f

long to_integer(float whole) { return (long)fmin(fmax(whole, -SATURATED), SATURATED); }

void store_real(__global void *data, int type, int i, float value, float scale, int offset) {
    if (type == QV_FLOAT32) {
        ((__global float *)data)[i] = value;
    } else if (type == QV_FLOAT16) {
        vstore_half_rte(value, i, (__global half *)data);
    } else if (type == QV_BFLOAT16) {
        uint bits = as_uint(value);
        uint rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
        ((__global ushort *)data)[i] = isnan(value) ? 0x7FC0 : rounded;
    } else {
        store_integer(data, type, i, to_integer(round(value / scale)) + offset);
    }
}

// Arithmetic

// Unlike clamp(), this keeps a NaN.
float bounded(float x, float low, float high) {
    float raised = x < low ? low : x;
    return raised > high ? high : raised;
}

float logistic(float x) {
    float small = exp(-fabs(x));
    return (x < 0 ? small : 1.0f) / (1.0f + small);
}

float activate(int function, float x, float a, float b) {
    switch (function) {
    case QV_ABS: return fabs(x);
    case QV_SQUARE: return x * x;
    case QV_SQRT: return sqrt(x);
    case QV_RELU: return bounded(x, 0, INFINITY);
    case QV_BOUNDED_RELU: return bounded(x, 0, a);
    case QV_LU_BOUNDED_RELU: return bounded(x, b, a);
    case QV_LINEAR: return fma(a, x, b);
    case QV_LEAKY_RELU: return x < 0 ? a * x : x;
    case QV_ELU: return x < 0 ? a * expm1(x) : x;
    case QV_LOGISTIC: return logistic(x);
    case QV_TANH: return a * tanh(b * x);
    case QV_SOFT_RELU: return fmax(x, 0.0f) + log1p(exp(-fabs(x)));
    case QV_HARD_SWISH: return x >= 3 ? x : x * (fmax(x + 3, 0.0f) / 6);
    case QV_SWISH: return x * logistic(a * x);
    case QV_GELU: return x * (0.5f * erfc(-x * M_SQRT1_2_F));
    default: return x;
    }
}

bool is_clamp(int function) {
    return function == QV_IDENTITY || function == QV_RELU || function == QV_BOUNDED_RELU ||
           function == QV_LU_BOUNDED_RELU;
}

// Few devices have half arithmetic, so a half accumulator is a float that is rounded at each step.
float accumulate(int accumulator, float sum, float term) {
    if (accumulator == QV_F32) return sum + term;
    ushort narrow;
    vstore_half_rte(sum + term, 0, (half *)&narrow);
    return vload_half(0, (half *)&narrow);
}

// (acc × mantissa + nudge) >> 31, where the product may need more than 64 bits.
long high_product(long acc, int mantissa, long nudge) {
    return (acc >> 31) * mantissa + (((acc & 0x7FFFFFFF) * mantissa + nudge) >> 31);
}

long requantize(int rounding, long acc, WIDEST multiplier, int mantissa, int exponent) {
    if (rounding == QV_FLOAT_EVEN) return to_integer(rint((float)acc * (float)multiplier));
    if (rounding == QV_FLOAT_AWAY) return to_integer((float)round(acc * multiplier));
    int left = clamp(exponent, 0, 35), right = clamp(-exponent, 0, 62);
    if (left) acc = clamp(acc, -(1L << (40 - left)), 1L << (40 - left)) * (1L << left);
    long half_step = (1L << right) >> 1;
    long high = high_product(acc, mantissa, rounding == QV_SINGLE && right ? 0 : 1 << 30);
    bool ties_away = rounding == QV_DOUBLE || rounding == QV_DOUBLE_F32;
    return (high + half_step - (ties_away && right && high < 0)) >> right;
}

// Kernels

typedef struct { int n, h, w, c; } Axes;

Axes sizes(SHAPE shape, int layout) {
    int first = layout == QV_NCHW ? 2 : 1;
    Axes size = {shape[0], shape[first], shape[first + 1], shape[layout == QV_NCHW ? 1 : 3]};
    return size;
}

Axes steps(SHAPE shape, int layout) {
    int row = shape[3], plane = shape[2] * row, nchw = layout == QV_NCHW;
    Axes step = {shape[1] * plane, nchw ? row : plane, nchw ? 1 : row, nchw ? plane : 1};
    return step;
}

__kernel void conv2d(
    TENSOR input, int input_type, SHAPE input_shape, int input_offset,
    TENSOR weights, int weights_type, SHAPE weights_shape, int weights_offset,
    TENSOR bias, int bias_type, int has_bias,
    __global void *output, int output_type, SHAPE output_shape, float output_scale,
    int output_offset, int output_min, int output_max,
    int layout, SHAPE stride, SHAPE padding, SHAPE dilation, int groups,
    int activation, float activation_a, float activation_b, int accumulator, int rounding,
    __global const WIDEST *requant_multiplier, __global const int *requant_mantissa,
    __global const int *requant_exponent, __global int *unsupported)
{
    int i = get_global_id(0);
    if (rounding == QV_FLOAT_AWAY && sizeof(WIDEST) < 8) {
        *unsupported = 1;
        return;
    }
    Axes in = sizes(input_shape, layout), in_step = steps(input_shape, layout);
    Axes window = sizes(weights_shape, layout), window_step = steps(weights_shape, layout);
    Axes out = sizes(output_shape, layout), out_step = steps(output_shape, layout);
    int filter = i / out_step.c % out.c;
    int top = i / out_step.h % out.h * stride[0] - padding[0];
    int left = i / out_step.w % out.w * stride[1] - padding[2];
    int origin = i / out_step.n * in_step.n + filter / (out.c / groups) * window.c * in_step.c;

    bool floats = is_float(input_type);
    float sum = has_bias && floats ? load_float(bias, bias_type, filter) : 0;
    long acc = has_bias && !floats ? load_integer(bias, bias_type, filter) : 0;
    for (int row = 0; row < window.h; row++) {
        for (int column = 0; column < window.w; column++) {
            int y = top + row * dilation[0], x = left + column * dilation[1];
            bool inside = y >= 0 && y < in.h && x >= 0 && x < in.w;
            int from = inside ? origin + y * in_step.h + x * in_step.w : 0;
            int tap = filter * window_step.n + row * window_step.h + column * window_step.w;
            for (int c = 0; c < window.c; c++, from += in_step.c, tap += window_step.c) {
                if (floats) {
                    float value = inside ? load_float(input, input_type, from) : 0;
                    float weight = load_float(weights, weights_type, tap);
                    sum = accumulate(accumulator, sum, value * weight);
                } else if (inside) {
                    acc += (load_integer(input, input_type, from) - input_offset) *
                           (load_integer(weights, weights_type, tap) - weights_offset);
                }
            }
        }
    }

    if (floats || !is_clamp(activation)) {
        if (!floats) sum = (float)acc * (float)(requant_multiplier[filter] * output_scale);
        float real = activate(activation, sum, activation_a, activation_b);
        store_real(output, output_type, i, real, output_scale, output_offset);
    } else {
        long code = output_offset + requantize(rounding, acc, requant_multiplier[filter],
                                               requant_mantissa[filter], requant_exponent[filter]);
        store_integer(output, output_type, i, clamp(code, (long)output_min, (long)output_max));
    }
}

__kernel void activation(
    TENSOR input, int input_type, float input_scale, int input_offset,
    __global void *output, int output_type, float output_scale, int output_offset,
    int function, float a, float b)
{
    int i = get_global_id(0);
    float x = load_real(input, input_type, i, input_scale, input_offset);
    store_real(output, output_type, i, activate(function, x, a, b), output_scale, output_offset);
}

__kernel void rnn(
    TENSOR input, int input_type, SHAPE input_shape, TENSOR weights, int weights_type,
    TENSOR recurrent_weights, int recurrent_weights_type, TENSOR bias, int bias_type,
    TENSOR hidden_state, int hidden_state_type, __global void *output, int output_type,
    int units, int activation, float activation_a, float activation_b, int accumulator)
{
    int i = get_global_id(0), batch = i / units, unit = i % units, features = input_shape[1];
    float sum = load_float(bias, bias_type, unit);
    for (int k = 0; k < features; k++) {
        float x = load_float(input, input_type, batch * features + k);
        float weight = load_float(weights, weights_type, unit * features + k);
        sum = accumulate(accumulator, sum, x * weight);
    }
    for (int k = 0; k < units; k++) {
        float state = load_float(hidden_state, hidden_state_type, batch * units + k);
        float weight = load_float(recurrent_weights, recurrent_weights_type, unit * units + k);
        sum = accumulate(accumulator, sum, state * weight);
    }
    store_real(output, output_type, i, activate(activation, sum, activation_a, activation_b), 1, 0);
}

// Where a position outside 0 .. size − 1 reads from. Mirror images repeat.
int mirrored(int position, int size, int mode) {
    int edge = mode == QV_SYMMETRIC, period = max(1, 2 * (size - 1 + edge));
    int phase = (position % period + period) % period;
    return phase < size ? phase : period - edge - phase;
}

__kernel void pad(
    TENSOR input, int input_type, SHAPE input_shape, int input_rank, float input_scale,
    int input_offset, __global void *output, int output_type, SHAPE output_shape,
    float output_scale, int output_offset, SHAPE paddings, int mode, WIDEST value)
{
    int i = get_global_id(0), from = 0;
    bool inside = true;
    for (int axis = input_rank - 1, rest = i, step = 1; axis >= 0; axis--) {
        int size = input_shape[axis], position = rest % output_shape[axis] - paddings[2 * axis];
        inside = inside && position >= 0 && position < size;
        from += mirrored(position, size, mode) * step;
        rest /= output_shape[axis];
        step *= size;
    }
    bool is_border = !inside && mode == QV_CONSTANT;
    if (is_float(output_type) || (!is_border && input_scale != output_scale)) {
        float real = is_border ? (float)value
                               : load_real(input, input_type, from, input_scale, input_offset);
        store_real(output, output_type, i, real, output_scale, output_offset);
    } else {  // without float, which cannot hold every 32-bit integer
        WIDEST limit = SATURATED;
        long centred = is_border ? (long)clamp(round(value / output_scale), -limit, limit)
                                 : load_integer(input, input_type, from) - input_offset;
        store_integer(output, output_type, i, centred + output_offset);
    }
}

int blurred(__global const uchar *image, SHAPE shape, int i, int border, int border_value) {
    int height = shape[0], width = shape[1], sum = 0;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int y = i / width + dy, x = i % width + dx;
            int row = clamp(y, 0, height - 1), column = clamp(x, 0, width - 1);
            bool is_border = border == QV_CONSTANT && (row != y || column != x);
            int weight = (6 - dy * dy - (dy != 0)) * (6 - dx * dx - (dx != 0));  // 1 4 6 4 1
            sum += weight * (is_border ? border_value : image[row * width + column]);
        }
    }
    return sum >> 8;
}

__kernel void gaussian5x5(
    __global const uchar *input, SHAPE input_shape, __global uchar *output,
    int border, int border_value)
{
    int i = get_global_id(0);
    output[i] = blurred(input, input_shape, i, border, border_value);
}

// One level.
__kernel void laplacian_pyramid(
    __global const uchar *input, SHAPE input_shape, __global short *output, __global short *blur,
    __global uchar *next, SHAPE next_shape, int border, int border_value)
{
    int i = get_global_id(0), y = i / input_shape[1], x = i % input_shape[1];
    int smooth = blurred(input, input_shape, i, border, border_value);
    output[i] = input[i] - smooth;
    blur[i] = smooth;
    // Every other pixel, ending on the last.
    if ((input_shape[0] - y) % 2 && (input_shape[1] - x) % 2)
        next[y / 2 * next_shape[1] + x / 2] = smooth;
}
