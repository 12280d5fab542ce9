version: 1
title: A product that is marked as unreduced
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.12.2, verdict: crash}
  - {target: shardy, from: 0.11.2, to: 0.12.1, verdict: wrong-result}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
