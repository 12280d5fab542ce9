version: 1
title: A reshape of a replicated operand to a split result
source: a campaign on shardy 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.12.0, to: 0.12.1, verdict: crash}
  - {target: shardy, from: 0.11.2, to: 0.11.2, verdict: wrong-result}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
