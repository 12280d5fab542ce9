version: 1
title: An all-to-all of an argument and a constant in a manual computation
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.6.2, verdict: wrong-result}
  - {target: xla, to: 0.6.1, verdict: crash}
