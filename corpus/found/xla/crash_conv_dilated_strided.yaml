version: 1
title: A strided convolution of a dilated input, with one result for each shard
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: crash}
  - {target: gspmd, verdict: crash}
