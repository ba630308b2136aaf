// Filters and pyramids on one-plane images.
#include <arm_compute/runtime/NEON/functions/NEBox3x3.h>
#include <arm_compute/runtime/NEON/functions/NEDilate.h>
#include <arm_compute/runtime/NEON/functions/NEErode.h>
#include <arm_compute/runtime/NEON/functions/NEGaussian5x5.h>
#include <arm_compute/runtime/NEON/functions/NEGaussianPyramid.h>
#include <arm_compute/runtime/NEON/functions/NELaplacianPyramid.h>
#include <arm_compute/runtime/NEON/functions/NELaplacianReconstruct.h>
#include <arm_compute/runtime/NEON/functions/NEMedian3x3.h>
#include <arm_compute/runtime/NEON/functions/NENonLinearFilter.h>
#include <arm_compute/runtime/NEON/functions/NESobel3x3.h>
#include <arm_compute/runtime/NEON/functions/NESobel5x5.h>
#include <arm_compute/runtime/NEON/functions/NESobel7x7.h>

#include "layer.h"

static BorderMode border(const Layer &layer) {
    const std::string name = layer.text("border");
    return name == "replicate"  ? BorderMode::REPLICATE
           : name == "constant" ? BorderMode::CONSTANT
                                : BorderMode::UNDEFINED;
}

// Every image function ends with the same two arguments.
template <class Function, class... Arguments> static void filter(Layer &layer, Arguments... first) {
    layer.apply_unvalidated<Function>(first..., border(layer),
                                      uint8_t(layer.whole("border_value")));
}

static int side(const Layer &layer) {
    require(layer.whole("kernel", 0) == layer.whole("kernel", 1), "ACL's filters are square");
    return layer.whole("kernel");
}

template <class Function3x3>
static void rank_filter(Layer &layer, NonLinearFilterFunction function) {
    if (side(layer) == 3) return filter<Function3x3>(layer, layer["input"], layer["output"]);
    require(side(layer) == 5, "ACL has this filter in 3x3 and 5x5");
    const std::vector<uint8_t> mask(25, 255);
    filter<NENonLinearFilter>(layer, layer["input"], layer["output"], function, 5,
                              MatrixPattern::BOX, mask.data());
}

OPERATOR(median) { rank_filter<NEMedian3x3>(layer, NonLinearFilterFunction::MEDIAN); }
OPERATOR(erode) { rank_filter<NEErode>(layer, NonLinearFilterFunction::MIN); }
OPERATOR(dilate) { rank_filter<NEDilate>(layer, NonLinearFilterFunction::MAX); }
OPERATOR(gaussian5x5) { filter<NEGaussian5x5>(layer, layer["input"], layer["output"]); }

OPERATOR(box) {
    require(side(layer) == 3, "ACL's box filter is 3x3");
    filter<NEBox3x3>(layer, layer["input"], layer["output"]);
}

OPERATOR(sobel) {
    for (const char *name : {"gradient_x", "gradient_y"})
        require(layer.described(name).type == (side(layer) == 7 ? QV_S32 : QV_S16),
                "ACL's gradients are s16, or s32 for 7x7");
    ITensor *input = layer["input"], *x = layer["gradient_x"], *y = layer["gradient_y"];
    if (side(layer) == 3) filter<NESobel3x3>(layer, input, x, y);
    else if (side(layer) == 5) filter<NESobel5x5>(layer, input, x, y);
    else filter<NESobel7x7>(layer, input, x, y);
}

// Makes the case's tensors `first`, level_1, level_2... the levels of `pyramid`.
static Pyramid *levels(Layer &layer, Pyramid &pyramid, Format format,
                       const char *first = "level_0") {
    const int count = layer.whole("levels");
    pyramid.init(PyramidInfo(count, SCALE_PYRAMID_HALF, layer.view(first).acl_shape(), format));
    for (int i = 0; i < count; i++)
        layer.adopt(pyramid.get_pyramid_level(i),
                    layer.view(i ? "level_" + std::to_string(i) : first));
    return &pyramid;
}

OPERATOR(gaussian_pyramid) {
    Pyramid pyramid;
    filter<NEGaussianPyramidHalf>(layer, layer["input"], levels(layer, pyramid, Format::U8));
}

OPERATOR(laplacian_pyramid) {
    Pyramid pyramid;
    filter<NELaplacianPyramid>(layer, layer["input"], levels(layer, pyramid, Format::S16),
                               layer["lowres"]);
}

OPERATOR(laplacian_reconstruct) {
    Pyramid pyramid;
    layer.apply_unvalidated<NELaplacianReconstruct>(levels(layer, pyramid, Format::S16, "input"),
                                                    layer["lowres"], layer["output"],
                                                    BorderMode::REPLICATE, 0);
}
