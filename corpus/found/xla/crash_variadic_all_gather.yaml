version: 1
title: An all-gather of two operands in a manual computation
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.6.1, verdict: crash}
