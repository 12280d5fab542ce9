version: 1
title: A convolution with a split window is replicated, and its result summed all the same
source: a campaign on shardy 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.12.0, verdict: wrong-result}
  - {target: shardy, from: 0.11.2, to: 0.11.2, verdict: crash}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}
