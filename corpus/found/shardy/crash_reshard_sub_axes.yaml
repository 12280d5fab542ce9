version: 1
title: A reshard between parts of one axis that do not nest
source: a campaign on shardy 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.11.2, to: 0.12.1, verdict: crash}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
