version: 1
title: An FFT with one element for each shard
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
  - {target: gspmd, verdict: agree}
