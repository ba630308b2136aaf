// Operators that rearrange elements.
#include <arm_compute/runtime/NEON/functions/NEBatchToSpaceLayer.h>
#include <arm_compute/runtime/NEON/functions/NEChannelShuffleLayer.h>
#include <arm_compute/runtime/NEON/functions/NEConcatenateLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDepthToSpaceLayer.h>
#include <arm_compute/runtime/NEON/functions/NEGather.h>
#include <arm_compute/runtime/NEON/functions/NEPadLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPermute.h>
#include <arm_compute/runtime/NEON/functions/NEReshapeLayer.h>
#include <arm_compute/runtime/NEON/functions/NEReverse.h>
#include <arm_compute/runtime/NEON/functions/NEScale.h>
#include <arm_compute/runtime/NEON/functions/NESpaceToBatchLayer.h>
#include <arm_compute/runtime/NEON/functions/NESpaceToDepthLayer.h>
#include <arm_compute/runtime/NEON/functions/NESplit.h>
#include <arm_compute/runtime/NEON/functions/NEStridedSlice.h>
#include <arm_compute/runtime/NEON/functions/NETile.h>
#include <arm_compute/runtime/NEON/functions/NETranspose.h>

#include "layer.h"

template <class Function, class... Options>
static void rearrange(Layer &layer, Options... options) {
    layer.require_same_encoding();
    layer.apply<Function>(layer["input"], layer["output"], options...);
}

// A parameter that has one item for each axis, innermost first.
template <class List> static List by_dimension(const Layer &layer, const char *name) {
    require(layer.rank() <= int(List::num_max_dimensions), "ACL's tensors have at most 6 axes");
    List list;
    for (int axis = layer.rank(); axis-- > 0;)
        list.set(layer.dimension(axis), layer.whole(name, axis));
    return list;
}

static PixelValue stored(double real, const ITensorInfo &info) {
    const DataType type = info.data_type();
    if (!is_data_type_float(type) && !is_data_type_quantized(type) && type != DataType::BFLOAT16) {
        const bool is_signed =
            type == DataType::S8 || type == DataType::S16 || type == DataType::S32;
        const double end = std::ldexp(1, 8 * info.element_size() - is_signed);
        require(real == std::trunc(real) && real < end && real >= -end * is_signed,
                "ACL takes the constant in the tensor's own type");
    }
    return PixelValue(real, type, info.quantization_info());
}

OPERATOR(pad) {
    layer.require_same_encoding();
    ITensor *input = layer["input"];
    PaddingList paddings;
    for (int axis = layer.rank(); axis-- > 0;)
        paddings.emplace_back(layer.whole("paddings", 2 * axis),
                              layer.whole("paddings", 2 * axis + 1));
    const std::string name = layer.text("mode");
    const PaddingMode mode = name == "constant"  ? PaddingMode::CONSTANT
                             : name == "reflect" ? PaddingMode::REFLECT
                                                 : PaddingMode::SYMMETRIC;
    const PixelValue value = stored(layer.number("value"), *input->info());
    layer.apply<NEPadLayer>(input, layer["output"], paddings, value, mode);
}

OPERATOR(concat) {
    const qv_type type = layer.described("output").type;
    std::vector<const ITensor *> parts;
    for (int i = 0; i < layer.whole("count"); i++) {
        const std::string name = i ? "input_" + std::to_string(i) : "input";
        if (type != QV_QASYMM8 && type != QV_QASYMM8_SIGNED) layer.require_same_encoding(name);
        parts.push_back(layer[name]);
    }
    layer.apply<NEConcatenateLayer>(parts, layer["output"], layer.dimension(layer.whole("axis")));
}

OPERATOR(split) {
    std::vector<ITensor *> parts;
    for (int i = 0; i < layer.whole("count"); i++) {
        const std::string name = "output_" + std::to_string(i);
        layer.require_same_encoding("input", name);
        parts.push_back(layer[name]);
    }
    layer.apply<NESplit>(layer["input"], parts, layer.dimension(layer.whole("axis")));
}

