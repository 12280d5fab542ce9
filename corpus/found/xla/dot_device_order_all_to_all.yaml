version: 1
title: A product whose result moves an axis to another dimension, on a mesh with permuted devices
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
