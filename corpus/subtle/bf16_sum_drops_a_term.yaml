version: 1
title: The broken partition loses one of 8190 terms, far less than bf16 rounding hides
expect:
  - {target: engine, verdict: agree}
  - {target: oracle, per_device: bf16_sum_drops_a_term.broken.mlir, verdict: wrong-result}
  - {target: oracle, per_device: bf16_sum_drops_a_term.right.mlir, verdict: agree}
