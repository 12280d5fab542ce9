version: 1
title: A convolution with fewer batch groups than shards
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: crash}
  - {target: gspmd, to: 0.12.1, verdict: crash}
  - {target: xla, from: 0.12.2, verdict: inconclusive}
  - {target: gspmd, from: 0.12.2, verdict: inconclusive}
