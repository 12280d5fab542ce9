version: 1
title: dynamic_update_slice at a negative constant start, with an update longer than a shard
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
  - {target: gspmd, verdict: crash}
