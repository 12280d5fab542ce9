version: 1
title: Enzyme's Wrap of an operand whose last shard is all padding
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.2, verdict: crash}
  - {target: xla, from: 0.9.1, to: 0.9.1, verdict: inconclusive}
