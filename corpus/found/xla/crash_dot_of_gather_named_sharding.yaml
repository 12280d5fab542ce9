version: 1
title: A product of a gather that is also returned, split along two axes
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
