version: 1
title: Enzyme's MultiSlice, whose results are added and returned split along another dimension
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.2, verdict: wrong-result}
