version: 1
title: A convolution with six batch groups, whose batch is split four ways
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.2, verdict: inconclusive}
  - {target: xla, to: 0.12.1, verdict: crash}
