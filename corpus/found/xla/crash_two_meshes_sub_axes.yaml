version: 1
title: Parts of an axis of a second mesh, which do not nest with the axes of the first
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.12.1, verdict: crash}
