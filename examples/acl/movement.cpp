// Operators that rearrange elements.
#include <arm_compute/runtime/NEON/functions/NEPadLayer.h>

#include "layer.h"

OPERATOR(pad) {
    layer.require_same_encoding();
    ITensor *input = layer["input"];
    PaddingList paddings;
    for (int axis = layer.rank(); axis-- > 0;)
        paddings.emplace_back(layer.whole("paddings", 2 * axis), layer.whole("paddings", 2 * axis + 1));
    const std::string name = layer.text("mode");
    const PaddingMode mode = name == "constant"  ? PaddingMode::CONSTANT
                             : name == "reflect" ? PaddingMode::REFLECT
                                                 : PaddingMode::SYMMETRIC;
    const PixelValue value(layer.number("value"), input->info()->data_type(),
                           input->info()->quantization_info());
    layer.apply<NEPadLayer>(input, layer["output"], paddings, value, mode);
}
