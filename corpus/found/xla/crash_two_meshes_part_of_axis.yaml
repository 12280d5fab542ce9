version: 1
title: A constraint along part of the one axis of a second mesh
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.7.0, verdict: crash}
