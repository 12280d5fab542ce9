version: 1
title: A value with one element for each shard is returned beside a replicated slice of it
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.5.1, verdict: crash}
