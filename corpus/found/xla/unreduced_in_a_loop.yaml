version: 1
title: A loop that uses an unreduced value from outside it
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.2, verdict: crash}
  - {target: xla, from: 0.6.1, to: 0.12.1, verdict: wrong-result}
  - {target: xla, to: 0.6.0, verdict: inconclusive}
