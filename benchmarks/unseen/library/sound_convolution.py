"""Convolutions and pooling on channels-last tensors."""

import numpy as np
from sound_common import decode, encode, tiles
from sound_matrix import gemm, operand, output_stage

CHANNEL_BLOCK = 32
ROW_BLOCK = 16


def pad_spatial(data, before, after, value=0):
    if not any(before) and not any(after):
        return data
    widths = [(0, 0), *zip(before, after, strict=True), (0, 0)]
    return np.pad(data, widths, constant_values=value)


def tap_index(tap, window, sizes):
    """Indexes the cells that one tap touches, for `sizes` positions of the window."""
    spans = []
    for k, stride, dilation, size in zip(tap, window.stride, window.dilation, sizes, strict=True):
        first = k * dilation
        spans.append(slice(first, first + (size - 1) * stride + 1, stride))
    return (slice(None), *spans)


def grouped_product(pixels, weights, groups):
    """Multiplies [..., C] by one tap's weights, [filters, C / groups]."""
    filters, depth = weights.shape
    left = pixels.reshape(-1, groups, depth).transpose(1, 0, 2)
    right = weights.reshape(groups, filters // groups, depth).transpose(0, 2, 1)
    product = gemm(left, right).transpose(1, 0, 2)
    return product.reshape(*pixels.shape[:-1], filters)


def is_pointwise(window):
    unit = all(k == 1 for k in window.kernel) and all(s == 1 for s in window.stride)
    return unit and not any(window.before + window.after)


def convolve(x, w, bias, window, groups, activation, out):
    """Convolution in two or three dimensions, as one matrix product for each tap."""
    source, weights = operand(x), operand(w)
    if is_pointwise(window):
        acc = grouped_product(source, weights.reshape(w.shape[0], -1), groups)
        return output_stage(acc, x, w, bias, activation, out)
    padded = pad_spatial(source, window.before, window.after)
    acc = np.zeros(out.shape, source.dtype)
    for tap in np.ndindex(*window.kernel):
        pixels = padded[tap_index(tap, window, out.shape[1:-1])]
        acc += grouped_product(pixels, weights[:, *tap], groups)
    return output_stage(acc, x, w, bias, activation, out)


def depthwise(x, w, bias, window, multiplier, activation, out):
    planes = pad_spatial(operand(x), window.before, window.after)
    if multiplier > 1:
        planes = np.repeat(planes, multiplier, axis=-1)
    taps = operand(w)
    sums = np.zeros(out.shape, planes.dtype)
    for channels in tiles(out.shape[-1], CHANNEL_BLOCK):
        block, block_taps = planes[..., channels], taps[..., channels]
        for tap in np.ndindex(*window.kernel):
            sums[..., channels] += block[tap_index(tap, window, out.shape[1:3])] * block_taps[tap]
    return output_stage(sums, x, w, bias, activation, out)


def transposed(x, w, bias, window, groups, activation, out):
    """Scatters each tap's product onto a canvas, then crops the padding away."""
    image, filters = operand(x), operand(w)
    (top, left), (height, width) = window.before, out.shape[1:3]
    extent = [
        max((n - 1) * s + (k - 1) * d + 1, end)
        for n, s, k, d, end in zip(
            x.shape[1:3],
            window.stride,
            window.kernel,
            window.dilation,
            (top + height, left + width),
            strict=True,
        )
    ]
    canvas = np.zeros((x.shape[0], *extent, out.shape[-1]), image.dtype)
    for ky, kx in np.ndindex(*window.kernel):
        contribution = grouped_product(image, filters[:, ky, kx], groups)
        canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution
    cropped = canvas[:, top : top + height, left : left + width]
    return output_stage(cropped, x, w, bias, activation, out)


def window_counts(size, outputs, window, axis, count_padding):
    """How many cells of each window count toward a mean, along one axis."""
    before, after = window.before[axis], window.after[axis]
    start = np.arange(outputs) * window.stride[axis] - before
    low, high = (-before, size + after) if count_padding else (0, size)
    return np.minimum(start + window.kernel[axis], high) - np.maximum(start, low)


def pool(x, window, function, count_padding, out):
    real = decode(x)
    if function == "l2":
        real = real * real
    neutral = -np.inf if function == "max" else 0
    combine = np.maximum if function == "max" else np.add
    height, width = out.shape[1:3]
    if window.kernel == x.shape[1:3] and not any(window.before + window.after):
        # Global pooling reduces each plane at once.
        plane = np.ascontiguousarray(real.transpose(0, 3, 1, 2)).reshape(
            x.shape[0], out.shape[3], -1
        )
        pooled = combine.reduce(plane, axis=-1)[:, None, None, :]
    else:
        # One more stride of padding covers the cells that ceil_mode adds.
        after = [a + s for a, s in zip(window.after, window.stride, strict=True)]
        real = pad_spatial(real, window.before, after, neutral)
        pooled = np.full(out.shape, neutral, real.dtype)
        for rows in tiles(height, ROW_BLOCK):
            band, target = real[:, rows.start * window.stride[0] :], pooled[:, rows]
            for tap in np.ndindex(*window.kernel):
                combine(target, band[tap_index(tap, window, target.shape[1:3])], out=target)
    if function != "max":
        down = window_counts(x.shape[1], height, window, 0, count_padding)
        across = window_counts(x.shape[2], width, window, 1, count_padding)
        pooled = pooled / np.outer(down, across)[..., None].astype(pooled.dtype)
    return encode(np.sqrt(pooled) if function == "l2" else pooled, out)
