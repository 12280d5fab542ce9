version: 1
title: gpu-algebraic-simplifier fails a check of shapes on a negative pad of 4-bit integers, also without sharding
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
