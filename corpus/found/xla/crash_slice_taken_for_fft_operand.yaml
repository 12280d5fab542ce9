version: 1
title: An FFT of the first element of a sort, which has one element for each shard
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.5.1, verdict: crash}
