version: 1
title: With Enzyme's option, an update that is a slice, on a mesh with permuted devices
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.2, verdict: wrong-result}
  - {target: xla, to: 0.8.0, verdict: inconclusive}
