version: 1
title: With Enzyme's optimisations, an update that is a slice and lies in one shard
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.0, to: 0.12.1, verdict: crash}
  - {target: xla, to: 0.8.0, verdict: inconclusive}
