version: 1
title: windowed-einsum-handler on an all-to-all before a product that widens its type
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
