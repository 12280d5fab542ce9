version: 1
title: layout_normalization on a cumulative sum with one element for each shard
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
