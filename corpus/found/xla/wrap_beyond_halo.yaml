version: 1
title: Enzyme's Wrap, where the result's shards are longer than the operand's and its halo
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.2, to: 0.12.1, verdict: wrong-result}
  - {target: xla, from: 0.9.1, to: 0.9.1, verdict: inconclusive}
