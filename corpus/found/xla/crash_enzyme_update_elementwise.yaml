version: 1
title: With Enzyme's optimisations, an update that is the sum of a slice and a split value
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.0, verdict: crash}
  - {target: xla, to: 0.8.0, verdict: inconclusive}
