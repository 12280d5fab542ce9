version: 1
title: The custom call TopK along a split dimension
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.12.1, verdict: wrong-result}
  - {target: shardy, from: 0.11.2, to: 0.11.2, verdict: wrong-result}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
