version: 1
title: A product whose summed dimension is split along part of an axis, on a mesh with permuted devices
source: a campaign on gspmd 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: gspmd, verdict: wrong-result}
