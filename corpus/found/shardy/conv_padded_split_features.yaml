version: 1
title: A padded convolution with a split result, whose kernel's summed features are split
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.12.0, verdict: wrong-result}
  - {target: shardy, from: 0.11.2, to: 0.11.2, verdict: crash}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
