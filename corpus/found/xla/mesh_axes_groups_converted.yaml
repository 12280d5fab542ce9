version: 1
title: A reduce-scatter of a converted value, whose groups are given as axes of a mesh with permuted devices
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: wrong-result}
  - {target: xla, from: 0.10.0, to: 0.10.0, verdict: crash}
