version: 1
title: An all-reduce in a computation that is manual over an axis of size 1
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
