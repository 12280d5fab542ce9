version: 1
title: With Enzyme's optimisations, dynamic_update_slice whose operand and result are split differently
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.0, verdict: wrong-result}
  - {target: xla, to: 0.8.0, verdict: inconclusive}
