version: 1
title: A sharding constraint in the body of a scan
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.10.1, verdict: crash}
  - {target: shardy, to: 0.10.0, verdict: inconclusive}
