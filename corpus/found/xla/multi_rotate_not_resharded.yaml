version: 1
title: Enzyme's MultiRotate, whose result is returned with its axes in the other order
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.1, verdict: wrong-result}
