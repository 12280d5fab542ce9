version: 1
title: A cumulative sum along a split dimension
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.1, to: 0.12.1, verdict: crash}
