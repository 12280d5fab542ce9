version: 1
title: A slice that takes all of a loop's result, and has a sharding of its own
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.0, verdict: crash}
