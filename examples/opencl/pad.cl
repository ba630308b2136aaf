// Constant padding of uint8 tensors. Try it with:
//   qvalidate run suites/pad.yaml --target opencl:examples/opencl/pad.cl
__kernel void pad_u8(
    __global const uchar *input, __constant int *input_shape, int input_rank,
    __global uchar *output, __constant int *output_shape, float output_scale, int output_offset,
    __constant int *paddings, int mode, float value, __global int *unsupported)
{
    if (mode != QV_CONSTANT) {
        *unsupported = 1;
        return;
    }
    int i = get_global_id(0), from = 0;
    bool inside = true;
    for (int axis = input_rank - 1, rest = i, step = 1; axis >= 0; axis--) {
        int position = rest % output_shape[axis] - paddings[2 * axis];
        inside = inside && position >= 0 && position < input_shape[axis];
        from += position * step;
        rest /= output_shape[axis];
        step *= input_shape[axis];
    }
    uchar border = convert_uchar_sat(round(value / output_scale) + output_offset);
    output[i] = inside ? input[from] : border;
}
