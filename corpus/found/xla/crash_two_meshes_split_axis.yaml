version: 1
title: Both parts of an axis of a second mesh, cut otherwise than the axes of the first
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.7.0, verdict: crash}
