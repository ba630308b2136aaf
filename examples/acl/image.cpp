// Filters and pyramids on one-plane images.
#include <arm_compute/runtime/NEON/functions/NEGaussian5x5.h>
#include <arm_compute/runtime/NEON/functions/NELaplacianPyramid.h>

#include "layer.h"

static BorderMode border(const Layer &layer) {
    const std::string name = layer.text("border");
    return name == "replicate"  ? BorderMode::REPLICATE
           : name == "constant" ? BorderMode::CONSTANT
                                : BorderMode::UNDEFINED;
}

// Every image function ends with the same two arguments.
template <class Function, class... Arguments> static void filter(Layer &layer, Arguments... first) {
    layer.apply_unvalidated<Function>(first..., border(layer), uint8_t(layer.whole("border_value")));
}

// Makes the case's tensors level_0, level_1... the levels of `pyramid`.
static Pyramid *levels(Layer &layer, Pyramid &pyramid, Format format) {
    const int count = layer.whole("levels");
    pyramid.init(PyramidInfo(count, SCALE_PYRAMID_HALF, layer.view("level_0").acl_shape(), format));
    for (int i = 0; i < count; i++)
        layer.adopt(pyramid.get_pyramid_level(i), layer.view("level_" + std::to_string(i)));
    return &pyramid;
}

OPERATOR(gaussian5x5) { filter<NEGaussian5x5>(layer, layer["input"], layer["output"]); }

OPERATOR(laplacian_pyramid) {
    Pyramid pyramid;
    filter<NELaplacianPyramid>(layer, layer["input"], levels(layer, pyramid, Format::S16),
                               layer["lowres"]);
}
