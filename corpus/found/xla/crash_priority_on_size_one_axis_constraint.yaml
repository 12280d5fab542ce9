version: 1
title: A constraint with a priority on an axis of size 1 of a second mesh
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.7.0, verdict: crash}
