version: 1
title: A batched ragged dot whose summed dimension is split, on a mesh with permuted devices
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.2, to: 0.12.1, verdict: wrong-result}
  - {target: xla, to: 0.5.3, verdict: crash}
