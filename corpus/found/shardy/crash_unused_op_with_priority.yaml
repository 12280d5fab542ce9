version: 1
title: An unused op whose sharding has a priority
source: a campaign on shardy 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.10.0, verdict: crash, flaky: true}
  - {target: shardy, to: 0.9.2, verdict: inconclusive}
