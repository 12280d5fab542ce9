version: 1
title: Enzyme's MultiSlice, whose results are added on a mesh with permuted devices
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: wrong-result}
  - {target: xla, from: 0.9.2, to: 0.9.2, verdict: wrong-result}
