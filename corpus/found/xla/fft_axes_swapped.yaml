version: 1
title: An FFT along a dimension that is split by two axes in reverse order
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
