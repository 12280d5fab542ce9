version: 1
title: The broken partition pads with zero, which shows only when every input is negative
expect:
  - {target: engine, verdict: agree}
  - {target: oracle, per_device: max_pads_with_zero.broken.mlir, verdict: wrong-result}
  - {target: oracle, per_device: max_pads_with_zero.right.mlir, verdict: agree}
