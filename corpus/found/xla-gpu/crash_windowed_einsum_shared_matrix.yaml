version: 1
title: windowed-einsum-handler on two products that share a matrix, of which one is summed across devices
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
