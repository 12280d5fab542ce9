version: 1
title: A replicated slice of a value with one element for each shard is sorted
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.5.1, verdict: crash}
