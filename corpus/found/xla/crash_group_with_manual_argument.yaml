version: 1
title: The open argument of a manual computation, in a sharding group
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
  - {target: xla, to: 0.11.0, verdict: crash}
