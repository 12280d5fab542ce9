version: 1
title: An all-to-all of two operands, in groups of one device
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
