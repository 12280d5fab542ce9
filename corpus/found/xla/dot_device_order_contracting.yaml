version: 1
title: A product whose summed dimensions are split, on a mesh with permuted devices
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: wrong-result}
