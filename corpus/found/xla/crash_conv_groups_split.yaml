version: 1
title: A convolution with fewer feature groups than shards
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: crash}
  - {target: gspmd, verdict: agree}
