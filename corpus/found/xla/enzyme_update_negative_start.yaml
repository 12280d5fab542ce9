version: 1
title: With Enzyme's option, a slice is written back at a negative start
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.0, verdict: wrong-result}
  - {target: xla, to: 0.8.0, verdict: inconclusive}
