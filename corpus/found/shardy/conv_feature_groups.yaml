version: 1
title: A grouped convolution, whose input features are split within the groups
source: a campaign on shardy 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.12.0, verdict: wrong-result}
  - {target: shardy, from: 0.11.2, to: 0.11.2, verdict: crash}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
