version: 1
title: With Enzyme's optimisations, a broadcast written into a replicated operand with a split result
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
  - {target: xla, to: 0.8.0, verdict: inconclusive}
