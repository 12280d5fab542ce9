version: 1
title: "The broken partition sends its f32 partial sums as bf16: equal over the reals, far less precise"
expect:
  - {target: engine, verdict: agree}
  - {target: oracle, per_device: sum_sent_as_bf16.broken.mlir, verdict: wrong-result}
  - {target: oracle, per_device: sum_sent_as_bf16.right.mlir, verdict: agree}
