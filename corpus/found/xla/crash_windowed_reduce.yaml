version: 1
title: A reduction of a windowed product, along an unevenly split dimension
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.5.3, verdict: crash}
