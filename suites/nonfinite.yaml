# NaN and infinity. Honest libraries differ on them, so leave this file out if yours makes no
# promise. Precommit holds what nearly all agree on, and nightly what is a convention.
defaults:
  shape: [5, 35]
  allow_weak: true  # a row that holds a NaN may have no other result
  matrix:
    dtype: [f32, f16]
  tolerance:
    - {when: {target: "litert:xnnpack", dtype: f16}, accumulator: f16}

x-fills:
  - &both {values: [1, .inf, -2, 0.5, -.inf, 3, .nan, -0.25, 0, 2, -1]}
  - &other {values: [2, .nan, 0, -1, .inf, 0.5, -.inf]}

tests:
  - name: arithmetic  # some libraries clamp an infinity to the largest number
    tier: nightly
    dataset: [{op: add}, {op: sub}, {op: mul}, {op: div}, {op: squared_difference}]
    fill: {input: *both, other: *other}

  - name: comparison
    dataset: [{op: equal}, {op: not_equal}, {op: less}, {op: less_equal}, {op: greater}, {op: greater_equal}]
    fill: {input: *both, other: *other}

  - name: copies
    dataset: [{op: select}, {op: neg}, {op: transpose}, {op: concat}, {op: cast, dtype: f32}]
    matrix: {}
    dtype: f32
    fill: {input: *both}

  - name: masked_softmax  # minus infinity is how models mask a position
    op: softmax
    fill: {values: [-.inf, 1, -2, -.inf, 0.5, 3, -.inf, -.inf, 2, -1, 0]}

  - name: functions
    tier: nightly
    dataset:
      - {op: exp}
      - {op: log}
      - {op: rsqrt}
      - {op: floor}
      - {op: round}
      - {op: activation, function: relu}
      - {op: activation, function: bounded_relu}
      - {op: activation, function: logistic}
      - {op: activation, function: tanh}
    fill: *both

  - name: extrema  # here a NaN wins, where C's fmax ignores it
    tier: nightly
    dataset:
      - {op: minimum}
      - {op: maximum}
      - {op: reduce_min, shape: [35, 3]}
      - {op: reduce_max, shape: [35, 3]}
      - {op: pool2d, shape: [1, 6, 6, 5], function: max, kernel: 2}
    fill: {input: *both}

  - name: quantize  # an infinity saturates
    tier: nightly
    op: quantize
    quantization: {scale: 0.05, offset: 7}
    fill: *both
