version: 1
title: Interior and high padding of a replicated operand gives shards of the wrong length
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: crash}
