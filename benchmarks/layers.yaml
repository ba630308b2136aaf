# The int8 layers on which references are timed: real layer sizes, or about 4M elements.
defaults:
  dtype: qasymm8_signed

x-per-channel: &per_channel {input: qasymm8_signed, weights: qsymm8_per_channel}

tests:
  - {name: conv 3x3, op: conv2d, dtype: *per_channel, shape: [1, 56, 56, 64], kernel: 3, filters: 64, padding: same}
  - {name: conv 1x1, op: conv2d, dtype: *per_channel, shape: [1, 28, 28, 512], kernel: 1, filters: 128}
  - {name: depthwise, op: depthwise_conv2d, dtype: *per_channel, shape: [1, 56, 56, 144], kernel: 3, padding: same}
  - {name: fully connected, op: fully_connected, dtype: {input: qasymm8_signed, weights: qsymm8}, shape: [128, 768], units: 3072}
  - {name: average pool, op: pool2d, function: avg, shape: [1, 257, 257, 64], kernel: 3, stride: 2}
  - {name: softmax, op: softmax, shape: [16384, 256]}
  - {name: add, op: add, shape: [1, 256, 256, 64]}
  - {name: relu, op: activation, function: relu, shape: [1, 256, 256, 64]}
  - {name: logistic, op: activation, function: logistic, shape: [1, 256, 256, 64]}
  - {name: pad, op: pad, shape: [1, 254, 254, 64], paddings: [[0, 0], [1, 1], [1, 1], [0, 0]]}
