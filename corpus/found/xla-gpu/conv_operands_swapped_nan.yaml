version: 1
title: gpu-algebraic-simplifier swaps the operands of a convolution, and an input's NaN then meets the padding
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: wrong-result}
