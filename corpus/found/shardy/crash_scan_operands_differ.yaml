version: 1
title: A scan of two operands, of which one is split
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.11.2, verdict: crash}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
