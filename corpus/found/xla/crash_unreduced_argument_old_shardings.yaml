version: 1
title: An unreduced argument, with the older form of shardings
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.2, verdict: crash}
  - {target: xla, to: 0.9.0.1, verdict: inconclusive}
