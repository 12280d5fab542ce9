version: 1
title: With Enzyme's option, a slice is written back at a start that is no constant
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.1, to: 0.12.1, verdict: crash}
  - {target: xla, to: 0.8.0, verdict: inconclusive}