OPERATOR(slice) {
    rearrange<NEStridedSlice>(layer, by_dimension<Coordinates>(layer, "begin"),
                              by_dimension<Coordinates>(layer, "end"),
                              by_dimension<BiStrides>(layer, "strides"));
}

OPERATOR(transpose) {
    if (layer.wholes("perm") == std::vector<int>{1, 0}) return rearrange<NETranspose>(layer);
    auto order = by_dimension<PermutationVector>(layer, "perm");
    for (int i = 0; i < layer.rank(); i++) order.set(i, layer.dimension(order[i]));
    rearrange<NEPermute>(layer, order);
}

OPERATOR(reshape) { rearrange<NEReshapeLayer>(layer); }

OPERATOR(tile) {
    const std::vector<int> multiples = layer.wholes("multiples");
    rearrange<NETile>(layer, Multiples(multiples.rbegin(), multiples.rend()));
}

OPERATOR(reverse) {
    require(layer.rank() <= 4, "ACL reverses tensors of at most 4 axes");
    std::vector<uint32_t> dimensions;
    for (int axis : layer.wholes("axes")) dimensions.push_back(layer.dimension(axis));
    const TensorInfo info(TensorShape(dimensions.size()), 1, DataType::U32);
    rearrange<NEReverse>(layer, layer.extra(info, dimensions.data()));
}

OPERATOR(gather) {
    layer.require_same_encoding();
    const qv_tensor &indices = layer.described("indices");
    require(indices.type == QV_S32 || indices.type == QV_U32, "ACL's indices have 32 bits");
    const int dimension = layer.dimension(layer.whole("axis"));
    const uint32_t length = layer.described("input").shape[layer.rank() - 1 - dimension];
    for (size_t i = 0; i < indices.size; i++)
        require(((const uint32_t *)indices.data)[i] < length,
                "ACL's indices run from 0 to the size");
    layer.apply<NEGather>(layer["input"], layer["indices"], layer["output"], dimension);
}

OPERATOR(channel_shuffle) {
    layer.take_channels_from(layer.whole("axis"));
    rearrange<NEChannelShuffleLayer>(layer, layer.whole("groups"));
}

static int square_block(const Layer &layer) {
    const Size2D block = layer.size("block");
    require(block.x() == block.y() && layer.text("mode") == "dcr",
            "ACL has only square blocks in dcr order");
    return block.x();
}

OPERATOR(space_to_depth) { rearrange<NESpaceToDepthLayer>(layer, square_block(layer)); }
OPERATOR(depth_to_space) { rearrange<NEDepthToSpaceLayer>(layer, square_block(layer)); }

OPERATOR(space_to_batch) {
    layer.require_same_encoding();
    const std::vector<int> sides = layer.wholes("padding");
    layer.apply<NESpaceToBatchLayer>(layer["input"], layer.whole("block", 1),
                                     layer.whole("block", 0), Size2D(sides[2], sides[0]),
                                     Size2D(sides[3], sides[1]), layer["output"]);
}

OPERATOR(batch_to_space) {
    layer.require_same_encoding();
    require(layer.wholes("crops") == std::vector<int>(4), "ACL does not crop");
    layer.apply<NEBatchToSpaceLayer>(layer["input"], layer.whole("block", 1),
                                     layer.whole("block", 0), layer["output"]);
}

OPERATOR(resize) {
    const bool nearest = layer.text("mode") == "nearest";
    if (nearest) layer.require_same_encoding();
    const std::string coordinates = layer.text("coordinates");
    const ScaleKernelInfo info(
        nearest ? InterpolationPolicy::NEAREST_NEIGHBOR : InterpolationPolicy::BILINEAR,
        BorderMode::REPLICATE, PixelValue(),
        coordinates == "half_pixel" ? SamplingPolicy::CENTER : SamplingPolicy::TOP_LEFT,
        /* use_padding */ true, coordinates == "align_corners");
    layer.apply<NEScale>(layer["input"], layer["output"], info);
}
