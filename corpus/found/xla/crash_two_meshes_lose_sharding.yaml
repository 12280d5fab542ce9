version: 1
title: An argument on a second mesh with other axes loses its sharding
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.0, verdict: crash}
