version: 1
title: The open result of a manual computation, in a sharding group
source: a campaign on shardy 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, to: 0.12.1, verdict: crash}
