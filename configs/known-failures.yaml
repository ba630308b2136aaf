# Failures that are understood, and should not fail the run. For example:
#
# - when: {target: board, op: conv2d, dtype: qasymm8}
#   cause: pad_with_zero   # optional: any other way of failing still counts
#   reason: the border is filled with 0; fixed in the next driver
#
# - when: {target: board, op: softmax}
#   status: timeout        # failed (the default), crashed or timeout
#   flaky: true            # never reported as stale
#   reason: the board throttles when it is hot
