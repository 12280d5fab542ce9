version: 1
title: The open argument of a manual computation, in a sharding group
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, verdict: crash}
